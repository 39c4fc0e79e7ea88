"""Classes that a trained classifier gives."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import numpy as np

from dfgen.data.prepared import PreparedData
from dfgen.data.sentences import BLOCK
from dfgen.data.vocabulary import Vocabulary
from dfgen.errors import InputError
from dfgen.states.labeler import Labeler

if TYPE_CHECKING:
    from dfgen.classifier import Classifier


class Classified(Labeler):
    """Replying needs only the classes, so whoever labels a corpus opens ``path`` and sets ``classifier``."""

    kinds = ("discrete",)
    has_rule = False  # a classifier that labelled the corpus may not also score the replies

    def __init__(self, path: str | None = None) -> None:
        super().__init__()
        self.classifier: Classifier | None = None

    def study(self, data: PreparedData, vocabulary: Vocabulary, kind: str) -> None:
        self.statistics["classes"] = self._classifier.classes
        self.statistics["classifier"] = self._classifier.fingerprint

    def score_corpus(self, data: PreparedData) -> np.ndarray:
        replies = (reply for _, reply in data.texts(np.arange(len(data.replies))))
        blocks = iter(lambda: list(itertools.islice(replies, BLOCK)), [])
        return np.concatenate([self._classifier.probabilities(block).argmax(1) for block in blocks])

    @property
    def _classifier(self) -> Classifier:
        if self.classifier is None:
            raise InputError("labeler=classifier needs labeler.path: a classifier's folder, or labelled sentences")
        return self.classifier
