"""Dialogues, which become a pair for each two turns in a row."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from dfgen.data.pairs import SplitName
from dfgen.data.readers.cells import cell_text
from dfgen.data.readers.checks import Found
from dfgen.data.readers.columns import Named, find_columns
from dfgen.data.readers.lines import error_at, read_lines
from dfgen.errors import InputError

_ASSISTANTS = {"assistant", "gpt", "model", "bot"}
_NOT_SPEAKERS = {"system", "developer", "tool", "function"}


class Message(NamedTuple):
    number: int  # of its line
    text: str
    speaker: str = ""  # unknown
    label: str = ""


def exchanges(messages: Iterable[Message], dropped: Counter[str]) -> Iterator[tuple[Message, Message]]:
    """Each turn's last message with the next turn's first. A turn is what one speaker says without a break."""
    for post, reply in pairwise(messages):
        if post.speaker and post.speaker == reply.speaker:
            dropped["lines followed by the same speaker"] += 1
        else:
            yield post, reply


def dialogue_pairs(
    messages: list[Message], name: object, split: SplitName | None, dropped: Counter[str]
) -> Iterator[Found]:
    """One dialogue's pairs. Where an assistant takes part, only its messages are replies."""
    conversation = f"{split} {name}" if split else str(name)
    spoken = [message for message in messages if message.speaker not in _NOT_SPEAKERS]
    if len(spoken) < len(messages):
        dropped["lines from the system or a tool"] += len(messages) - len(spoken)
    if len(spoken) == 1:
        dropped["lines alone in their dialogue"] += 1
    has_assistant = any(message.speaker in _ASSISTANTS for message in spoken)
    for post, reply in exchanges(spoken, dropped):
        if has_assistant and reply.speaker not in _ASSISTANTS:
            dropped["reply not by the assistant"] += 1
        else:
            yield reply.number, post.text, reply.text, reply.label, conversation, split


def json_messages(path: Path, number: int, turns: Any, named: Named, label: str = "") -> list[Message]:
    """A JSON array of texts, or of objects such as ``{"role": "user", "content": "Hello"}``."""
    if not isinstance(turns, list):
        raise error_at(path, number, "expected a dialogue: an array of texts or of messages")
    return [_json_message(path, number, turn, named, label) for turn in turns]


def _json_message(path: Path, number: int, turn: Any, named: Named, label: str) -> Message:
    if turn is None or isinstance(turn, str):
        return Message(number, turn or "", label=label)
    if not isinstance(turn, dict):
        raise error_at(path, number, f"{cell_text(turn)[:30]} stands where a turn's text should be")
    values = list(turn.values())
    fields = {role: values[place] for role, place in find_columns(list(turn), named).items()}
    if not {"text", "speaker"} & fields.keys() or ("text" not in fields and "tool_calls" not in turn):
        raise error_at(path, number, f"a message with no text or content among its keys ({', '.join(turn)})")
    text = fields.get("text")
    if isinstance(text, list):  # parts: text, images and so on
        text = " ".join(cell_text(part.get("text") if isinstance(part, dict) else part) for part in text)
    speaker = cell_text(fields.get("speaker")).strip().casefold()
    return Message(number, cell_text(text), speaker, cell_text(fields.get("label")) or label)


def paragraph_pairs(path: Path, encoding: str, split: SplitName | None, dropped: Counter[str]) -> Iterator[Found]:
    """A turn a line, and a blank line between dialogues."""
    count = 0
    messages: list[Message] = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if line.strip():
            messages.append(Message(number, line))
        elif messages:
            count += 1
            yield from dialogue_pairs(messages, count, split, dropped)
            messages = []
    if messages and not count:
        raise InputError(
            f"{path}: no header, no TAB between post and reply, and no blank line between dialogues. "
            "For posts and replies in two files, name their folder"
        )
    yield from dialogue_pairs(messages, count + 1, split, dropped)
