"""Blind rating sheets, one for each rater, each in its own order."""

import csv
import random
from collections import defaultdict
from pathlib import Path

from openpyxl import Workbook
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.datavalidation import DataValidation

from dfgen.errors import InputError
from dfgen.evaluation.study import SCALES, Study
from dfgen.files import replacing, write_text
from dfgen.reporting.escaping import for_spreadsheet, printable

KEY = "key.json"
SHEETS = "sheets"
INSTRUCTIONS = "instructions.txt"

_WIDTHS = {"id": 16, "post": 50, "reply": 50}  # in characters
_TASK = """\
Each row holds a post and a reply to it. Score every reply on its own, without consulting the other raters.
Leave a cell empty if you cannot judge it. You may sort whole rows, and add columns for notes.
Keep the id column and the headings.
"""
_CRITERIA = {
    "content": """\
2: relevant and grammatical, and also informative or interesting
1: grammatical and usable as a reply, but trivial ("I don't know")
0: irrelevant or ungrammatical
""",
    "emotion": """\
1: the reply expresses what the target column names
0: it does not
""",
}


def export(study: Study, folder: Path, raters: int, extension: str, seed: int) -> None:
    """Write the key to ``folder``, and all that the raters get to its ``sheets`` folder. Nothing is overwritten."""
    writers = {"xlsx": _write_xlsx, "csv": _write_csv}
    if extension not in writers:
        raise InputError(f"human_eval.format={extension} is unknown. Choose from: {', '.join(writers)}")
    for taken in (folder / SHEETS, folder / KEY):
        if taken.exists():
            raise InputError(f"{taken} exists, and an export never overwrites ratings. Choose another output_dir")
    (folder / SHEETS).mkdir(parents=True)  # of two exports at once, one fails here
    study.save(folder / KEY)
    criteria = [f"{measure}\n{_CRITERIA[measure]}" for measure in study.measures]
    write_text(folder / SHEETS / INSTRUCTIONS, "\n".join([_TASK, *criteria]))
    header = ["id", "post", "reply", *(["target"] if "emotion" in study.measures else []), *study.measures]
    for rater in range(1, raters + 1):
        rows = [{"id": name, **study.items[name]._asdict()} for name in _order(study, random.Random(f"{seed} {rater}"))]
        with replacing(folder / SHEETS / f"rater-{rater}.{extension}") as draft:
            writers[extension](draft, header, [[row.get(column) or "" for column in header] for row in rows])


def _order(study: Study, chance: random.Random) -> list[str]:
    """The posts shuffled, and the replies shuffled within each, so that a post is read once."""
    by_post = defaultdict(list)
    for name, item in study.items.items():
        by_post[item.post].append(name)
    groups = chance.sample(list(by_post.values()), len(by_post))
    return [name for group in groups for name in chance.sample(group, len(group))]


def _write_csv(path: Path, header: list[str], rows: list[list[str]]) -> None:
    with path.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the byte order mark
        csv.writer(file).writerows([header, *([for_spreadsheet(cell) for cell in row] for row in rows)])


def _write_xlsx(path: Path, header: list[str], rows: list[list[str]]) -> None:
    book = Workbook()
    sheet = book.worksheets[0]
    sheet.title = "Ratings"
    sheet.freeze_panes = "A2"
    sheet.append(header)
    wrapped = Alignment(wrap_text=True, vertical="top")
    for number, row in enumerate(rows, 2):
        for column, text in enumerate(row, 1):
            if text:
                cell = sheet.cell(number, column, printable(text))
                cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped  # text, even after an edit
    for column, heading in enumerate(header, 1):
        letter = get_column_letter(column)
        sheet.cell(1, column).font = Font(bold=True)
        sheet.column_dimensions[letter].width = _WIDTHS.get(heading, 14)
        if heading in SCALES:
            sheet.add_data_validation(_choices(heading, f"{letter}2:{letter}{len(rows) + 1}"))
    sheet.auto_filter.ref = sheet.dimensions
    book.save(path)


def _choices(measure: str, cells: str) -> DataValidation:
    scores = ",".join(map(str, SCALES[measure]))
    return DataValidation(
        type="list",
        formula1=f'"{scores}"',
        sqref=cells,
        allow_blank=True,
        showErrorMessage=True,
        error=_CRITERIA[measure],
    )
