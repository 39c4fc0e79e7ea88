"""What determines a classifier, besides its sentences. conf/classifier/default.yaml explains each key."""

from dataclasses import asdict, dataclass, fields
from math import inf
from pathlib import Path
from typing import Any, Self

from dfgen.errors import InputError
from dfgen.files import file_fingerprint


@dataclass(frozen=True)
class Settings:
    encoder: str | None
    embedding_size: int
    hidden_size: int
    dropout: float
    learning_rate: float | None
    epochs: int
    min_steps: int
    max_steps: int
    batch_tokens: int
    max_length: int
    seed: int

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        return cls(**{field.name: config[field.name] for field in fields(cls)})

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.type is int:
                value, least = getattr(self, field.name), 0 if field.name in ("seed", "min_steps") else 1
                self._require(field.name, type(value) is int and value >= least, f"a whole number, {least} or more")
        dropout, rate = self.dropout, self.learning_rate
        self._require("dropout", isinstance(dropout, int | float) and 0 <= dropout < 1, "at least 0 and below 1")
        self._require("learning_rate", rate is None or (isinstance(rate, int | float) and 0 < rate < inf), "above 0")
        self._require("encoder", isinstance(self.encoder, str | None), "a model's name or folder")

    def _require(self, name: str, holds: bool, expected: str) -> None:
        if not holds:
            raise InputError(f"classifier.{name}={getattr(self, name)} must be {expected}")

    def key(self) -> dict[str, Any]:
        """For the store. An encoder in a folder counts by its content, not by its place."""
        key = asdict(self)
        if self.encoder and (folder := Path(self.encoder).expanduser()).is_dir():
            key["encoder"] = {file.name: file_fingerprint(file) for file in folder.iterdir() if file.is_file()}
        return key
