"""Preparing and labelling a corpus as large as STC, and starting again once it is in the store."""

import json
from collections.abc import Sequence
from pathlib import Path

from benchmarks import corpus, ours
from benchmarks.command import BenchmarkError
from benchmarks.table import print_table


def run(work: Path, sizes: Sequence[int]) -> None:
    print_table(
        "Preparing and labelling unsegmented Chinese pairs with `task=inspect`.",
        ["Start", "Pairs", "Seconds", "Peak memory, GB", "Cores used"],
        [row for size in sizes for row in _start_twice(work, size)],
    )


def _start_twice(work: Path, size: int) -> list[list[str]]:
    path = work / f"chinese-{size}.tsv"
    if not path.exists():
        corpus.write_tsv(path, corpus.chinese_pairs(size))
    store = ours.new_folder(work)
    rows = []
    for start in ("first", "second"):
        result = ours.run("task=inspect", "labeler=niwf", "dataset=file", f"dataset.path={path}", f"store_dir={store}")
        if (read := json.loads(result.stdout)["pairs"]) != size:
            raise BenchmarkError(f"{path} holds {size:,} pairs, but {read:,} were read")
        rows.append([start, f"{size:,}", f"{result.seconds:.1f}", f"{result.peak_gb:.2f}", f"{result.cores:.2f}"])
    return rows
