"""Results as Markdown, with the machine that gave them."""

import os
import platform
from collections.abc import Iterable, Sequence
from importlib.metadata import version
from pathlib import Path

import psutil


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column holds names and the others figures."""
    rule = ["---", *["---:"] * (len(header) - 1)]
    print(f"\n{title}\n", *(f"| {' | '.join(row)} |" for row in [header, rule, *rows]), sep="\n", flush=True)


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    about = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    bf16 = [flag for flag in about.get("flags", about.get("Features", "")).split() if "bf16" in flag]
    return (
        f"{about.get('model name', platform.machine())} ({', '.join(bf16) or 'no bf16'}), "
        f"{len(os.sched_getaffinity(0))} cores, {psutil.virtual_memory().total / 1e9:.0f} GB; "
        f"Python {platform.python_version()}, torch {version('torch')}; "
        f"{psutil.cpu_percent(interval=1):.0f}% busy before the start."
    )
