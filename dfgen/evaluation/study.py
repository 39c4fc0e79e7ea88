"""A human evaluation's key: the items that raters see, and the systems behind them."""

import random
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import NamedTuple, Self

from dfgen.errors import InputError
from dfgen.evaluation.entrants import Entrant
from dfgen.files import fingerprint, read_json, write_json

VERSION = 1
ID_PREFIX = "item-"  # so that no spreadsheet takes an id for a number or a date
SCALES = {"content": (2, 1, 0), "emotion": (1, 0)}


class Item(NamedTuple):
    post: str
    target: str | None  # the class that the reply should express
    reply: str


@dataclass(frozen=True)
class System:
    name: str
    forced: str | None  # the class that was requested for every post
    items: list[str]  # an id for each post. Systems that say the same share an item, which is rated once


@dataclass(frozen=True)
class Study:
    items: dict[str, Item]  # by id
    systems: list[System]

    @property
    def measures(self) -> list[str]:
        return list(SCALES) if any(item.target is not None for item in self.items.values()) else ["content"]

    @classmethod
    def draw(cls, entrants: list[Entrant], posts: int, seed: int) -> Self:
        """Sample ``posts`` different posts, or take all if there are fewer. Every system answers the same ones."""
        places: dict[str, int] = {}
        for place, row in enumerate(entrants[0].replies):
            places.setdefault(row["post"], place)
        sample = random.Random(seed).sample(list(places.items()), min(posts, len(places)))
        answers = [
            [Item(post, entrant.classes[place], entrant.replies[place]["reply"]) for post, place in sample]
            for entrant in entrants
        ]
        items = list(dict.fromkeys(item for own in answers for item in own))
        numbers = random.Random(fingerprint(items)).sample(range(16**8), len(items))  # another study has other ids
        ids = {item: f"{ID_PREFIX}{number:08x}" for item, number in zip(items, numbers, strict=True)}
        systems = [
            System(entrant.name, entrant.forced, [ids[item] for item in own])
            for entrant, own in zip(entrants, answers, strict=True)
        ]
        return cls({name: item for item, name in ids.items()}, systems)

    def save(self, path: Path) -> None:
        items = {name: item._asdict() for name, item in self.items.items()}
        write_json(path, {"version": VERSION, "systems": [asdict(system) for system in self.systems], "items": items})

    @classmethod
    def load(cls, path: Path) -> Self:
        key = read_json(path)
        try:
            if key["version"] != VERSION:
                raise InputError(f"{path}: a key of format {key['version']}, but this dfgen reads format {VERSION}")
            items = {name: Item(**item) for name, item in key["items"].items()}
            systems = [System(**system) for system in key["systems"]]
            if systems and all(name in items for system in systems for name in system.items):
                return cls(items, systems)
        except (KeyError, TypeError, AttributeError):
            pass
        raise InputError(f"{path}: not the key of a human evaluation, or damaged")
