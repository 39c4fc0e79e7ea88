import csv
import io
import re
from contextlib import redirect_stdout
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from dfgen.reporting.escaping import for_latex, for_spreadsheet, printable
from dfgen.reporting.tables import Table

AWKWARD = ["=1+1", "<script>", "[bold]x[/bold]", "a|b", "100%", ":smile:", "\x1b[31mred", "*a* `b` &amp;", "a\\|b"]
texts = st.text(st.characters() | st.sampled_from("\\|*_`<>&[]=+-@\"',\n\r\t\x1b"), max_size=12)


def printed(table, columns=80):
    with patch.dict("os.environ", COLUMNS=str(columns)), redirect_stdout(io.StringIO()) as out:
        table.print()
    return out.getvalue()


def test_the_terminal_shows_markup_and_escape_codes_as_text():
    shown = printed(Table("[red]title", ["[b]name"], [[text] for text in AWKWARD], "[/note]"))
    assert "\x1b" not in shown
    for text in ["[red]title", "[b]name", "[/note]", *AWKWARD]:
        assert text.replace("\x1b", "\\x1b") in shown


@given(st.integers(1, 18), st.integers(10, 120), st.integers(1, 60))
def test_no_number_is_cut_at_any_width(columns, width, name_length):
    figures = [f"-{1000 + 37 * column}.25 ± 0.50↑" for column in range(columns)]
    header = ["Model", *(f"Metric-{column} %" for column in range(columns))]
    shown = printed(Table("Scores", header, [["模" * name_length, *figures]]), width)
    assert all(figure in shown for figure in figures)
    assert shown.count("模") % name_length == 0
    if width >= 45:
        assert max(map(cell_len, shown.splitlines())) <= width


def test_columns_that_do_not_fit_follow_under_the_same_row_names():
    table = Table("Scores", ["Model", "s", *"abcdefgh"], [["ECM", "anger", *["12345.678901"] * 8]], keys=2)
    assert len(re.findall("ECM +anger", printed(table))) == 2
    assert len(re.findall("ECM +anger", printed(table, 200))) == 1


@given(st.lists(texts | st.sampled_from(AWKWARD), min_size=2, max_size=2))
def test_markdown_reads_back_as_the_same_text(cells):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(Table("T", ["a", "b"], [cells]).markdown())
    inlines = [token.children for token in tokens if token.type == "inline"][3:]
    assert {child.type for children in inlines for child in children} <= {"text"}
    assert ["".join(child.content for child in children) for children in inlines] == [
        printable(cell).strip() for cell in cells
    ]


@given(st.lists(texts, min_size=2, max_size=2))
def test_csv_keeps_the_text_and_holds_no_formula(cells):
    _, row = csv.reader(io.StringIO(Table("T", ["a", "b"], [cells]).csv()))
    for written, cell in zip(row, cells, strict=True):
        assert written in (printable(cell), "'" + printable(cell))
        if written.lstrip().startswith(tuple("=+-@")):
            assert written == cell and isinstance(float(written), float)


@pytest.mark.parametrize("text", ["=1+1", "+a", "-2+3", "@SUM(A1)", " =1", "＝1+1", "-0.1 ± 0.2"])
def test_formulas_get_an_apostrophe(text):
    assert for_spreadsheet(text) == "'" + text


@pytest.mark.parametrize("text", ["-0.25", "+2", "-3%", "-1.5e-05", "a=b"])
def test_numbers_and_plain_text_do_not(text):
    assert for_spreadsheet(text) == text


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("50% & $1_#", r"50\% \& \$1\_\#"),
        ("[bold]", "{[}bold{]}"),
        ("<a|b>", r"\textless{}a\textbar{}b\textgreater{}"),
        ("^^5c", r"\textasciicircum{}\textasciicircum{}5c"),
        ("a---b", "a-{}-{}-b"),
        ("-0.5 ± 0.1↓", r"$-$0.5 $\pm$ 0.1$\downarrow$"),
    ],
)
def test_latex_escapes(text, latex):
    assert for_latex(text) == latex


def test_save_writes_three_formats(tmp_path):
    Table("Scores", ["Model", "BLEU %"], [["喜欢", "-1.50"]], "A note.").save(tmp_path / "s=0.5")
    saved = {path.name: path.read_text(encoding="utf-8") for path in tmp_path.iterdir()}
    assert saved["s=0.5.md"] == "### Scores\n\n| Model | BLEU % |\n| --- | --: |\n| 喜欢 | -1.50 |\n\nA note.\n"
    assert saved["s=0.5.csv"] == "\ufeffModel,BLEU %\n喜欢,-1.50\n"
    assert "{lr}\n\\toprule\nModel & BLEU \\% \\\\\n\\midrule\n喜欢 & $-$1.50 \\\\\n\\bottomrule" in saved["s=0.5.tex"]


def test_a_ragged_table_is_refused():
    with pytest.raises(ValueError, match="2 cells"):
        Table("T", ["a", "b"], [["1"]])
