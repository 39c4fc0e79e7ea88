"""Normalized inverse response frequency, equations 10 and 11: a reply is specific if few posts got it."""

import math
import zlib

import numpy as np

from dfgen.data.prepared import PreparedData
from dfgen.data.sentences import Sentences
from dfgen.data.vocabulary import Vocabulary
from dfgen.states.labeler import Labeler, look_up


class NIRF(Labeler):
    steered_by = None

    def study(self, data: PreparedData, vocabulary: Vocabulary, kind: str) -> None:
        train = data.rows("train")
        hashes = np.concatenate([_hashes(block, data.reply_words.words) for block in data.replies.blocks(train)])
        replies, counts = np.unique(hashes, return_counts=True)
        self.statistics["replies"] = len(train)
        self.statistics["repeated"] = dict(zip(map(str, replies[counts > 1]), counts[counts > 1].tolist(), strict=True))

    def score(self, replies: Sentences, words: list[str]) -> np.ndarray:
        frequencies = look_up(self.statistics["repeated"], map(str, _hashes(replies, words).tolist()), 1)
        return math.log(1 + self.statistics["replies"]) / frequencies  # equation 10


def _hashes(replies: Sentences, words: list[str]) -> np.ndarray:
    """Hashes of the words themselves, so that they hold under any numbering."""
    return replies.translate(np.array([zlib.crc32(word.encode()) for word in words], np.uint32)).hashes()
