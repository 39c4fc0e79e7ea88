"""Synthetic conversations with STC's lengths and Zipf's word frequencies, the same on every run."""

from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import distribution
from itertools import chain
from pathlib import Path

import numpy as np

from dfgen.files import replacing

Pair = tuple[str, str]

VOCABULARY = 40_000
POST_WORDS, REPLY_WORDS = 13, 10  # means
SHORTEST, LONGEST = 2, 40
BLOCK = 50_000  # Chinese pairs made at a time


def lengths(count: int, mean: int, random: np.random.Generator) -> np.ndarray:
    """Skewed to the right, as real sentences are, with a standard deviation of about half the mean."""
    return np.minimum(SHORTEST + random.negative_binomial(4, 4 / (4 + mean - SHORTEST), count), LONGEST)


def sentences(count: int, mean: int, words: Sequence[str], space: str, random: np.random.Generator) -> list[str]:
    """Each word comes as often as Zipf's law expects, give or take one, so a long text holds all of ``words``."""
    ends = lengths(count, mean, random).cumsum().tolist()
    shares = (1 / np.arange(1, len(words) + 1)).cumsum()
    ranks = np.searchsorted(shares / shares[-1], (np.arange(ends[-1]) + random.random()) / ends[-1])
    text = np.array(words, dtype=object)[random.permutation(ranks)].tolist()
    return [space.join(text[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


def _pairs(count: int, words: Sequence[str], space: str, random: np.random.Generator) -> list[Pair]:
    posts, replies = (sentences(count, mean, words, space, random) for mean in (POST_WORDS, REPLY_WORDS))
    return list(zip(posts, replies, strict=True))


def spaced_words() -> list[str]:
    """Words that every tokenizer leaves whole, commonest first."""
    return [f"w{rank}" for rank in range(VOCABULARY)]


def spaced_pairs(count: int, seed: int = 0) -> list[Pair]:
    return _pairs(count, spaced_words(), " ", np.random.default_rng(seed))


def chinese_pairs(count: int) -> Iterator[Pair]:
    """Unsegmented text, from the words of jieba's dictionary in their order of frequency."""
    dictionary = Path(str(distribution("jieba").locate_file("jieba/dict.txt")))
    entries = [line.split() for line in dictionary.read_text(encoding="utf-8").splitlines()]
    words = [entry[0] for entry in sorted(entries, key=lambda entry: -int(entry[1]))]
    random = np.random.default_rng(0)
    for done in range(0, count, BLOCK):
        yield from _pairs(min(BLOCK, count - done), words, "", random)


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.writelines(f"{line}\n" for line in lines)
    return path


def write_tsv(path: Path, pairs: Iterable[Pair]) -> Path:
    return write_lines(path, map("\t".join, chain([("post", "reply")], pairs)))


def write_splits(folder: Path, train: Iterable[Pair]) -> Path:
    """A folder for ``dataset.path``, whose dev and test sets are too small to cost any time."""
    write_tsv(folder / "train.tsv", train)
    write_tsv(folder / "dev.tsv", spaced_pairs(16, seed=1))
    write_tsv(folder / "test.tsv", spaced_pairs(16, seed=2))
    return folder
