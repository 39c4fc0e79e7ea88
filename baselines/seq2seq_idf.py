"""Seq2Seq+IDF (Yao et al. 2016): Seq2Seq-att, fine-tuned by REINFORCE with a reply's mean IDF as the reward.

This is REINFORCE proper, on sampled replies. Yao's toolkit instead weights the reference's loss by the greedy reply's
reward, which need not raise IDF at all. Here the likelihood term is what keeps the policy from rare nonsense.
"""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

from dfgen.data.batches import Batch
from dfgen.data.vocabulary import EOS, PAD, SPECIALS
from dfgen.models.decoder import DecoderState
from dfgen.models.seq2seq import Seq2Seq, Shape, shifted
from dfgen.models.softmax import weighted_nats

if TYPE_CHECKING:
    from dfgen.training.plan import Plan
    from dfgen.training.workshop import Workshop


class Seq2SeqIDF(Seq2Seq):
    idf: Tensor  # (V,)

    def __init__(self, shape: Shape, reward_weight: float = 1.0, extra_steps: float = 0.1, **backbone: Any) -> None:
        super().__init__(shape, **backbone)
        self.reward_weight, self.extra_steps = reward_weight, extra_steps
        self.register_buffer("idf", torch.zeros(shape.reply_words))

    def reward(self, replies: Tensor) -> Tensor:
        """(B,) mean IDF. ``<unk>``, EOS and an empty reply earn nothing."""
        return self.idf[replies].sum(1) / ((replies != PAD) & (replies != EOS)).sum(1).clamp(min=1)

    @torch.no_grad()
    def sample(self, state: DecoderState, batch: Batch, table: Tensor) -> tuple[Tensor, Tensor]:
        """Replies drawn from the softmax that training uses, at most as long as the batch's: words, and targets."""
        word = torch.full_like(batch.replies[:, 0], EOS)
        going = torch.ones_like(word, dtype=torch.bool)
        words, targets = [], []
        for _ in range(batch.replies.shape[1]):
            features, (state,) = self.read(word[:, None], state)
            logits = (features[:, 0] @ table.T).float()
            bounds = (logits if batch.corrections is None else logits + batch.corrections).softmax(-1).cumsum(-1)
            drawn = torch.searchsorted(bounds, torch.rand_like(bounds[:, :1])).squeeze(1).clamp(max=len(table) - 1)
            word = (drawn if batch.candidates is None else batch.candidates[drawn]) * going
            going = going & (word != EOS)
            words.append(word)
            targets.append(drawn)
        return torch.stack(words, 1), torch.stack(targets, 1)

    def loss(self, batch: Batch) -> Tensor:
        """The references' nats, plus the samples' nats weighted by how far their reward is above the batch's mean."""
        state, table = self.encode(batch.posts, batch.states), self.table(batch.candidates)
        samples, targets = self.sample(state, batch, table)
        rewards = self.reward(samples)
        advantages = self.reward_weight * (rewards - rewards.mean())
        features = torch.cat([self.read(shifted(replies), state)[0] for replies in (batch.replies, samples)])
        weights = torch.cat([batch.replies != PAD, advantages[:, None] * (samples != PAD)])
        return weighted_nats(features, table, torch.cat([batch.targets, targets]), weights, batch.corrections)

    def stages(self, workshop: Workshop, folder: Path) -> None:
        self.load_state_dict(workshop.plain().weights(), strict=False)
        counts = torch.tensor(workshop.material.reply_words.counts[len(SPECIALS) :])
        self.idf[len(SPECIALS) :] = (len(workshop.material.data.rows("train")) / counts).log()

        def fine_tuning(plan: Plan) -> Plan:
            return replace(plan, steps=math.ceil(plan.steps * self.extra_steps), lr=plan.lr / 4, keep_last=True)

        workshop.fit(self, folder, fine_tuning)
