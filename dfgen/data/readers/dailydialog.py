"""DailyDialog (Li et al. 2017): English dialogues, with each turn's emotion labelled by people."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dfgen.data.pairs import Pair, SplitName
from dfgen.data.readers.checks import Found, checked
from dfgen.data.readers.dialogues import Message, dialogue_pairs
from dfgen.data.readers.folders import split_of
from dfgen.data.readers.lines import error_at, existing, read_lines
from dfgen.errors import InputError

_EMOTIONS = dict(zip("0123456", ("none", "anger", "disgust", "fear", "happiness", "sadness", "surprise"), strict=True))
_WANTED = "a folder with DailyDialog's dialogues_text.txt and dialogues_emotion.txt"


class DailyDialog:
    def __init__(self, path: str | Path | None = None, encoding: str = "utf-8") -> None:
        path = existing(path, _WANTED)
        self.encoding = encoding
        self.texts = dialogue_files(path)
        if not self.texts:
            raise InputError(f"{path}: not {_WANTED}")
        for texts in self.texts:
            existing(_emotion_file(texts), _WANTED)

    def files(self) -> list[Path]:
        return [path for texts in self.texts for path in (texts, _emotion_file(texts))]

    def pairs(self, dropped: Counter[str]) -> Iterator[Pair]:
        for texts in self.texts:
            split = split_of(texts) if len(self.texts) > 1 else None
            yield from checked(texts, self._found(texts, split, dropped), dropped)

    def _found(self, texts: Path, split: SplitName | None, dropped: Counter[str]) -> Iterator[Found]:
        emotions = _emotion_file(texts)
        dialogues, labels = self._lines(texts), self._lines(emotions)
        if len(dialogues) != len(labels):
            raise InputError(f"{texts} has {len(dialogues):,} lines, but {emotions.name} has {len(labels):,}")
        for count, ((number, dialogue), (label_number, line)) in enumerate(zip(dialogues, labels, strict=True), 1):
            turns, ids = dialogue.removesuffix("__eou__").split("__eou__"), line.split()
            if unknown := set(ids) - _EMOTIONS.keys():
                raise error_at(emotions, label_number, f"{min(unknown)[:30]!r} is not an emotion id from 0 to 6")
            if len(turns) != len(ids):
                dropped["lines with unequal numbers of turns and labels"] += 1
                continue
            messages = [Message(number, turn, label=_EMOTIONS[id_]) for turn, id_ in zip(turns, ids, strict=True)]
            yield from dialogue_pairs(messages, count, split, dropped)

    def _lines(self, path: Path) -> list[tuple[int, str]]:
        lines = enumerate(map(str.strip, read_lines(path, self.encoding)), 1)
        return [(number, line) for number, line in lines if line]


def dialogue_files(path: Path) -> list[Path]:
    """The release's three splits where they are unpacked, or else the file of all its dialogues."""
    if not path.is_dir():
        return [path] if path.name == "dialogues_text.txt" else []
    splits = [
        texts
        for split in ("train", "validation", "test")
        for texts in (path / f"dialogues_{split}.txt", path / split / f"dialogues_{split}.txt")
        if texts.exists() and _emotion_file(texts).exists()
    ]
    whole = list(path.glob("dialogues_text.txt"))
    return splits if len(splits) == 3 else whole or splits


def _emotion_file(texts: Path) -> Path:
    return texts.with_name(texts.name.replace("dialogues", "dialogues_emotion").replace("_text", ""))
