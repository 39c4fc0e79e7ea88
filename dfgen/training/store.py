"""Prepared data, trained models and results, each kept under a fingerprint of all that determines it."""

import os
import shutil
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from dfgen.files import fingerprint, read_json, remove_drafts, write_json
from dfgen.progress import log

VERSION = 1  # raise it when the same settings come to mean different contents
SCRATCH = "scratch"  # a folder inside an unfinished entry; it goes once the entry is finished


def is_leader() -> bool:
    """False in the extra processes that torchrun or SLURM starts. They help to train, and write nothing."""
    return int(os.environ.get("RANK", os.environ.get("SLURM_PROCID", "0"))) == 0


@dataclass(frozen=True)
class Entry:
    folder: Path
    about: str
    status: str  # finished, unfinished or running
    size: int  # bytes
    last_used: float


@dataclass(frozen=True)
class Store:
    root: Path

    def folder(self, kind: str, key: dict[str, Any]) -> Path:
        """Where the entry is, or will be once it is finished."""
        return self.root / kind / fingerprint([VERSION, key])

    def obtain(
        self, kind: str, key: dict[str, Any], build: Callable[[Path], object], about: str, *, together: bool = False
    ) -> Path:
        """The entry's folder, made by ``build`` unless the store has it.

        ``build`` fills a draft folder, which takes the entry's name in one rename. After an interruption it gets the
        same draft again, and may resume. Of two jobs that want an entry, one builds and the other waits, unless they
        are ranks that build it ``together``.
        """
        folder = self.folder(kind, key)
        draft = folder.with_suffix(".unfinished")
        if folder.is_dir():
            log.info("Reusing %s from %s", about, folder)
        elif together and not is_leader():
            build(draft)
            while not folder.is_dir():
                time.sleep(0.2)
        else:
            with _acquire(folder, about):
                if folder.is_dir():
                    log.info("Reusing %s from %s", about, folder)
                else:
                    remove_drafts(draft)
                    write_json(draft / "entry.json", {"about": about, "key": key})
                    build(draft)
                    draft.rename(folder)
                    shutil.rmtree(folder / SCRATCH, ignore_errors=True)
        if os.access(folder, os.W_OK):
            folder.touch()
        return folder

    def entries(self) -> Iterator[Entry]:
        for record in sorted(self.root.glob("*/*/entry.json")):
            folder = record.parent
            size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            yield Entry(folder, read_json(record)["about"], _status(folder), size, folder.stat().st_mtime)


def _lock(folder: Path) -> FileLock:
    return FileLock(folder.parent / ".locks" / folder.stem)


def _acquire(folder: Path, about: str) -> Any:
    lock = _lock(folder)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        log.info("Waiting for another job that is making %s", about)
        return lock.acquire()


def _status(folder: Path) -> str:
    if not folder.suffix:
        return "finished"
    try:
        with _lock(folder).acquire(blocking=False):
            return "unfinished"
    except Timeout:
        return "running"
