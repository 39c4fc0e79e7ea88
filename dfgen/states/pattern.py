"""The expression patterns of section 3.4.2, told by punctuation."""

import numpy as np

from dfgen.data.prepared import PreparedData
from dfgen.data.sentences import Sentences
from dfgen.data.vocabulary import Vocabulary
from dfgen.states.labeler import Labeler


class Pattern(Labeler):
    """A question holds a question mark. An exclamation holds an exclamation mark and no question mark."""

    kinds = ("discrete",)

    def study(self, data: PreparedData, vocabulary: Vocabulary, kind: str) -> None:
        self.statistics["classes"] = ["statement", "exclamation", "question"]

    def score(self, replies: Sentences, words: list[str]) -> np.ndarray:
        marks = np.array([2 if word[0] in "?？" else 1 if word[0] in "!！" else 0 for word in words])
        return replies.reduce(np.maximum, marks[replies.ids])
