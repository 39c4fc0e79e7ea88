"""Finished train and evaluate jobs, read back from their output folders."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from dfgen.errors import InputError
from dfgen.files import read_json

Reply = dict[str, Any]  # a line of replies.jsonl
State = float | str | None

GOLD = "gold"  # in place of a state: each post with the class of its reference


@dataclass(frozen=True)
class Run:
    folder: Path
    metrics: dict[str, Any] = field(repr=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        metrics = read_json(folder / "metrics.json")
        if not _has_results(metrics):
            raise InputError(f"{folder / 'metrics.json'}: holds no results of a train or evaluate job")
        return cls(folder, metrics)

    def replies(self, s: State) -> list[Reply]:
        """The replies for one ``s``, or for ``"gold"``, in test order."""
        if s in self._replies:
            return list(self._replies[s])
        if s == GOLD and (gold := self._gold_replies()):
            return gold
        raise InputError(f"{self.folder / 'replies.jsonl'}: no replies for s={s}")

    def _gold_replies(self) -> list[Reply]:
        by_post = zip(*self._replies.values(), strict=True)
        return [row for rows in by_post for row in rows if row["s"] is not None and row["s"] == row.get("label")]

    @cached_property
    def _replies(self) -> dict[State, list[Reply]]:
        path = self.folder / "replies.jsonl"
        if not path.is_file():
            raise InputError(f"{path}: missing. Evaluate the model again")
        by_state = defaultdict(list)
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            if line.strip():
                try:
                    row = json.loads(line)
                    by_state[row["s"]].append(row)
                except (ValueError, KeyError, TypeError):
                    raise InputError(f"{path}, line {number}: damaged, not a reply") from None
        if len({len(rows) for rows in by_state.values()}) > 1:
            raise InputError(f"{path}: incomplete, some values of s have fewer replies than others")
        return dict(by_state)


def find_runs(paths: list[Path]) -> list[Run]:
    """Every run in or below ``paths``, once each: in the order of ``paths``, and by name within each."""
    files: dict[Path, None] = {}
    for path in (path.expanduser() for path in paths):
        if not path.exists():
            raise InputError(f"{path}: no such folder")
        found = [path] if path.name == "metrics.json" else sorted(path.rglob("metrics.json"))
        files |= dict.fromkeys(file.resolve() for file in found)
    runs = [Run(file.parent, metrics) for file in files if _has_results(metrics := read_json(file))]
    if not runs:
        raise InputError(f"No finished run (a metrics.json with results) in {', '.join(map(str, paths))}")
    return runs


def _has_results(metrics: Any) -> bool:
    return isinstance(metrics, dict) and bool(metrics.get("results"))
