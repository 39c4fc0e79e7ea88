"""One table of text, for the terminal, Markdown, CSV and LaTeX."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as Grid
from rich.text import Text

from dfgen.files import write_text
from dfgen.reporting.escaping import for_latex, for_markdown, for_spreadsheet, printable

MISSING = "–"

_FIGURE = re.compile(rf"[-+<]?\d[-+\d.,/%e±↑↓*() ]*|[-{MISSING}]?")
_GAP = 2  # between columns on a terminal
_NARROWEST_TEXT = 24  # longer text wraps when room is short


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    keys: int = 1  # this many leading columns name a row

    def __post_init__(self) -> None:
        if any(len(row) != len(self.header) for row in self.rows):
            raise ValueError(f"{self.title}: every row needs {len(self.header)} cells")

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds figures, which are set flush right and never wrap."""
        return [
            column >= self.keys and all(_FIGURE.fullmatch(row[column]) for row in self.rows)
            for column in range(len(self.header))
        ]

    def print(self) -> None:
        """Print to stdout. Columns that do not fit follow in another block, under the same row names."""
        console = Console(markup=False, highlight=False, emoji=False)
        console.print(Text(printable(self.title), style="bold"))
        for block, columns in enumerate(self._blocks(console.width)):
            if block:
                console.print()
            console.print(self._grid(columns, console.width), crop=False)
        if self.note:
            console.print(Text(printable(self.note), style="dim"))
        console.print()

    def markdown(self) -> str:
        header, *rows = ([for_markdown(cell) for cell in row] for row in [self.header, *self.rows])
        rule = ["--:" if numeric else "---" for numeric in self.numeric]
        body = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])
        return "\n\n".join(filter(None, [f"### {for_markdown(self.title)}", body, for_markdown(self.note)])) + "\n"

    def csv(self) -> str:
        text = io.StringIO()
        rows = ([for_spreadsheet(cell) for cell in row] for row in [self.header, *self.rows])
        csv.writer(text, lineterminator="\n").writerows(rows)
        return text.getvalue()

    def latex(self) -> str:
        """A ``table`` float. It needs the booktabs package."""
        header, *rows = (" & ".join(map(for_latex, row)) + r" \\" for row in [self.header, *self.rows])
        alignment = "".join("r" if numeric else "l" for numeric in self.numeric)
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{for_latex(self.title)}}}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            header,
            r"\midrule",
            *rows,
            r"\bottomrule",
            r"\end{tabular}",
            *([rf"\par\smallskip{{\footnotesize {for_latex(self.note)}\par}}"] if self.note else []),
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def save(self, stem: Path) -> None:
        """Write ``stem.md``, ``stem.csv`` and ``stem.tex``. Excel needs the CSV's byte order mark to see UTF-8."""
        for suffix, text in {".md": self.markdown(), ".csv": "\ufeff" + self.csv(), ".tex": self.latex()}.items():
            write_text(stem.with_name(stem.name + suffix), text)

    def _widths(self) -> list[tuple[int, int]]:
        """For each column, the least and the most width that it can use."""
        widths = []
        for column, numeric in enumerate(self.numeric):
            heading = max(map(cell_len, printable(self.header[column]).split()), default=1)
            most = max([heading, *(cell_len(printable(row[column])) for row in self.rows)])
            widths.append((most if numeric else min(most, _NARROWEST_TEXT), most))
        return widths

    def _blocks(self, room: int) -> Iterator[list[int]]:
        least = [width + _GAP for width, _ in self._widths()]
        keys = list(range(self.keys))
        block = keys
        for column in range(self.keys, len(self.header)):
            if block != keys and sum(least[shown] for shown in [*block, column]) - _GAP > room:
                yield block
                block = keys
            block = [*block, column]
        yield block

    def _grid(self, columns: list[int], room: int) -> Grid:
        widths, numeric = self._widths(), self.numeric
        shares = {column: widths[column][0] for column in columns}
        gaps = _GAP * (len(columns) - 1)
        for _ in range(room - gaps - sum(shares.values())):  # spare room goes to the narrowest column that wraps
            if wrapping := [column for column in columns if shares[column] < widths[column][1]]:
                shares[min(wrapping, key=shares.__getitem__)] += 1
        grid = Grid(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
        grid.width = sum(shares.values()) + gaps  # even past the terminal's edge, rather than cut a number
        for column in columns:
            grid.add_column(
                Text(printable(self.header[column])),
                justify="right" if numeric[column] else "left",
                overflow="fold",
                width=shares[column],
            )
        for row in self.rows:
            grid.add_row(*(Text(printable(row[column])) for column in columns))
        return grid
