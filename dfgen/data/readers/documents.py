"""JSON and JSON Lines, as numbered items."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dfgen.data.pairs import SplitName
from dfgen.data.readers.folders import SPLIT_NAMES
from dfgen.data.readers.lines import read_lines, suffix
from dfgen.errors import InputError

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}

Items = Iterable[tuple[int, Any]]  # can be walked more than once


class JsonLines:
    def __init__(self, path: Path, encoding: str) -> None:
        self.path, self.encoding = path, encoding

    def __iter__(self) -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(read_lines(self.path, self.encoding), 1):
            if line.strip():
                yield number, _parse(self.path, line.rstrip(), number)


def read_items(path: Path, encoding: str) -> list[tuple[SplitName | None, Items]]:
    """A file's items, under the splits that it names or under None."""
    if suffix(path) != ".json" or _has_several_lines_of_json(path, encoding):
        return [(None, JsonLines(path, encoding))]
    document = _parse(path, "".join(read_lines(path, encoding)))
    if isinstance(document, dict):
        lists = {key: value for key, value in document.items() if isinstance(value, list)}
        if lists and all(key.casefold() in SPLIT_NAMES for key in lists):
            return [(SPLIT_NAMES[key.casefold()], list(enumerate(items, 1))) for key, items in lists.items()]
        document = _unwrapped(document, lists)
    if not isinstance(document, list):
        raise InputError(f"{path}: one JSON value, not an array of pairs or dialogues")
    return [(None, list(enumerate(document, 1)))]


def _unwrapped(document: dict[str, Any], lists: dict[str, list[Any]]) -> list[Any]:
    """The items of ``{"data": [...]}``, of a table saved column by column, or of a lone record."""
    if len(lists) == 1 and "messages" not in lists:
        return next(iter(lists.values()))
    columns = [dict(enumerate(value)) if isinstance(value, list) else value for value in document.values()]
    if len(columns) > 1 and all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return [{name: column[row] for name, column in zip(document, columns, strict=True)} for row in columns[0]]
    return [document]


def _has_several_lines_of_json(path: Path, encoding: str) -> bool:
    """pandas and Hugging Face save JSON Lines under the name .json."""
    lines = filter(None, map(str.strip, read_lines(path, encoding)))
    first, second = next(lines, ""), next(lines, "")
    return first.endswith(("}", "]")) and second.startswith(("{", "["))


def _parse(path: Path, text: str, first_line: int = 1) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        place = f"{path}, line {first_line + error.lineno - 1}, column {error.colno}"
        raise InputError(f"{place}: not JSON, or cut short ({error.msg})") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}, line {first_line}: JSON that nests too deeply, or a number too long") from None
