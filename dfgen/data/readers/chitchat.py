"""The Chit-Chat Challenge corpus, by BYU's Perception, Control & Cognition lab (MIT licence)."""

import re
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import pairwise
from pathlib import Path

from dfgen.data.pairs import MAX_CHARACTERS, Pair
from dfgen.data.readers.checks import Found, checked
from dfgen.files import read_json

_EMAIL_ADDRESS = re.compile(r"\w@[\w-]+\.\w")
_PHONE_NUMBER = re.compile(
    r"(?<![\d.])(?:\d{3}\)?[ .-]{0,3}\d{3}[ .-]{0,3}\d{4}|\d{3}-\d{4}|1\d{10})(?!\d)|\+\d[\d ()-]{8}"
)


class ChitChat:
    def __init__(self) -> None:
        self.path = Path(str(files("chitchat_dataset") / "dataset.json"))

    def files(self) -> list[Path]:
        return [self.path]

    def pairs(self, dropped: Counter[str]) -> Iterator[Pair]:
        return checked(self.path, self._found(dropped), dropped)

    def _found(self, dropped: Counter[str]) -> Iterator[Found]:
        for number, (name, conversation) in enumerate(read_json(self.path).items(), 1):
            for turn, next_turn in pairwise(conversation["messages"]):
                post, reply = turn[-1]["text"], next_turn[0]["text"]
                if max(len(post), len(reply)) > MAX_CHARACTERS:
                    dropped[f"over {MAX_CHARACTERS:,} characters"] += 1
                elif has_contact(post) or has_contact(reply):
                    dropped["e-mail address or phone number"] += 1
                else:
                    yield number, post, reply, "", name, None


def has_contact(text: str) -> bool:
    return bool(("@" in text and _EMAIL_ADDRESS.search(text)) or _PHONE_NUMBER.search(text))
