"""What every reader yields, and the limits on it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

MAX_CHARACTERS = 20_000  # in one post or reply
MAX_CLASSES = 64

SplitName = Literal["train", "dev", "test"]


class Pair(NamedTuple):
    post: str
    reply: str
    label: str | None = None  # the reply's class name, or a number as text
    conversation: str | None = None  # pairs that share one stay in one split
    split: SplitName | None = None  # None where the corpus leaves the split to us


class Corpus(Protocol):
    """What a ``dataset=`` config builds."""

    def files(self) -> list[Path]:
        """Every file that ``pairs`` reads. Their content goes into the store's fingerprints."""

    def pairs(self, dropped: Counter[str]) -> Iterator[Pair]:
        """The pairs in file order. Each pair that is read but not yielded is counted in ``dropped`` by its reason."""
