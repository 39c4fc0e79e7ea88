"""Which layout a file has, and the pairs in it."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Literal, NamedTuple

from dfgen.data.pairs import SplitName
from dfgen.data.readers.cells import Nested
from dfgen.data.readers.checks import Found
from dfgen.data.readers.columns import Columns, Named, Table, find_columns, find_table
from dfgen.data.readers.dialogues import Message, dialogue_pairs, json_messages, paragraph_pairs
from dfgen.data.readers.documents import JSON_SUFFIXES, Items, read_items
from dfgen.data.readers.ec import ec_pairs, is_ec
from dfgen.data.readers.labels import is_number
from dfgen.data.readers.lines import error_at, read_lines, suffix
from dfgen.data.readers.tables import read_rows, read_sheets, record_rows
from dfgen.errors import InputError
from dfgen.progress import log

_WANTED = "post and reply. Name them (dataset.post=NAME dataset.reply=NAME), or add a header"
_TABLE_SUFFIXES = {".csv", ".xlsx", ".xlsm", ".parquet"}


class Part(NamedTuple):
    """A file, or one split of a file that holds several."""

    found: Iterator[Found]
    ids: Literal["ec", "emotion", ""] = ""  # NLPCC's emotion ids, or an emotion column that may hold them


def read_parts(path: Path, encoding: str, named: Named, split: SplitName | None, dropped: Counter[str]) -> list[Part]:
    kind = suffix(path)
    if kind == ".xml":
        raise InputError(f"{path}: XML holds no pairs. NLPCC's labelled sentences are for task=classifier")
    if kind in JSON_SUFFIXES:
        return [_json_part(path, items, named, own or split, dropped) for own, items in read_items(path, encoding)]
    sheets = read_sheets(path, encoding)
    if kind not in _TABLE_SUFFIXES and not named and (part := _headless_part(path, encoding, split, dropped)):
        return [part]
    return [_table_part(find_table(path, sheets, named, _hold_pairs, _WANTED), named, split, dropped)]


def _hold_pairs(columns: Columns) -> bool:
    roles = columns.keys()
    return {"post", "reply"} <= roles or "messages" in roles or _hold_utterances(columns)


def _hold_utterances(columns: Columns) -> bool:
    return "text" in columns and ("conversation" in columns or "speaker" in columns)


def _headless_part(path: Path, encoding: str, split: SplitName | None, dropped: Counter[str]) -> Part | None:
    """A text file in which no row is a header: ``post TAB reply``, or a turn a line."""
    lines = [line for line in islice(read_lines(path, encoding), 100) if line.strip()]
    tabbed = sum("\t" in line.strip() for line in lines) > len(lines) / 2
    for line in lines[:20]:
        cells = re.split("[\t,;|]", line.replace('"', ""))
        if len(cells) > 1 and _hold_pairs(find_columns(cells, {})):
            return None
    if not tabbed:
        return None if suffix(path) == ".tsv" else Part(paragraph_pairs(path, encoding, split, dropped))
    rows = read_rows(path, encoding)
    number, cells = first = next(rows)
    if len(cells) < 2 or any(map(str.strip, cells[2:])) or find_columns(cells, {}):
        return None
    log.info("%s: no header, so line %d (%r) is the first post and reply", path, number, "\t".join(cells)[:40])
    table = Table(path, ["post", "reply"], {"post": 0, "reply": 1}, chain([first], rows))
    return Part(_row_pairs(table, split))


def _json_part(path: Path, items: Items, named: Named, split: SplitName | None, dropped: Counter[str]) -> Part:
    _, first = next(iter(items), (0, []))
    if isinstance(first, dict):
        table = find_table(path, {"": record_rows(path, items)}, named, _hold_pairs, _WANTED)
        return _table_part(table, named, split, dropped)
    if is_ec(first):
        return Part(ec_pairs(path, items, split), "ec")
    dialogues = (json_messages(path, number, turns, named) for number, turns in items)
    return Part(chain.from_iterable(dialogue_pairs(turns, n, split, dropped) for n, turns in enumerate(dialogues, 1)))


def _table_part(table: Table, named: Named, split: SplitName | None, dropped: Counter[str]) -> Part:
    if {"post", "reply"} <= table.columns.keys() and "text" not in named:
        found = _row_pairs(table, split)
        if sum(map(bool, table.header)) > 2 + len({"label", "conversation"} & table.columns.keys()):
            post, reply = (table.header[table.columns[role]] for role in ("post", "reply"))
            log.info("%s: reading posts from %r and replies from %r", table.path, post, reply)
    elif _hold_utterances(table.columns):
        found = _utterance_pairs(table, split, dropped)
    else:
        found = _chat_pairs(table, named, split, dropped)
    return Part(found, "emotion" if table.has_emotion_column else "")


def _row_pairs(table: Table, split: SplitName | None) -> Iterator[Found]:
    """A pair a row."""
    post, reply = table.columns["post"], table.columns["reply"]
    label, conversation = table.columns.get("label"), table.columns.get("conversation")
    for number, cells in table.rows():
        if isinstance(cells[post], Nested) or isinstance(cells[reply], Nested):
            raise error_at(table.path, number, "the post or the reply is an array or an object, not text")
        yield (
            number,
            cells[post],
            cells[reply],
            "" if label is None else cells[label],
            None if conversation is None else cells[conversation].strip() or None,
            split,
        )


def _utterance_pairs(table: Table, split: SplitName | None, dropped: Counter[str]) -> Iterator[Found]:
    """An utterance a row. Dialogues may be interleaved, and a dialogue's name may stand in its first row only."""
    dialogues: defaultdict[str, list[tuple[str, Message]]] = defaultdict(list)
    name = ""
    for number, cells in table.rows():
        row = {role: cells[place].strip() for role, place in table.columns.items()}
        name = row.get("conversation") or name
        message = Message(number, row["text"], row.get("speaker", "").casefold(), row.get("label", ""))
        dialogues[name].append((row.get("turn", ""), message))
    for name, turns in dialogues.items():
        if all(is_number(turn) for turn, _ in turns):
            turns.sort(key=lambda turn: float(turn[0]))
        for found in dialogue_pairs([message for _, message in turns], name, split, dropped):
            yield found if name else (*found[:4], None, split)


def _chat_pairs(table: Table, named: Named, split: SplitName | None, dropped: Counter[str]) -> Iterator[Found]:
    """A dialogue a row, as a JSON array in one cell."""
    messages, label = table.columns["messages"], table.columns.get("label")
    for count, (number, cells) in enumerate(table.rows(), 1):
        try:
            turns = json.loads(cells[messages] or "[]")
        except (ValueError, RecursionError):
            cause = f"{table.header[messages]!r} is not a JSON array of turns, and there is no {_WANTED}"
            raise error_at(table.path, number, cause) from None
        dialogue = json_messages(table.path, number, turns, named, "" if label is None else cells[label])
        yield from dialogue_pairs(dialogue, count, split, dropped)
