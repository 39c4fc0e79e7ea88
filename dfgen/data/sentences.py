"""Many sentences of word ids in two flat arrays, so that millions cost little and can be memory-mapped."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

BLOCK = 100_000  # sentences worked on at once, which bounds the memory of temporaries


@dataclass(frozen=True)
class Sentences:
    ids: np.ndarray
    offsets: np.ndarray  # sentence i is ids[offsets[i]:offsets[i + 1]]

    @classmethod
    def from_lengths(cls, ids: np.ndarray, lengths: np.ndarray) -> Self:
        return cls(ids, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def of(cls, sentences: Sequence[Sequence[int]]) -> Self:
        ids = np.fromiter(itertools.chain.from_iterable(sentences), np.int32)
        return cls.from_lengths(ids, np.fromiter(map(len, sentences), np.int64))

    @classmethod
    def load(cls, folder: Path, name: str) -> Self:
        return cls(*(np.asarray(np.load(folder / f"{name}_{part}.npy", mmap_mode="r")) for part in ("ids", "offsets")))

    def save(self, folder: Path, name: str) -> None:
        np.save(folder / f"{name}_ids.npy", self.ids)
        np.save(folder / f"{name}_offsets.npy", self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __iter__(self) -> Iterator[list[int]]:
        return (self.ids[start:end].tolist() for start, end in itertools.pairwise(self.offsets))

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.offsets)

    @property
    def owners(self) -> np.ndarray:
        """For each id, the number of its sentence."""
        return np.repeat(np.arange(len(self)), self.lengths)

    @property
    def positions(self) -> np.ndarray:
        """For each id, its place in its sentence."""
        return np.arange(len(self.ids)) - self.offsets[self.owners]

    def take(self, rows: np.ndarray, limit: int | None = None) -> "Sentences":
        """The sentences ``rows``, each cut to ``limit`` words."""
        lengths = (self.offsets[rows + 1] - self.offsets[rows]).clip(max=limit)
        shifts = self.offsets[rows] - (np.cumsum(lengths) - lengths)
        return Sentences.from_lengths(self.ids[np.arange(lengths.sum()) + np.repeat(shifts, lengths)], lengths)

    def blocks(self, rows: np.ndarray | None = None) -> Iterator["Sentences"]:
        rows = np.arange(len(self)) if rows is None else rows
        return (self.take(rows[start : start + BLOCK]) for start in range(0, len(rows), BLOCK))

    def translate(self, table: np.ndarray) -> "Sentences":
        return Sentences(table[self.ids], self.offsets)

    def reduce(self, operation: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Fold ``values``, one for each id, within each sentence, starting from 0."""
        totals = np.zeros(len(self), values.dtype)
        operation.at(totals, self.owners, values)
        return totals

    def hashes(self) -> np.ndarray:
        """64 bits for each sentence, equal for equal sentences."""
        mixed = (self.ids.astype(np.uint64) + ((self.positions.astype(np.uint64) + 1) << 32)) * 0x9E3779B97F4A7C15
        mixed = (mixed ^ (mixed >> 29)) * 0xBF58476D1CE4E5B9
        return self.reduce(np.add, mixed ^ (mixed >> 32))

    def frequencies(self, words: int, rows: np.ndarray | None = None) -> np.ndarray:
        """For each of ``words`` ids, how many of the sentences ``rows`` hold it."""
        counts = np.zeros(words, np.int64)
        for block in self.blocks(rows):
            uses = np.sort(block.owners * words + block.ids)
            counts += np.bincount(uses[np.diff(uses, prepend=-1) > 0] % words, minlength=words)
        return counts


def spread(rows: np.ndarray, limit: int = 200_000) -> np.ndarray:
    """At most ``limit`` of ``rows``, evenly spread."""
    return rows[:: max(1, math.ceil(len(rows) / limit))]
