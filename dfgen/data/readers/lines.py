"""Text files as lines, and the words with which an error points into a file."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from dfgen.errors import InputError

_LFS_POINTER = b"version https://git-lfs"
_UNITS = {".xml": "sentence", ".json": "item", ".xlsx": "row", ".xlsm": "row", ".parquet": "row"}


def existing(path: str | Path | None, what: str) -> Path:
    """The path in ``dataset.path``, which should lead to ``what``."""
    if path is None or path == "":
        raise InputError(f"this dataset needs dataset.path=PATH: {what}")
    found = Path(str(path)).expanduser()
    if not found.exists():
        raise InputError(f"{found}: no such file or folder")
    return found


def suffix(path: Path) -> str:
    """The suffix that tells the format: ``.jsonl`` for ``Train.JSONL.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def error_at(path: Path, number: int, cause: str) -> InputError:
    return InputError(f"{path}, {_UNITS.get(suffix(path), 'line')} {number}: {cause}")


def check_content(path: Path) -> None:
    """Refuse a file that cannot be opened, is empty, or only stands in for the real one."""
    try:
        with path.open("rb") as file:
            start = file.read(len(_LFS_POINTER))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if not start:
        raise InputError(f"{path}: the file is empty")
    if start == _LFS_POINTER:
        raise InputError(f"{path}: a Git LFS pointer, not the data. Run `git lfs pull` in its repository")


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """The lines of a plain or gzipped file, with their ends. Only LF, CRLF and CR end a line."""
    check_content(path)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding) as file:
            first = file.readline().removeprefix("\ufeff")
            if "\0" in first:  # UTF-16 and binary files can pass for UTF-8
                raise UnicodeError
            yield first
            yield from file
    except UnicodeError:
        raise InputError(
            f"{path}: not {encoding} text. Save it as UTF-8, or name its encoding: "
            "dataset.encoding=gbk, dataset.encoding=utf-16, ..."
        ) from None
    except LookupError:
        raise InputError(f"dataset.encoding={encoding}: no such encoding. Try utf-8, gbk or utf-16") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged or cut short ({error})") from None
