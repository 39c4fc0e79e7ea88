"""Every table format as rows of text."""

from collections.abc import Iterator
from pathlib import Path

from dfgen.data.readers.cells import cell_text
from dfgen.data.readers.delimited import delimited_rows
from dfgen.data.readers.documents import JSON_SUFFIXES, Items, read_items
from dfgen.data.readers.lines import check_content, error_at, suffix
from dfgen.data.readers.workbooks import sheet_names, sheet_rows
from dfgen.errors import InputError

Rows = Iterator[tuple[int, list[str]]]

_UNREAD_SUFFIXES = {".xls", ".ods", ".numbers", ".zip", ".7z", ".rar", ".tar", ".tgz", ".bz2", ".xz", ".pkl", ".docx"}


def read_rows(path: Path, encoding: str = "utf-8") -> Rows:
    """The line number and the cells of each row that is not blank, the header and any title included.

    Reads CSV with any usual delimiter, TSV, JSON records, Parquet, and the first sheet of a workbook that holds
    anything. Rows may differ in length.
    """
    for rows in read_sheets(path, encoding).values():
        if first := next(rows, None):
            yield first
            yield from rows
            return


def read_sheets(path: Path, encoding: str) -> dict[str, Rows]:
    """The rows of each sheet. Any file but a workbook has one sheet."""
    kind = suffix(path)
    if kind in _UNREAD_SUFFIXES:
        raise InputError(f"{path}: {kind} files are not read. Unpack it, or save it as CSV, xlsx, JSON or Parquet")
    if kind in {".xlsx", ".xlsm"}:
        return {name: _filled(sheet_rows(path, name)) for name in sheet_names(path)}
    if kind == ".parquet":
        return {"": _filled(_parquet_rows(path))}
    if kind in JSON_SUFFIXES:
        return {split or "": record_rows(path, items) for split, items in read_items(path, encoding)}
    return {"": _filled(delimited_rows(path, encoding))}


def record_rows(path: Path, items: Items) -> Rows:
    """JSON objects as a header of all their keys, numbered 0, and a row for each."""
    header: dict[str, None] = {}
    for number, record in items:
        if not isinstance(record, dict):
            raise error_at(path, number, 'expected an object with named values, such as {"text": ...}')
        header.update(dict.fromkeys(record))
    if header:
        yield 0, list(header)
    for number, record in items:
        yield number, [cell_text(record.get(key)) for key in header]


def _filled(rows: Rows) -> Rows:
    return (row for row in rows if any(map(str.strip, row[1])))


def _parquet_rows(path: Path) -> Rows:
    import pyarrow
    import pyarrow.parquet

    check_content(path)
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            yield 0, file.schema_arrow.names
            batches = file.iter_batches(batch_size=10_000)
            rows = (row for batch in batches for row in zip(*(cells.to_pylist() for cells in batch), strict=True))
            for number, values in enumerate(rows, 1):
                yield number, list(map(cell_text, values))
    except (pyarrow.ArrowException, OSError, UnicodeError):
        raise InputError(f"{path}: damaged, cut short or not a Parquet file") from None
