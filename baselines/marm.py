"""MARM (Zhou et al. 2017): each reply comes from one of a few hidden responding mechanisms."""

from typing import Any

import torch
from torch import Tensor, nn

from dfgen.data.batches import Batch
from dfgen.data.vocabulary import PAD
from dfgen.errors import InputError
from dfgen.models.decoder import DecoderState, reorder
from dfgen.models.seq2seq import Seq2Seq, Shape, shifted
from dfgen.models.softmax import token_nats, weighted_nats


class MARM(Seq2Seq):
    """``p(y|x) = Σ_i p(i|x) p(y|x, i)``, a mixture over whole replies. In a search, ``states`` name mechanisms."""

    def __init__(self, shape: Shape, mechanisms: int = 4, searched: int = 2, **backbone: Any) -> None:
        super().__init__(shape, **backbone)
        if min(mechanisms, searched) < 1:
            raise InputError("model.mechanisms and model.searched are at least 1")
        self.searched = min(searched, mechanisms)
        self.mechanisms = nn.Parameter(0.5 * torch.randn(mechanisms, shape.embedding))
        self.maxout = nn.Linear(2 * shape.hidden, 2 * shape.hidden)
        self.bilinear = nn.Linear(shape.hidden, shape.embedding, bias=False)

    def encode(self, posts: Tensor, states: Tensor) -> DecoderState:
        return super().encode(posts, states) | {"bearing": self.mechanisms[states.long()]}

    def log_prior(self, state: DecoderState) -> Tensor:
        """(B, M) log p(i|x), from the mean of the post's hidden states."""
        summary = torch.bmm(state["padding"].softmax(-1), state["memory"]).squeeze(1)
        pooled = self.maxout(summary).unflatten(1, (-1, 2)).amax(-1)
        return (self.bilinear(pooled) @ self.mechanisms.T).log_softmax(-1, dtype=torch.float32)

    def under_each(self, batch: Batch, table: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Each reply under each mechanism: features (B·M, L, F), log p(i|x) and log p(y|x, i), both (B, M)."""
        pairs, count = len(batch.posts), len(self.mechanisms)
        state = super().encode(batch.posts, batch.states)
        rows = torch.arange(pairs * count, device=table.device) // count
        each = reorder(state, rows) | {"bearing": self.mechanisms.repeat(pairs, 1)}
        features, _ = self.read(shifted(batch.replies[rows]), each)
        nats = token_nats(features, table, batch.targets[rows], batch.corrections) * (batch.replies[rows] != PAD)
        return features, self.log_prior(state), -nats.sum(1).view(pairs, count)

    def loss(self, batch: Batch) -> Tensor:
        """The mixture's gradient is each mechanism's own, weighted by its posterior."""
        table = self.table(batch.candidates)
        features, log_prior, log_likelihood = self.under_each(batch, table)
        joint = log_prior + log_likelihood
        weights = joint.detach().softmax(1)[..., None] * (batch.replies != PAD)[:, None]  # (B, M, L)
        targets = batch.targets[:, None].expand_as(weights)
        weighted = weighted_nats(features, table, targets, weights, batch.corrections)
        return -joint.logsumexp(1).sum() + weighted - weighted.detach()

    def reply_nats(self, batch: Batch, table: Tensor) -> Tensor:
        _, log_prior, log_likelihood = self.under_each(batch, table)
        return -(log_prior + log_likelihood).logsumexp(1)

    def conditions(self, posts: Tensor, states: Tensor) -> list[Tensor]:
        return list(self.log_prior(super().encode(posts, states)).topk(self.searched).indices.float().unbind(1))

    def rerank(self, batch: Batch, scores: Tensor, normalisers: Tensor) -> Tensor:
        """Swap each reply's probability under the mechanism that found it for its probability under the mixture."""
        _, log_prior, log_likelihood = self.under_each(batch, self.frozen.exact)
        searched = log_likelihood.gather(1, batch.states.long()[:, None]).squeeze(1)
        return scores + ((log_prior + log_likelihood).logsumexp(1) - searched) / normalisers

    def describe(self, batch: Batch) -> str:
        _, log_prior, log_likelihood = self.under_each(batch, self.table())
        shares = (log_prior + log_likelihood).softmax(1).mean(0).tolist()
        return f"Mechanism use (mean posterior on dev): {', '.join(f'{share:.0%}' for share in shares)}"
