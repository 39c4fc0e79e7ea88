"""How to search. conf/decode/default.yaml explains each setting and holds its default."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Self

from dfgen import catalog
from dfgen.errors import InputError

_LIMITS = {"beam": (1, 200), "top_k": (1, 1000), "min_words": (1, 200), "max_words": (1, 200), "batch_size": (1, 4096)}


@dataclass(frozen=True)
class Decode:
    beam: int
    temperature: float
    top_k: int
    seed: int | None
    min_words: int
    max_words: int
    length_power: float
    allow_unk: bool
    no_loops: bool
    repeat_penalty: float
    brackets: bool
    band: float
    strength: float
    relevance: float
    echo: float
    batch_size: int
    fast: bool

    @classmethod
    def default(cls) -> Self:
        return cls(**catalog.preset("decode", "default"))

    def changed(self, **changes: Any) -> Self:
        """A copy with other settings. A change to None is no change."""
        known = [field.name for field in fields(self)]
        if unknown := sorted(changes.keys() - set(known)):
            raise InputError(f"There is no decode setting {unknown[0]}. Choose from: {', '.join(known)}")
        return replace(self, **{name: value for name, value in changes.items() if value is not None})

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            low, high = _LIMITS.get(field.name, (0, math.inf if field.name == "seed" else 100))
            if field.type is bool:
                valid, wanted = isinstance(value, bool), "true or false"
            elif field.type is float:
                valid, wanted = isinstance(value, int | float) and low <= value <= high, f"from {low} to {high}"
            else:
                valid = (isinstance(value, int) and low <= value <= high) or (value is None and field.name == "seed")
                wanted = f"a whole number from {low} to {high}"
            if not valid:
                raise InputError(f"decode.{field.name}={value} must be {wanted}")
        if self.min_words > self.max_words:
            raise InputError(f"decode.min_words={self.min_words} is above decode.max_words={self.max_words}")
