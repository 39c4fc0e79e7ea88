"""Anybody's text, written so that terminals, Markdown, spreadsheets and LaTeX show it and never act on it."""

import re

_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?%?")
_BREAK = re.compile(r"\r\n|[\t\n\r\u2028\u2029]")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "#$%&_{}"}
    | {character: "{" + character + "}" for character in "[]*`"}  # a row's `\\` would take [ or * for its own
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
    }
)


def printable(text: str) -> str:
    """One line, with control characters spelled out: the start of an escape code becomes ``\\x1b``."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], _BREAK.sub(" ", text))


def for_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$#]", r"\\\g<0>", printable(text))


def for_spreadsheet(text: str) -> str:
    """Put an apostrophe before anything but a number that a spreadsheet would take for a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) and not _NUMBER.fullmatch(text) else text


def for_latex(text: str) -> str:
    escaped = re.sub(r"^-(?=\d)", "$-$", printable(text).translate(_LATEX))
    return re.sub(r"-(?=-)", "-{}", escaped)
