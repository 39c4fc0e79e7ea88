"""Rating sheets as the raters return them: sorted anew, saved by a spreadsheet, with cells left empty."""

import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from dfgen.data.readers.tables import read_rows
from dfgen.errors import InputError
from dfgen.evaluation.sheets import INSTRUCTIONS, KEY, SHEETS
from dfgen.evaluation.study import ID_PREFIX, SCALES, Study
from dfgen.progress import log
from dfgen.reporting.escaping import printable

RESULT_PREFIX = "human-eval"  # of the files that hold our tables, which are no sheets

_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}  # read, or refused by name
_UNRATED = {"", "-", "?", "na", "n/a", "#n/a", "nan", "null", "none"}
_ERRORS_SHOWN = 10


@dataclass(frozen=True)
class Rater:
    name: str
    scores: dict[str, dict[str, int]]  # by measure, then by item, in the sheet's order


def find_key(sheets: Path) -> Path:
    """The key in the folder of ``sheets``, or just above it."""
    folder = sheets if sheets.is_dir() else sheets.parent
    for key in (folder / KEY, folder.parent / KEY):
        if key.is_file():
            return key
    raise InputError(f"No {KEY} in or just above {folder}. Name the export's key with human_eval.key_path=FILE")


def find_sheets(paths: list[Path]) -> list[Path]:
    files: dict[Path, None] = {}
    for path in paths:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder")
        found = sorted(filter(_is_sheet, path.rglob("*"))) if path.is_dir() else [path]
        files |= dict.fromkeys(file.resolve() for file in found)
    if not files:
        raise InputError(f"No rating sheet (CSV or xlsx) in {', '.join(map(str, paths))}")
    return list(files)


def read_ratings(files: list[Path], study: Study, encoding: str = "utf-8") -> list[Rater]:
    """A rater for each sheet that holds a score. Sheets are only read, so an error loses nothing."""
    rated = {}
    for file in files:
        scores = read_sheet(file, study, encoding)
        if any(scores.values()):
            rated[file] = scores
        else:
            log.info("Leaving out %s: it holds no scores", file)
    if not rated:
        raise InputError(f"No sheet holds a score yet. Put the raters' files in the export's {SHEETS} folder")
    for one, other in combinations(rated, 2):
        if one.with_suffix("") == other.with_suffix(""):
            raise InputError(f"{one} and {other.name} both hold scores. Keep one file for each rater")
        if rated[one] == rated[other]:
            log.warning("%s and %s hold the very same scores. If one is a copy, remove it", one, other)
    names = [file.name for file in rated]
    return [Rater(file.name if names.count(file.name) == 1 else str(file), scores) for file, scores in rated.items()]


def read_sheet(path: Path, study: Study, encoding: str = "utf-8") -> dict[str, dict[str, int]]:
    scores: dict[str, dict[str, int]] = {measure: {} for measure in study.measures}
    texts = {name: (_plain(item.post), _plain(item.reply)) for name, item in study.items.items()}
    known_texts = set(texts.values())
    errors = []
    for number, row in _records(path, study.measures, encoding):
        name, text = row["id"], (row.get("post", ""), row.get("reply", ""))
        try:
            if name.startswith(ID_PREFIX) and name not in texts:
                raise InputError(f"{name} is not in the key. Is the sheet from another export?")
            if name not in texts:  # a title, a total, or a row that has lost its id
                if (all(text) or text in known_texts) and any(_number(row[key]) in SCALES[key] for key in scores):
                    raise InputError("scores without an id")
            elif text != texts[name] and text in known_texts:  # other text is only a spreadsheet's doing: 1/2 to 2-Jan
                raise InputError(f"{name} stands beside another item's reply. Were only some columns sorted?")
            else:
                for measure, given in scores.items():
                    score = _score(row[measure], measure)
                    if score is not None and given.setdefault(name, score) != score:
                        raise InputError(f"{name} occurs twice, with {measure} {given[name]} and {score}")
        except InputError as error:
            errors.append(f"{path}, line {number}: {error}")
    if errors:
        more = [f"and {len(errors) - _ERRORS_SHOWN} more"] if len(errors) > _ERRORS_SHOWN else []
        raise InputError("\n".join(errors[:_ERRORS_SHOWN] + more))
    return scores


def _is_sheet(path: Path) -> bool:
    ours_or_a_lock = path.name.startswith((".", "~$", INSTRUCTIONS, RESULT_PREFIX))
    return path.suffix.lower() in _SUFFIXES and path.is_file() and not ours_or_a_lock


def _records(path: Path, measures: list[str], encoding: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Plain cells by heading. The header may be anywhere: below a title, or sorted in among the rows."""
    try:
        rows = [(number, [_plain(cell) for cell in cells]) for number, cells in read_rows(path, encoding=encoding)]
    except InputError as error:
        raise InputError(str(error).replace("dataset.encoding", "human_eval.encoding")) from None
    needed = ["id", *measures]
    for number, cells in rows:
        header = [re.sub(r"\s*[(\[:*].*", "", cell) for cell in cells]  # "content (0-2)" is content
        if set(needed) <= set(header):
            if twice := [heading for heading in needed if header.count(heading) > 1]:
                raise InputError(f"{path}, line {number}: two columns are headed {twice[0]}. Keep one")
            break
    else:
        raise InputError(f"{path}: no header row with {', '.join(needed)}. If this is no rating sheet, move it away")
    for number, cells in rows:
        yield number, dict.fromkeys(needed, "") | dict(zip(header, cells, strict=False))


def _plain(cell: str) -> str:
    """Without case, full-width forms, stray spaces, or the apostrophe that marks text."""
    return printable(" ".join(unicodedata.normalize("NFKC", cell).casefold().split())).lstrip("' ")


def _number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _score(cell: str, measure: str) -> int | None:
    if cell in _UNRATED:
        return None
    if (number := _number(cell)) in SCALES[measure]:
        return int(number)
    raise InputError(f"{measure} is {cell[:40]!r}, but must be {', '.join(map(str, SCALES[measure]))} or empty")
