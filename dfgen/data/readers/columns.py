"""A table's header, and the columns in it by what they hold."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from dfgen.data.readers.lines import error_at
from dfgen.data.readers.tables import Rows
from dfgen.errors import InputError
from dfgen.progress import log

USUAL_NAMES = {  # for each role, the best first
    "post": "post instruction input question prompt query source src context message q 问题 问 帖子 上文 输入",
    "reply": "reply output answer response completion target tgt comment a 回复 回答 答案 答 评论 下文 输出",
    "label": "reply_emotion response_emotion reply_label emotion label class category sentiment emotion_id label_id "
    "情绪 情感 标签 类别",
    "conversation": "conversation_id dialogue_id dialog_id conv_id chat_id session_id thread_id "
    "conversation dialogue dialog session thread 对话 会话",
    "speaker": "speaker speaker_id role author sender user from 说话人 角色",
    "text": "text utterance sentence content message value 文本 句子 内容",
    "turn": "turn turn_id turn_index utterance_id utterance_idx",
    "messages": "messages conversations turns utterances dialog dialogue conversation",
}

_HEADER_WITHIN = 20  # rows

Named = Mapping[str, str]  # the column that the user names for a role
Columns = dict[str, int]  # each role's position


@dataclass
class Table:
    path: Path
    header: list[str]
    columns: Columns
    body: Rows

    def rows(self) -> Rows:
        """The rows under the header, each as wide as it is."""
        header, width = self.header, len(self.header)
        ragged = self.path.suffix.lower() in {".xlsx", ".xlsm"}  # a sheet's cells cannot shift
        needed = 1 + max(self.columns.values())
        for number, cells in self.body:
            if len(cells) != width:
                if not ragged and (len(cells) < needed or any(map(str.strip, cells[width:]))):
                    found = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
                    raise error_at(self.path, number, f"{found}, but the table has {width} columns")
                cells = (cells + [""] * width)[:width]
            if cells != header:  # files that were joined repeat it
                yield number, cells

    @property
    def has_emotion_column(self) -> bool:
        return "label" in self.columns and "emotion" in _plain(self.header[self.columns["label"]])


def find_columns(header: list[str], named: Named) -> Columns:
    """The named columns, and the others by their usual names. Case, spaces, ``_`` and ``-`` do not count."""
    names = list(map(_plain, header))
    columns = {role: names.index(_plain(name)) for role, name in named.items() if _plain(name) in names}
    taken = set(columns.values())
    for role, usual in USUAL_NAMES.items():
        places = (names.index(name) for name in map(_plain, usual.split()) if name in names)
        if role not in named and (place := next((p for p in places if p not in taken), None)) is not None:
            columns[role] = place
    return columns


def find_table(
    path: Path, sheets: dict[str, Rows], named: Named, suffice: Callable[[Columns], bool], wanted: str
) -> Table:
    """The first table whose header has the named columns and those that ``suffice``. Titles above it are skipped."""
    seen: list[list[str]] = []
    for sheet, rows in sheets.items():
        top = list(islice(rows, _HEADER_WITHIN))
        for index, (number, cells) in enumerate(top):
            columns = find_columns(cells, named)
            if suffice(columns) and named.keys() <= columns.keys():
                _check_unique(path, number, cells, columns)
                if index:
                    log.info("%s: skipped %d rows of titles above the header", path, index)
                if len(sheets) > 1:
                    log.info("%s: reading only %r, of %s", path, sheet, ", ".join(map(repr, sheets)))
                return Table(path, cells, columns, chain(top[index + 1 :], rows))
        seen += [cells for _, cells in top]
    if not seen:
        raise InputError(f"{path}: the file holds no rows")
    header = max(seen, key=lambda cells: (len(find_columns(cells, named)), len(cells) > 1))
    listed = ", ".join(repr(cell[:30]) for cell in header[:12])
    for role, name in named.items():
        if role not in find_columns(header, named):
            raise InputError(f"{path}: no column {name!r} (dataset.{role}) among {listed}")
    raise InputError(f"{path}: among the columns {listed} there is no {wanted}")


def _check_unique(path: Path, number: int, header: list[str], columns: Columns) -> None:
    names = list(map(_plain, header))
    for place in columns.values():
        if names.count(names[place]) > 1:
            raise error_at(path, number, f"more than one column is called {header[place].strip()!r}")


def _plain(name: str) -> str:
    return re.sub(r"[\s_\-\ufeff\u200b]", "", name).casefold()
