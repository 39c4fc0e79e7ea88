"""Labels as people write them, in one form: class names in lower case, and numbers."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path

from dfgen.data.pairs import MAX_CLASSES
from dfgen.data.readers.lines import error_at
from dfgen.data.readers.segments import CHINESE
from dfgen.errors import InputError
from dfgen.progress import log

EMOTIONS = ("other", "like", "sadness", "disgust", "anger", "happiness")  # by their ids in NLPCC 2017's corpus

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}
_THOUSANDS_OR_DECIMALS = re.compile(r"-?[1-9]\d{0,2},\d{3}")


class Labels:
    """Cleans one corpus's labels. ``classes`` names the ids 0, 1, ..., and is asked only once a number turns up."""

    def __init__(self, classes: Callable[[], Sequence[str]], limited: bool) -> None:
        self._classes = cache(classes)
        self._limited = limited
        self._known: dict[str, str | None] = {"": None}
        self._names: set[str] = set()

    def clean(self, cell: str, path: Path, number: int) -> str | None:
        if cell in self._known:
            return self._known[cell]
        label = plain_label(cell)
        if label and is_number(label) and (classes := self._classes()):
            if not label.isdecimal() or int(label) >= len(classes):
                raise error_at(path, number, f"label {label}, but the ids of the classes are 0 to {len(classes) - 1}")
            label = classes[int(label)]
        elif label and self._limited and not is_number(label):
            if _THOUSANDS_OR_DECIMALS.fullmatch(label):
                raise error_at(path, number, f"label {label} could be {label.replace(',', '')} or a decimal fraction")
            self._names.add(label)
            if len(self._names) > MAX_CLASSES:
                raise error_at(path, number, f"{label[:30]!r} is one class more than the limit of {MAX_CLASSES}")
        if len(self._known) < 10_000:
            self._known[cell] = label
        return label


def plain_label(cell: str) -> str | None:
    """`` Anger.`` is ``anger``, ``3.0`` is ``3``, and ``0.250`` and ``0,25`` are ``0.25``."""
    label = " ".join(cell.split()).casefold()
    if (word := label.removesuffix(".")).isalnum():
        label = unicodedata.normalize("NFKC", word)  # full-width letters and digits
    elif re.fullmatch(r"-?\d+,\d+", label) and not _THOUSANDS_OR_DECIMALS.fullmatch(label):
        label = label.replace(",", ".")
    if not is_number(label):
        return None if label in _MISSING else label
    value = float(label)
    return str(int(value)) if value.is_integer() else repr(value)


def is_number(label: str) -> bool:
    try:
        return "_" not in label and math.isfinite(float(label))
    except ValueError:
        return False


def class_names(classes: Sequence[object]) -> list[str]:
    """The value of ``dataset.classes``, checked."""
    if not isinstance(classes, list | tuple) or not all(plain_label(str(name)) for name in classes):
        raise InputError("dataset.classes is a list of names, for the ids 0, 1, ...: dataset.classes=[calm,angry]")
    if len(classes) > MAX_CLASSES:
        raise InputError(f"dataset.classes has {len(classes)} names; the limit is {MAX_CLASSES}")
    return [str(plain_label(str(name))) for name in classes]


def emotions_if_they_fit(labelled: Iterable[tuple[str, str]]) -> Sequence[str]:
    """NLPCC's emotions, if these texts and cells of an emotion column look like theirs, or else no classes.

    English corpora number their emotions in other ways, and labels that stop at 1 or 2 are likelier to be sentiment.
    """
    usual = {None, *EMOTIONS, *map(str, range(len(EMOTIONS)))}
    cells: set[str] = set()
    chinese = 0
    for text, cell in labelled:
        chinese += 1 if CHINESE.search(text) else -1
        if cell not in cells and plain_label(cell) not in usual:
            return ()
        cells.add(cell)
    if chinese <= 0 or {plain_label(cell) for cell in cells} <= {None, "0", "1", "2"}:
        return ()
    ids = ", ".join(f"{number} {name}" for number, name in enumerate(EMOTIONS))
    log.info("Reading emotion ids as NLPCC's: %s. If yours differ, name them in dataset.classes", ids)
    return EMOTIONS
