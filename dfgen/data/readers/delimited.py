"""CSV and TSV."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from dfgen.data.pairs import MAX_CHARACTERS
from dfgen.data.readers.lines import error_at, read_lines, suffix

_SAMPLE_LINES = 100
_CELL = r'(?:"(?:[^"]|"")*+"|(?!")[^\t\n]*+)'
_QUOTED_ROW = re.compile(rf"(?:{_CELL}\t)*+{_CELL}\n?")
_UNFINISHED_ROW = re.compile(rf'(?:{_CELL}\t)*+"(?:[^"]|"")*+')


def delimited_rows(path: Path, encoding: str) -> Iterator[tuple[int, list[str]]]:
    lines = read_lines(path, encoding)
    sample = list(islice(lines, _SAMPLE_LINES))
    if suffix(path) != ".csv" and any("\t" in line for line in sample):
        delimiter = "\t"
    else:
        delimiter = max(",;\t|", key=lambda candidate: _evenness(sample, candidate))
    if delimiter == "\t":
        return _tab_rows(chain(sample, lines))
    return _csv_rows(path, chain(sample, lines), delimiter)


def _evenness(sample: list[str], delimiter: str) -> float:
    """The share of the rows that this delimiter cuts into one and the same number of cells."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for cells in csv.reader(sample, delimiter=delimiter, skipinitialspace=True):
            widths[len(cells)] += 1
    return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)


def _csv_rows(path: Path, lines: Iterator[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            cause = f"a cell of over {MAX_CHARACTERS:,} characters, or a quote that is never closed"
        else:
            cause = 'a stray quote. Put the whole cell in quotes, and write each quote inside it as ""'
        raise error_at(path, number, cause) from None


def _tab_rows(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """Scripts write TSV cells bare, stray quotes and all, and spreadsheets quote them. This reads both."""
    ahead: deque[str] = deque()
    number, width = 1, 0
    while line := ahead.popleft() if ahead else next(lines, ""):
        cells, span = line.rstrip("\n").split("\t"), 1
        if '"' in line:
            spanned = _spanned_lines(line, ahead, lines)
            if quoted := _quoted_cells(spanned, width):
                cells, span = quoted, len(spanned)
            else:
                ahead.extendleft(reversed(spanned[1:]))
        yield number, cells
        number += span
        if len(cells) > 1:
            width = len(cells)


def _spanned_lines(first: str, ahead: deque[str], lines: Iterator[str]) -> list[str]:
    """The lines that a row would take up if its quotes were a spreadsheet's."""
    spanned, text = [first], first
    while len(text) < 4 * MAX_CHARACTERS and ('"' not in spanned[-1] or _UNFINISHED_ROW.fullmatch(text)):
        if not (line := ahead.popleft() if ahead else next(lines, "")):
            break
        spanned.append(line)
        text += line
    return spanned


def _quoted_cells(spanned: list[str], width: int) -> list[str] | None:
    """The row's cells without their quoting, or None where the quotes are part of the text."""
    if not _QUOTED_ROW.fullmatch("".join(spanned)):
        return None
    try:
        cells = next(csv.reader(spanned, delimiter="\t"))
    except csv.Error:
        return None
    bare_widths = {line.count("\t") + 1 for line in spanned if line.strip()}
    width = width or max(2, *bare_widths)
    if bare_widths == {width} and (len(spanned) > 1 or len(cells) != width):
        return None  # each line is a whole row as it stands, and two stray quotes happen to match
    return cells
