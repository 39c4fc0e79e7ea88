"""A command, run to its end and measured from outside."""

import os
import resource
import shlex
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from dfgen.progress import console

SAMPLE_SECONDS = 0.25
QUIET_CORES = 0.15  # what other programs may use during a measurement without a warning


class BenchmarkError(Exception):
    """A command failed, or did other work than it was to be timed on."""


@dataclass(frozen=True)
class Measurement:
    seconds: float
    first_line_seconds: float  # until the first line of stdout
    peak_gb: float  # of the whole process tree, in 10^9 bytes
    cores: float  # processor time over wall-clock time
    stdout: str
    stderr: str


class TreeWatch(threading.Thread):
    """Samples the memory and processor time of a process and its descendants until it is stopped."""

    def __init__(self, pid: int) -> None:
        super().__init__(daemon=True)
        self.root = psutil.Process(pid)
        self.stopped = threading.Event()
        self.peak_bytes = 0
        self.busy_seconds: dict[int, float] = {}

    def run(self) -> None:
        while not self.stopped.wait(SAMPLE_SECONDS):
            with suppress(psutil.Error):
                self._sample([self.root, *self.root.children(recursive=True)])

    def _sample(self, tree: list[psutil.Process]) -> None:
        total = 0
        for process in tree:
            with suppress(psutil.Error):
                # PSS counts a shared page once, but reading it stalls the process, so a lone one is spared.
                total += process.memory_full_info().pss if len(tree) > 1 else process.memory_info().rss
                times = process.cpu_times()
                self.busy_seconds[process.pid] = times.user + times.system
        self.peak_bytes = max(self.peak_bytes, total)


def measure(
    command: Sequence[str | Path], stdin: Path | None = None, environment: Mapping[str, str] | None = None
) -> Measurement:
    """Run ``command``, with ``environment`` added to this process's own."""
    environment = environment or {}
    words = [*(f"{name}={value}" for name, value in environment.items()), *map(str, command)]
    shown = shlex.join(words) + (f" < {stdin}" if stdin else "")
    console.print(f"$ {shown}")
    with (stdin or Path(os.devnull)).open("rb") as source, tempfile.TemporaryFile() as errors:
        start, machine_start = time.perf_counter(), _machine_busy_seconds()
        with subprocess.Popen(
            command, stdin=source, stdout=subprocess.PIPE, stderr=errors, env={**os.environ, **environment}
        ) as process:
            assert process.stdout
            watch = TreeWatch(process.pid)
            watch.start()
            output = process.stdout.readline()
            first_line_seconds = time.perf_counter() - start
            output += process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        watch.stopped.set()
        watch.join()
        errors.seek(0)
        stderr = errors.read().decode(errors="replace")
    if process.returncode:
        raise BenchmarkError(f"{shown}\nended with status {process.returncode}:\n{stderr[-3000:]}")
    peak_bytes = max(watch.peak_bytes, _largest_process_bytes(usage))
    busy_seconds = max(sum(watch.busy_seconds.values()), usage.ru_utime + usage.ru_stime)
    others = (_machine_busy_seconds() - machine_start - busy_seconds) / seconds
    if others > QUIET_CORES and seconds > 1:
        console.print(f"Warning: other programs used {others:.1f} cores meanwhile, so this timing may be too slow.")
    return Measurement(seconds, first_line_seconds, peak_bytes / 1e9, busy_seconds / seconds, output.decode(), stderr)


def _largest_process_bytes(usage: resource.struct_rusage) -> int:
    """The kernel's high-water mark sees peaks between samples, but a child's begins at its parent's."""
    inherited = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return usage.ru_maxrss * 1024 if usage.ru_maxrss > inherited else 0


def _machine_busy_seconds() -> float:
    times = psutil.cpu_times()
    return times.user + times.nice + times.system + times.steal
