"""Enc-bef (Huang et al. 2018): the reply's class as a token before the post."""

from typing import Any

import torch
from torch import Tensor, nn

from dfgen.models.decoder import DecoderState
from dfgen.models.seq2seq import Seq2Seq, Shape


class EncBef(Seq2Seq):
    """The class tokens lie past the end of the vocabulary, so no typed text can act as one."""

    state = "discrete"

    def __init__(self, shape: Shape, **backbone: Any) -> None:
        super().__init__(shape, **backbone)
        self.post_embedding = nn.Embedding(shape.post_words + shape.classes, shape.embedding)

    def encode(self, posts: Tensor, states: Tensor) -> DecoderState:
        tokens = self.shape.post_words + states.long()
        return super().encode(torch.cat([tokens[:, None], posts], 1), states)
