"""A model with all it needs to reply, and the folder that holds it. docs/python.md describes the format."""

import functools
import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from dfgen import catalog
from dfgen.data.prepared import PreparedData
from dfgen.data.sentences import Sentences
from dfgen.data.tokenizer import Tokenizer
from dfgen.data.vocabulary import SPECIALS, Vocabulary
from dfgen.errors import InputError
from dfgen.files import read_json, replacing, write_json
from dfgen.models.seq2seq import Seq2Seq, Shape
from dfgen.states.labeler import Labeler

FORMAT = 1
WEIGHTS = "weights.safetensors"
HISTORY = "history.jsonl"


@dataclass
class Responder:
    model: Seq2Seq
    post_words: Vocabulary
    reply_words: Vocabulary
    labeler: Labeler | None  # None for a model without a state
    evidence: np.ndarray | None  # (V, K); see states/evidence.py
    settings: dict[str, Any]  # all that the training was told

    @property
    def device(self) -> torch.device:
        return next(self.model.parameters()).device

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.settings["data"]["tokenizer"])

    @functools.cached_property
    def word_levels(self) -> np.ndarray:
        """The state of each word as a reply of its own, from the first word after the specials."""
        assert self.labeler
        ids = np.arange(len(SPECIALS), len(self.reply_words))
        return self.labeler.label(Sentences(ids, np.arange(len(ids) + 1)), self.reply_words.words)

    @functools.cached_property
    def as_reply_words(self) -> Tensor:
        """The reply vocabulary's id for each word of the post vocabulary."""
        return torch.from_numpy(self.reply_words.translation(self.post_words)).long().to(self.device)

    @functools.cached_property
    def rarities(self) -> Tensor:
        """In nats, how much rarer each reply word is than a tenth of the commonest: 0 for function words."""
        counts = torch.tensor(self.reply_words.counts, device=self.device)
        return torch.where(counts > 0, (counts.max() / 10 / counts).log().clamp(min=0), 0)

    def posts_of(self, data: PreparedData, rows: np.ndarray) -> Sentences:
        """Posts of any prepared corpus, as this model reads them."""
        posts = data.posts.take(rows, self.settings["data"]["max_words"])
        return posts.translate(self.post_words.translation(data.post_words))

    def save_all_but_weights(self, folder: Path) -> None:
        vocabularies = {"posts": self.post_words.to_json(), "replies": self.reply_words.to_json()}
        write_json(folder / "vocabulary.json", vocabularies, indent=None)
        if self.labeler:
            write_json(folder / "labeler.json", self.labeler.statistics, indent=None)
        if self.evidence is not None:
            write_tensors(folder / "evidence.safetensors", {"evidence": torch.from_numpy(self.evidence)})
        write_json(folder / "config.json", {"format": FORMAT, "shape": asdict(self.model.shape), **self.settings})

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / "config.json").is_file():
            raise InputError(f"{folder} is not a model folder: it has no config.json. `dfgen task=store` lists models")
        try:
            return cls._load(folder)
        except (AttributeError, KeyError, TypeError, RuntimeError) as error:
            cause = " ".join(repr(error).split())[:200]
            raise InputError(f"{folder}: its files are damaged, or not from one dfgen model ({cause})") from None

    @classmethod
    def _load(cls, folder: Path) -> Self:
        settings = read_json(folder / "config.json")
        if (version := settings.pop("format")) != FORMAT:
            raise InputError(f"{folder} has format {version}, and this dfgen reads up to {FORMAT}. Upgrade dfgen")
        shape = Shape(**settings.pop("shape"))
        with torch.random.fork_rng(devices=[]):
            model = catalog.build("model", settings["model"], shape)
        model.load_state_dict(read_tensors(folder / WEIGHTS))
        vocabularies = read_json(folder / "vocabulary.json")
        posts, replies = (Vocabulary(**vocabularies[side]) for side in ("posts", "replies"))
        if (len(posts), len(replies)) != (shape.post_words, shape.reply_words):
            raise InputError(f"{folder / 'vocabulary.json'}: not the vocabulary of these weights")
        labeler = evidence = None
        if settings["labeler"]:
            labeler = catalog.build("labeler", settings["labeler"])
            labeler.statistics = read_json(folder / "labeler.json")
            if labeler.steered_by == "evidence":
                evidence = read_tensors(folder / "evidence.safetensors")["evidence"].numpy()
        return cls(model.eval(), posts, replies, labeler, evidence, settings)


def write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    with replacing(path) as draft:
        draft.write_bytes(save({name: tensor.cpu() for name, tensor in tensors.items()}))


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file") from None
    except SafetensorError as error:
        raise InputError(f"{path}: cut short or damaged, or a Git LFS pointer ({error})") from None


def read_history(folder: Path) -> list[dict[str, float]]:
    """A row for each check on dev."""
    path = folder / HISTORY
    return [json.loads(line) for line in path.read_bytes().splitlines()] if path.exists() else []
