"""Prepared data as later steps read it."""

import functools
import itertools
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from dfgen.data.sentences import Sentences
from dfgen.data.tokenizing import SPLITS
from dfgen.data.vocabulary import Vocabulary
from dfgen.files import read_json


class PreparedData:
    """Every pair has a row. The arrays are memory-mapped, so all processes on a machine share one copy."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.summary: dict[str, Any] = read_json(folder / "summary.json")
        self.posts = Sentences.load(folder, "posts")
        self.replies = Sentences.load(folder, "replies")

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return PreparedData, (self.folder,)

    @functools.cached_property
    def post_words(self) -> Vocabulary:
        """Every word of the posts. A model's vocabulary is the commonest of these."""
        return Vocabulary(**read_json(self.folder / "posts_words.json"))

    @functools.cached_property
    def reply_words(self) -> Vocabulary:
        return Vocabulary(**read_json(self.folder / "replies_words.json"))

    def rows(self, split: str) -> np.ndarray:
        return np.flatnonzero(np.load(self.folder / "splits.npy") == SPLITS.index(split))

    def given_labels(self) -> tuple[list[str | None], np.ndarray]:
        """The corpus's own labels, and each row's index into them."""
        return read_json(self.folder / "label_names.json"), np.load(self.folder / "labels.npy")

    def texts(self, rows: np.ndarray) -> Iterator[list[str]]:
        """``[post, reply]`` as the corpus has them, for ``rows`` in rising order."""
        wanted = np.zeros(rows.max(initial=0) + 1, bool)
        wanted[rows] = True
        with (self.folder / "texts.jsonl").open("rb") as lines:
            yield from map(json.loads, itertools.compress(lines, wanted.tolist()))
