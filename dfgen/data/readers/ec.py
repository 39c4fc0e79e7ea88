"""The layouts of the Emotional Conversation corpus (NLPCC 2017) and of the ECM and EACM releases."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dfgen.data.pairs import SplitName
from dfgen.data.readers.cells import cell_text
from dfgen.data.readers.checks import Found
from dfgen.data.readers.documents import Items
from dfgen.data.readers.lines import error_at


def is_ec(item: Any) -> bool:
    return isinstance(item, list) and bool(item) and isinstance(item[0], list)


def ec_pairs(path: Path, items: Items, split: SplitName | None) -> Iterator[Found]:
    """An item is ``[post, reply]`` or ``[post, [reply, ...]]``. Each is ``[text, id, ...]``; the first id counts."""
    for number, item in items:
        match item:
            case [[post, *_], [str(reply), emotion, *_]]:
                yield number, cell_text(post), reply, cell_text(emotion), None, split
            case [[post, *_], [*replies]] if all(isinstance(reply, list) and len(reply) > 1 for reply in replies):
                conversation = f"{split} {number}" if split else str(number)
                for reply, emotion, *_ in replies:
                    yield number, cell_text(post), cell_text(reply), cell_text(emotion), conversation, split
            case _:
                raise error_at(path, number, "expected [[post, emotion id], [reply, emotion id]]")
