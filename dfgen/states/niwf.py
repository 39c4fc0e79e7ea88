"""Normalized inverse word frequency, equations 12 to 14: a reply is as specific as its rarest word."""

import math

import numpy as np

from dfgen.data.prepared import PreparedData
from dfgen.data.sentences import Sentences
from dfgen.data.vocabulary import Vocabulary
from dfgen.states.labeler import Labeler, look_up


class NIWF(Labeler):
    """``unknown_words`` lets words outside the vocabulary count, as in the paper. A high label then means ``<unk>``."""

    steered_by = "rarest word"

    def __init__(self, scale: str = "rank", unknown_words: bool = False) -> None:
        super().__init__(scale)
        self.unknown_words = unknown_words

    def study(self, data: PreparedData, vocabulary: Vocabulary, kind: str) -> None:
        counted = data.reply_words if self.unknown_words else vocabulary
        self.statistics["replies"] = len(data.rows("train"))
        self.statistics["frequencies"] = {w: f for w, f in zip(counted.words, counted.counts, strict=True) if f}

    def score(self, replies: Sentences, words: list[str]) -> np.ndarray:
        used, places = np.unique(replies.ids, return_inverse=True)
        unknown = 1 if self.unknown_words else math.inf
        frequencies = look_up(self.statistics["frequencies"], (words[number] for number in used.tolist()), unknown)
        iwf = math.log(1 + self.statistics["replies"]) / frequencies  # equation 12
        return replies.reduce(np.maximum, iwf[places])  # equation 13
