"""Fluency and relevance, which catch control that was bought with word salad or with replies that ignore the post."""

from pathlib import Path

import numpy as np

from dfgen.data.prepared import PreparedData
from dfgen.data.sentences import Sentences
from dfgen.data.vocabulary import Vocabulary
from dfgen.errors import InputError
from dfgen.files import file_fingerprint
from dfgen.models.scoring import reply_nats
from dfgen.responder import WEIGHTS, Responder


class Scorer:
    """A plain Seq2Seq, and the test posts as it reads them."""

    def __init__(self, folder: Path, data: PreparedData, rows: np.ndarray, device: str) -> None:
        self.responder = responder = Responder.load(folder)
        if responder.model.state:
            raise InputError(f"evaluation.scorer={folder} takes a state. It has to be a plain model=seq2seq_att")
        responder.model.to(device)
        self.fingerprint = file_fingerprint(folder / WEIGHTS)
        self.posts = responder.posts_of(data, rows)
        order = np.random.default_rng(0).permutation(len(rows))
        self.other_posts = self.posts.take(np.roll(order, 1)[np.argsort(order)])

    def score(self, replies: Sentences, words: Vocabulary) -> tuple[dict[str, float], dict[str, list]]:
        """The means, and each reply's values: nats a token, and whether its own post makes it likelier than another."""
        replies = replies.translate(self.responder.reply_words.translation(words))
        states = np.zeros(len(replies), np.float32)
        own, other = (reply_nats(self.responder.model, p, replies, states) for p in (self.posts, self.other_posts))
        each = {"fluency": own / (replies.lengths + 1), "relevance": (own < other).astype(int)}
        return {name: float(x.mean()) for name, x in each.items()}, {name: x.tolist() for name, x in each.items()}
