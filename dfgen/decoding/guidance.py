"""Parts that choose among the words a model already finds likely, so they cannot make word salad."""

import zlib

import numpy as np
import torch
from torch import Tensor

from dfgen.data.vocabulary import EOS, PAD
from dfgen.decoding.search import Drafts, Part, Steps
from dfgen.models.decoder import DecoderState, reorder


class Evidence(Part):
    """Favours words that make the reply's class likelier, by the labeler's word evidence.

    A word earns the rise in the class's log-probability, so the push fades once the class is expressed, and the rest of
    the reply is the model's own. Ending before that costs what is still missing.
    """

    SOFTEN = 1.0
    ENDING = 1.0

    def __init__(self, evidence: Tensor, target: int, strength: float) -> None:
        self.evidence, self.target, self.strength = evidence * self.SOFTEN, target, strength

    def bonus(self, candidates: Tensor, logits: Tensor, drafts: Drafts) -> Tensor:
        so_far = (self.evidence[drafts.words].sum(1) + self.evidence[EOS])[:, None]  # (rows, 1, K)
        before = so_far.log_softmax(-1)[..., self.target]
        after = (so_far + self.evidence[candidates]).log_softmax(-1)[..., self.target]
        return self.strength * torch.where(candidates == EOS, self.ENDING * before, after - before)


class Relevance(Part):
    """Favours words that the post made likelier than they are after a blank post (Li et al. 2016's MMI-antiLM)."""

    CAP = 100.0

    def __init__(self, model: Steps, blank: DecoderState, weight: float) -> None:
        self.model, self.blank, self.weight = model, blank, weight

    def bonus(self, candidates: Tensor, logits: Tensor, drafts: Drafts) -> Tensor:
        blank_logits, self.blank = self.model.step(drafts.last, self.blank, among=candidates)
        own = logits.gather(1, candidates).log_softmax(-1, dtype=torch.float32)
        return self.weight * (own - blank_logits.log_softmax(-1)).clamp(-self.CAP, self.CAP)

    def follow(self, rows: Tensor) -> None:
        self.blank = reorder(self.blank, rows)


class Sampling(Part):
    """Gumbel noise, which turns taking the best word into drawing one. Each post has its own stream of it."""

    def __init__(self, posts: Tensor, temperature: float, seed: int | None) -> None:
        self.temperature = temperature
        self.streams = [
            np.random.default_rng(None if seed is None else [seed, zlib.crc32(post[post != PAD].tobytes())])
            for post in posts.cpu().numpy()
        ]

    def bonus(self, candidates: Tensor, logits: Tensor, drafts: Drafts) -> Tensor:
        noise = [self.streams[post].gumbel(size=candidates.shape[1]) for post in drafts.posts.tolist()]
        return self.temperature * torch.from_numpy(np.array(noise, np.float32)).to(candidates.device)
