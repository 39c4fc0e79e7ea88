"""The user's own file or folder, in whichever layout it has."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from dfgen.data.pairs import Corpus, Pair, SplitName
from dfgen.data.readers.checks import checked
from dfgen.data.readers.dailydialog import DailyDialog, dialogue_files
from dfgen.data.readers.folders import split_files
from dfgen.data.readers.labels import EMOTIONS, Labels, class_names, emotions_if_they_fit
from dfgen.data.readers.layouts import read_parts
from dfgen.data.readers.lines import existing
from dfgen.data.readers.segments import with_characters_joined
from dfgen.data.readers.stc import Stc, aligned_files
from dfgen.errors import InputError


class File:
    """``post`` to ``text`` name columns, which are otherwise found by their usual names. ``classes`` names ids."""

    def __init__(
        self,
        path: str | Path | None = None,
        encoding: str = "utf-8",
        post: str | None = None,
        reply: str | None = None,
        label: str | None = None,
        conversation: str | None = None,
        speaker: str | None = None,
        text: str | None = None,
        classes: Sequence[str] | None = None,
    ) -> None:
        self.path = existing(path, "a file of pairs or dialogues, or a folder of train, dev and test files")
        self.encoding = str(encoding)
        roles = ("post", "reply", "label", "conversation", "speaker", "text")
        names = (post, reply, label, conversation, speaker, text)
        self.named = {role: str(name) for role, name in zip(roles, names, strict=True) if name is not None}
        self.classes = None if classes is None else class_names(classes)
        self.release: Corpus | None = None  # a layout that spreads each pair over two files
        self.splits: dict[Path, SplitName | None] = {}
        if dialogue_files(self.path):
            self.release = DailyDialog(self.path, self.encoding)
        elif aligned_files(self.path):
            self.release = Stc(self.path, self.encoding)
        else:
            self.splits = split_files(self.path) if self.path.is_dir() else {self.path: None}

    def files(self) -> list[Path]:
        return self.release.files() if self.release else list(self.splits)

    def pairs(self, dropped: Counter[str]) -> Iterator[Pair]:
        return self.release.pairs(dropped) if self.release else self._pairs(dropped)

    def _pairs(self, dropped: Counter[str]) -> Iterator[Pair]:
        labels = cache(lambda ids: Labels(lambda: self._classes(ids), limited="label" in self.named))
        for path, split in self.splits.items():
            empty, before = True, dropped.copy()
            for part in read_parts(path, self.encoding, self.named, split, dropped):
                pairs = with_characters_joined(checked(path, part.found, dropped, labels(part.ids)))
                if first := next(pairs, None):
                    empty = False
                    yield first
                    yield from pairs
            if empty:
                reasons = "".join(f"; {reason}: {count:,}" for reason, count in (dropped - before).items())
                raise InputError(f"{path}: the file holds no pairs{reasons}")

    def _classes(self, ids: str) -> Sequence[str]:
        """The names behind numeric labels. Telling them from an emotion column takes a pass of its own."""
        if self.classes is not None:
            return self.classes
        if ids != "emotion":
            return EMOTIONS if ids == "ec" else ()
        parts = (part for path in self.splits for part in read_parts(path, self.encoding, self.named, None, Counter()))
        return emotions_if_they_fit(found[2:4] for part in parts for found in part.found)
