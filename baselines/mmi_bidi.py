"""MMI-bidi (Li et al. 2016): rerank Seq2Seq-att's N-best by how well each reply predicts the post."""

from __future__ import annotations

import itertools
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor

from dfgen.data.batches import Batch, pad
from dfgen.data.sentences import spread
from dfgen.data.vocabulary import EOS, PAD
from dfgen.decoding.settings import Decode
from dfgen.decoding.steering import Steering
from dfgen.models.seq2seq import Seq2Seq, Shape
from dfgen.progress import log, track
from dfgen.training.store import is_leader

if TYPE_CHECKING:
    from dfgen.training.workshop import Workshop

LAMBDAS = np.linspace(0, 0.9, 10)
GAMMAS = (0, 0.01, 0.02, 0.05, 0.1, 0.2, -0.02, -0.05)
TUNING_POSTS = 1000


class MMIBidi(Seq2Seq):
    """Ranks by ``(1 − λ) log p(y|x) + λ log p(x|y) + γ |y|``, with both logs as means a token, as in Li's code."""

    weights: Tensor  # λ and γ

    def __init__(self, shape: Shape, n_best: int = 10, **backbone: Any) -> None:
        super().__init__(shape, **backbone)
        self.n_best = n_best
        self.reverse = Seq2Seq(replace(shape, post_words=shape.reply_words, reply_words=shape.post_words), **backbone)
        self.register_buffer("weights", torch.zeros(2))

    def freeze(self) -> None:
        super().freeze()
        self.reverse.freeze()

    def terms(self, batch: Batch, scores: Tensor) -> Tensor:
        """(B, 3): the forward score, the reverse score and the length."""
        nats = self.reverse.reply_nats(Batch.of(batch.replies, batch.posts, batch.states), self.reverse.frozen.exact)
        return torch.stack([scores, -nats / (batch.posts != PAD).sum(1), (batch.replies != PAD).sum(1) - 1.0], 1)

    def rerank(self, batch: Batch, scores: Tensor, normalisers: Tensor) -> Tensor:
        return combine(self.terms(batch, scores), *self.weights.tolist()) if self.weights.any() else scores

    def stages(self, workshop: Workshop, folder: Path) -> None:
        forward = workshop.plain()
        self.load_state_dict(forward.weights(), strict=False)
        self.reverse.load_state_dict(workshop.plain(reverse=True).weights())
        if is_leader():
            self.tune(workshop)
            workshop.adopt(self, folder, history_of=forward)

    @torch.no_grad()
    def tune(self, workshop: Workshop) -> None:
        """Take the weights with the best BLEU-2 on dev."""
        from dfgen.evaluation.ngrams import bleu, bleu_counts

        dev = workshop.examples("dev")
        dev = dev.subset(spread(np.arange(len(dev)), TUNING_POSTS))
        self.to(workshop.settings["trainer"]["accelerator"]).freeze()
        steering = Steering(workshop.responder(self), None, Decode.default())
        words = workshop.material.data.reply_words
        terms, counts = [], []
        for start in track(range(0, len(dev), 50), "Tuning MMI's weights"):
            part = dev.subset(slice(start, start + 50))
            posts = pad(part.sentences()[0]).to(self.weights.device)
            found = steering.candidates(posts)
            replies = found.words.flatten(0, 1)[:, : int((found.words != PAD).sum(-1).max())]
            pairs = Batch.of(posts.repeat_interleave(found.words.shape[1], 0), replies, replies.new_zeros(len(replies)))
            terms.append(self.terms(pairs, found.scores.flatten()).view(len(posts), -1, 3).cpu())
            references = [
                words.decode(reply) for reply in dev.data.replies.take(part.rows.repeat(found.words.shape[1]))
            ]
            tokens = [words.decode(word for word in reply if word not in (EOS, PAD)) for reply in replies.tolist()]
            counts.append(bleu_counts(tokens, references, 2).reshape(len(posts), found.words.shape[1], -1))
        all_terms, all_counts = torch.cat(terms), np.concatenate(counts)

        def bleu_2(weights: tuple[float, float]) -> float:
            picks = combine(all_terms, *weights).nan_to_num(-torch.inf).argmax(1).numpy()
            return float(bleu(all_counts[np.arange(len(picks)), picks].sum(0)))

        best = max(itertools.product(LAMBDAS.tolist(), GAMMAS), key=bleu_2)
        self.weights[:] = torch.tensor(best)
        log.info(
            "MMI's weights: λ = %.1f, γ = %.2f. Dev BLEU-2 %.4f, against %.4f", *best, bleu_2(best), bleu_2((0, 0))
        )


def combine(terms: Tensor, reverse_weight: float, length_weight: float) -> Tensor:
    return terms @ terms.new_tensor([1 - reverse_weight, reverse_weight, length_weight])
