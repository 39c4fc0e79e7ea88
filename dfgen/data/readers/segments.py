"""Corpora that put a space between all characters, as LCCC does."""

import re
from collections.abc import Iterator
from itertools import chain, islice

from dfgen.data.pairs import Pair

CHINESE = re.compile("[\u3400-\u9fff]")

_WORD = re.compile(r"\S\S")
_SAMPLE_PAIRS = 500


def with_characters_joined(pairs: Iterator[Pair]) -> Iterator[Pair]:
    """Take the spaces out if the corpus is cut into characters. A line such as ``2 3 3 3`` cannot show that alone."""
    sample = list(islice(pairs, _SAMPLE_PAIRS))
    chinese = [text for pair in sample for text in pair[:2] if len(text) > 1 and CHINESE.search(text)]
    if len(chinese) < len(sample) / 2 or sum(not _WORD.search(text) for text in chinese) <= 0.9 * len(chinese):
        return chain(sample, pairs)
    return (Pair(_joined(pair.post), _joined(pair.reply), *pair[2:]) for pair in chain(sample, pairs))


def _joined(text: str) -> str:
    return text if _WORD.search(text) else "".join(text.split())
