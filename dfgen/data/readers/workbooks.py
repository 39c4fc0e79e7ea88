"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

from dfgen.data.readers.cells import cell_text
from dfgen.data.readers.lines import check_content
from dfgen.errors import InputError


def sheet_names(path: Path) -> list[str]:
    """The visible sheets, in order."""
    with closing(_open(path, computed=False)) as workbook:
        return [sheet.title for sheet in workbook.worksheets if sheet.sheet_state == "visible"]


def sheet_rows(path: Path, sheet: str) -> Iterator[tuple[int, list[str]]]:
    """A formula gives its saved result. One that has none, such as the smiley ``=_=``, is text."""
    from openpyxl.utils.escape import unescape

    results = _values(path, sheet, computed=True)  # opened only if a formula turns up
    for number, values in _values(path, sheet, computed=False):
        if any(map(_is_formula, values)):
            saved = next(row for other, row in results if other == number)
            values = [typed if result is None else result for typed, result in zip(values, saved, strict=True)]
        yield number, [unescape(cell_text(value)).replace("\r\n", "\n") for value in values]


def _is_formula(value: Any) -> bool:
    return value.startswith("=") if isinstance(value, str) else hasattr(value, "ref")  # array formulas are objects


def _values(path: Path, name: str, computed: bool) -> Iterator[tuple[int, list[Any]]]:
    with closing(_open(path, computed)) as workbook:
        sheet = workbook[name]
        sheet.reset_dimensions()  # some programs save a wrong size, which would cut rows off
        try:
            yield from enumerate(map(list, sheet.iter_rows(values_only=True)), 1)
        except Exception as error:
            raise _damaged(path, error) from None


def _open(path: Path, computed: bool) -> Any:
    import openpyxl

    check_content(path)
    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and other things that we do not read
    try:
        return openpyxl.load_workbook(path, read_only=True, data_only=computed)
    except Exception as error:  # openpyxl passes on whatever the zip and XML libraries raise
        raise _damaged(path, error) from None


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path}: damaged, cut short or not an xlsx workbook ({error})")
