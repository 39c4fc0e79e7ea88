"""What the names of a folder's files say about them."""

import re
from pathlib import Path

from dfgen.data.pairs import SplitName
from dfgen.data.readers.lines import suffix
from dfgen.errors import InputError
from dfgen.progress import log

SPLIT_NAMES: dict[str, SplitName] = {
    "train": "train",
    "training": "train",
    "dev": "dev",
    "val": "dev",
    "valid": "dev",
    "validation": "dev",
    "test": "test",
}

_DATA_SUFFIXES = {".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".parquet"}


def visible_files(folder: Path) -> list[Path]:
    """Leaves out what systems and spreadsheets put beside a file, such as ``._train.csv`` and ``~$train.xlsx``."""
    try:
        return sorted(path for path in folder.iterdir() if not path.is_dir() and not path.name.startswith((".", "~$")))
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None


def name_words(path: Path) -> list[str]:
    return re.findall("[a-z]+", path.name.lower())


def split_of(path: Path) -> SplitName | None:
    """The split that ``train.csv``, ``lccc_base_valid.jsonl.gz`` or ``test-00000-of-00002.parquet`` belongs to."""
    return next((SPLIT_NAMES[word] for word in reversed(name_words(path)) if word in SPLIT_NAMES), None)


def split_files(folder: Path) -> dict[Path, SplitName | None]:
    """A folder's train, dev and test files in that order, or else its only data file."""
    files = [path for path in visible_files(folder) if suffix(path) in _DATA_SUFFIXES]
    files = [path for path in files if not {"readme", "license", "licence"} & set(name_words(path))]
    if len(files) == 1:
        return {files[0]: "train" if split_of(files[0]) == "train" else None}
    splits: dict[Path, SplitName | None] = {}
    for split in ("train", "dev", "test"):
        shards = [path for path in files if split_of(path) == split]
        if len({re.sub(r"\d+", "", path.name) for path in shards}) > 1:
            raise InputError(f"{folder}: more than one {split} file ({_listed(shards)}). Keep one in the folder")
        splits |= {path: split_of(path) for path in shards}
    if "train" not in splits.values():
        raise InputError(
            f"{folder}: no train file, such as train.csv, among its data files ({_listed(files) or 'none'}). "
            "Name one file in dataset.path, or a folder of train, dev and test files"
        )
    if others := [path for path in files if path not in splits]:
        log.warning("%s: not read, since they are not named train, dev or test: %s", folder, _listed(others))
    return splits


def _listed(files: list[Path]) -> str:
    return ", ".join(path.name for path in files[:6]) + (", ..." if len(files) > 6 else "")
