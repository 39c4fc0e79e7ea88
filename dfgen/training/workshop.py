"""From settings to a trained model, by way of the store."""

import copy
import functools
import gc
import shutil
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from dfgen import catalog
from dfgen.data.batches import Examples, TrainingBatches
from dfgen.data.vocabulary import Vocabulary
from dfgen.errors import InputError
from dfgen.files import file_fingerprint, fingerprint
from dfgen.hardware import hand_back_memory
from dfgen.models.seq2seq import Seq2Seq, Shape, WordTable
from dfgen.progress import log
from dfgen.responder import HISTORY, WEIGHTS, Responder, read_tensors, write_tensors
from dfgen.training.material import Labels, Material, labelled
from dfgen.training.plan import Plan
from dfgen.training.store import is_leader

PLAIN = "seq2seq_att"


@dataclass
class Workshop:
    """Trains the model of ``settings``. One that needs more than ``fit`` has a method ``stages(workshop, folder)``."""

    material: Material
    settings: dict[str, Any]
    watch: Callable[[Path], AbstractContextManager] = nullcontext  # entered with the history file while training

    @functools.cached_property
    def labels(self) -> Labels | None:
        kind = catalog.target("model", self.settings["model"]["name"]).state
        return self.material.labels(self.settings["labeler"], kind) if kind else None

    @property
    def key(self) -> dict[str, Any]:
        """All that determines the weights."""
        key = {name: self.settings[name] for name in ("size", "loss", "optimizer", "trainer", "seed", "reverse")}
        key["model"] = {
            name: file_fingerprint(Path(value)) if name.endswith("path") and value else value
            for name, value in self.settings["model"].items()
        }
        return key | {"data": self.material.data.folder.name, "labels": self.labels and self.labels.fingerprint}

    @property
    def is_trained(self) -> bool:
        return self.material.store.folder("models", self.key).is_dir()

    def obtain(self) -> Path:
        """The model's folder. It is trained, or its training finished, unless the store has it."""
        return self.material.store.obtain("models", self.key, self._build, self.about, together=True)

    @property
    def about(self) -> str:
        settings = self.settings
        labeler = f" with {settings['labeler']['name']} labels" if self.labels else ""
        direction = " in reverse" if settings["reverse"] else ""
        return f"{settings['model']['name']}{labeler}{direction} on {self.material.name}, seed {settings['seed']}"

    def plain(self, **changes: Any) -> "Workshop":
        """The workshop of Seq2Seq-att on the same data and budget."""
        model = {name: self.settings["model"][name] for name in catalog.preset("model", PLAIN)}
        return Workshop(self.material, self.settings | {"model": {"name": PLAIN} | model, "labeler": None} | changes)

    def examples(self, split: str) -> Examples:
        material, data = self.material, self.material.data
        states = self.labels.states if self.labels else np.zeros(len(data.replies), np.float32)
        rows = labelled(data.rows(split), states)
        if not len(rows):
            raise InputError(f"No pair of the {split} set has a label that the training set has")
        post_ids = material.post_words.translation(data.post_words)
        reply_ids = material.reply_words.translation(data.reply_words)
        max_words = self.settings["data"]["max_words"]
        return Examples(data, rows, states[rows], post_ids, reply_ids, max_words, self.settings["reverse"])

    @property
    def vocabularies(self) -> tuple[Vocabulary, Vocabulary]:
        """Of what the model reads, and of what it writes."""
        posts, replies = self.material.post_words, self.material.reply_words
        return (replies, posts) if self.settings["reverse"] else (posts, replies)

    def responder(self, model: Seq2Seq | None = None) -> Responder:
        """``model``, or an untrained one, with this workshop's vocabularies and labeler."""
        posts, replies = self.vocabularies
        labeler, evidence = (self.labels.labeler, self.labels.evidence) if self.labels else (None, None)
        if model is None:
            size, classes = self.settings["size"], len(labeler.classes) if labeler else 0
            shape = Shape(len(posts), len(replies), classes, size["embedding"], size["hidden"], size["usage"])
            torch.manual_seed(self.settings["seed"])
            model = catalog.build("model", self.settings["model"], shape)
            model.initialise(torch.from_numpy(self.examples("train").word_counts(len(replies))))
        settings = self.settings | {"labeler": self.settings["labeler"] if labeler else None}
        return Responder(model, posts, replies, labeler, evidence, settings | {"system": self.system})

    @property
    def system(self) -> str:
        """The same for models that differ in their seed alone."""
        return fingerprint(self.key | {"seed": None})

    def _build(self, folder: Path) -> None:
        responder = self.responder()
        if is_leader():
            responder.save_all_but_weights(folder)  # so the best weights so far can be used at any time
        if stages := getattr(responder.model, "stages", None):
            stages(self, folder)
        else:
            self.fit(responder.model, folder)
        del responder
        gc.collect()  # the trainer's cycles hold the weights and Adam's moments
        hand_back_memory()

    def fit(self, model: Seq2Seq, folder: Path, adjust: Callable[[Plan], Plan] = copy.copy) -> None:
        """Train ``model`` into ``folder``. A stage can ``adjust`` the plan that the settings give."""
        from dfgen.training.fitting import fit  # Lightning is slow to import, and a stored model does not need it
        from dfgen.training.module import ReplyModule

        settings = self.settings
        size, seed = settings["size"]["batch_size"], settings["seed"]
        batches = TrainingBatches(self.examples("train"), self.vocabularies, size, seed, **settings["loss"])
        for table in model.modules():
            if isinstance(table, nn.Embedding):
                by_rows = batches.negatives is not None or not isinstance(table, WordTable)
                table.sparse = settings["optimizer"]["lazy"] and by_rows
        plan = adjust(Plan.of(settings["trainer"], settings["optimizer"], batches.per_epoch))
        log.info("Training %s: %s steps, %.1f epochs", self.about, f"{plan.steps:,}", plan.steps / batches.per_epoch)
        with self.watch(folder / HISTORY):
            fit(ReplyModule(model, batches, self.examples("dev"), plan), settings["trainer"], folder)

    def weights(self) -> dict[str, torch.Tensor]:
        """The trained model's weights, for another model to start from."""
        return read_tensors(self.obtain() / WEIGHTS)

    def adopt(self, model: Seq2Seq, folder: Path, history_of: "Workshop") -> None:
        """Finish a model that was put together from trained ones."""
        write_tensors(folder / WEIGHTS, model.state_dict())
        shutil.copyfile(history_of.obtain() / HISTORY, folder / HISTORY)
