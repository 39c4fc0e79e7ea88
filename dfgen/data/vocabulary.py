"""The words of one side of a corpus, commonest first."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from dfgen.data.tokenizer import join

SPECIALS = ["<pad>", "<unk>", "<eos>"]  # the tokenizer splits these spellings, so typed text cannot act as one
PAD, UNK, EOS = range(3)


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]  # the specials, then lower-case words by falling count
    counts: list[int]  # how many training sentences hold each word
    spellings: dict[str, str]  # for words that people mostly capitalise

    def __len__(self) -> int:
        return len(self.words)

    def commonest(self, size: int) -> "Vocabulary":
        end = len(SPECIALS) + min(size, int(np.count_nonzero(self.counts)))
        words = self.words[:end]
        return Vocabulary(words, self.counts[:end], {w: self.spellings[w] for w in words if w in self.spellings})

    @functools.cached_property
    def index(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def encode(self, tokens: Iterable[str]) -> list[int]:
        return [self.index.get(token, UNK) for token in tokens]

    def translation(self, other: "Vocabulary") -> np.ndarray:
        """This vocabulary's id for each of the other's."""
        return np.array(self.encode(other.words), np.int32)

    def decode(self, ids: Iterable[int]) -> list[str]:
        return [self.words[number] for number in ids]

    def write(self, tokens: list[str]) -> str:
        return join([self.spellings.get(token, token) for token in tokens])

    def to_json(self) -> dict[str, Any]:
        return {"words": self.words, "counts": self.counts, "spellings": self.spellings}
