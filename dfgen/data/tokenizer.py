"""Text to tokens and back, for Chinese, for spaced languages, and for any mix of them."""

import functools
import itertools
import logging
import tempfile
import warnings
from collections.abc import Callable, Iterable

import regex

from dfgen.errors import InputError

_LETTER = r"[[\p{L}\p{N}]--\p{Han}]"
_WORD = rf"{_LETTER}[{_LETTER}\p{{M}}]*"
_EMOTICON = r"(?:[:;]-?[()DP]|<3)(?!\w)"
_SYMBOL = r"(?=\S)\X"

_pieces = regex.compile(rf"(?V1)(\p{{Han}}+)|({_EMOTICON}|{_WORD}(?:'{_WORD})*)|({_SYMBOL})((?: ?\3)*)").findall
_has_chinese = regex.compile(r"\p{Han}").search
_is_word = regex.compile(rf"(?V1){_LETTER}").match
_is_emoticon = regex.compile(_EMOTICON, regex.IGNORECASE).fullmatch
_SPACE_OUTSIDE_WORDS = regex.compile(rf"(?V1)(?<!{_LETTER}) | (?!{_LETTER})")
_SPACED_APOSTROPHE = regex.compile(r"(?i)(?<=\w) ?' ?(?=(?:s|m|t|d|re|ve|ll)\b)")
_SPACE_INSIDE_NUMBER = regex.compile(r"(?<=\d[.,:]) (?=\d)")
_SENTENCE_START = regex.compile(r"(^|[.!?] )(\p{Ll})")
_OPENING = set("([{“$#@-/_")
_CLOSING = set(".,!?;:)]}%'”…-/_。，！？～")


class Tokenizer:
    """Runs of Chinese characters go through jieba. All else splits into words and symbols.

    Spaces that a segmenter left behind change nothing, so ``今天 下雨``, ``今 天 下 雨`` and ``今天下雨`` give the same
    tokens. A repeated symbol is one token of at most three: ``!!!!!`` is ``!!!``.
    """

    def __init__(self, name: str) -> None:
        if name not in ("rjieba", "jieba"):
            raise InputError(f"The tokenizer is rjieba or jieba, not {name}")
        self.name = name

    def split(self, text: str) -> list[str]:
        """The tokens, in their own case."""
        chunks = text.replace("’", "'").replace("\ufeff", "").replace("\u200b", "").split()
        text = " ".join(chunks)
        if len(chunks) > 1 and _has_chinese(text):
            by_character = len(text) == 2 * len(chunks) - 1
            text = "".join(chunks) if by_character else _SPACE_OUTSIDE_WORDS.sub("", text)
        if "'" in text:
            text = _SPACED_APOSTROPHE.sub("'", text)
        tokens: list[str] = []
        for chinese, word, symbol, repeats in _pieces(text):
            if chinese:
                tokens += _segmenter(self.name)(chinese)
            else:
                tokens.append(word or symbol * min(3, 1 + repeats.count(symbol)))
        return tokens

    def __call__(self, text: str) -> list[str]:
        """The tokens as a model sees them."""
        return [token.lower() for token in self.split(text)]


def join(tokens: list[str]) -> str:
    """The tokens as a person would write them."""
    chinese = _has_chinese("".join(tokens))
    text = "".join(tokens[:1])
    for before, token in itertools.pairwise(tokens):
        spaced = _is_word(before) and _is_word(token) if chinese else _needs_space(before, token, text)
        text += " " + token if spaced else token
    if chinese:
        return text
    return _SENTENCE_START.sub(lambda start: start[1] + start[2].upper(), _SPACE_INSIDE_NUMBER.sub("", text))


def _needs_space(before: str, token: str, text: str) -> bool:
    if '"' in (before, token) and text.count('"') % 2:  # inside quotes
        return False
    return (before not in _OPENING and token[0] not in _CLOSING) or bool(_is_emoticon(token))


@functools.cache
def _segmenter(name: str) -> Callable[[str], Iterable[str]]:
    if name == "rjieba":
        import rjieba

        return rjieba.cut
    with warnings.catch_warnings(action="ignore"):
        import jieba

    jieba.setLogLevel(logging.ERROR)
    private = jieba.Tokenizer()
    with tempfile.TemporaryDirectory() as private.tmp_dir:  # jieba would load any cache left in the shared folder
        private.initialize()
    return private.cut
