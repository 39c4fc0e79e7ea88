"""Stop a job at random moments, run it again each time, and compare its weights with an unbroken run's."""

import random
import signal
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import corpus, ours
from benchmarks.command import BenchmarkError
from benchmarks.table import print_table
from dfgen.files import file_fingerprint, read_json

KILLS = 20
SIGNALS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM, signal.SIGINT)
JOB = ("s=0.5", "logger=none", "dataset=file", "trainer.max_steps=300", "size.words=4000", "size.batch_size=64")


def run(work: Path) -> None:
    data = corpus.write_splits(work / "kills", corpus.spaced_pairs(5_000))
    draw = random.Random(0)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # jobs would inherit a background shell's deafness to it

    def start(folder: Path) -> subprocess.Popen:
        places = (f"dataset.path={data}", f"store_dir={folder / 'store'}", f"output_dir={folder}")
        line = [sys.executable, str(ours.RUN_PY), *JOB, *places]
        return subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    def weights(folder: Path) -> str:
        return file_fingerprint(Path(read_json(folder / "metrics.json")["model_dir"]) / "weights.safetensors")

    began = time.perf_counter()
    start(folder := ours.new_folder(work)).wait()
    seconds, unbroken = time.perf_counter() - began, weights(folder)
    rows, kills = [], 0
    while kills < KILLS:
        folder, stops = ours.new_folder(work), []
        while True:
            job, number, moment = start(folder), draw.choice(SIGNALS), draw.uniform(0.2, 0.75 * seconds)
            try:
                status = job.wait(moment if kills < KILLS else None)
            except subprocess.TimeoutExpired:
                job.send_signal(number)
                stops.append(f"{number.name} at {moment:.1f} s (status {job.wait()})")
                kills += 1
            else:
                break
        if status or weights(folder) != unbroken:
            raise BenchmarkError(f"After {', '.join(stops)}, {folder} does not hold the unbroken run's weights")
        rows.append(["; ".join(stops), "the same"])
    print_table(f"{KILLS} stops of a job that takes {seconds:.0f} s.", ["Stops", "Final weights"], rows)
