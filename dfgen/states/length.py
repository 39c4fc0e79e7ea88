"""A reply's length in tokens."""

import numpy as np

from dfgen.data.sentences import Sentences
from dfgen.states.labeler import Labeler


class Length(Labeler):
    steered_by = "length"

    def score(self, replies: Sentences, words: list[str]) -> np.ndarray:
        return replies.lengths
