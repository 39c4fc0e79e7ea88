"""Text as a classifier sees it, so that a reply scores the same whether or not it was segmented."""

import unicodedata

import regex

_SPACE_BY_CHINESE = regex.compile(r"(?<=\p{Han}) | (?=\p{Han})")
_TOKEN = regex.compile(r"[^\W\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+|\S")


def normalise(text: str) -> str:
    """Without case, full-width forms, or spaces next to a Chinese character."""
    return _SPACE_BY_CHINESE.sub("", " ".join(_fold(text).split()))


def tokenise(text: str) -> list[str]:
    """Words; but single characters for punctuation, emoji, and scripts that are written without spaces."""
    return _TOKEN.findall(_fold(text))


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
