"""DFGen: a word's score is what the post suggests plus how well the word suits the responder's state.

Equation 2 adds scores, not probabilities: ``softmax(β · logit + γ · usage score)``, with β and γ learned.

Departures from the paper, each a key of ``model``: ``feed_state`` has the decoder read s too, ``gamma`` starts γ
above 1, and ``sigma`` narrows the kernel. As published, the state term needs tens of thousands of steps to matter.
"""

from typing import Any

import torch
from torch import Tensor, nn

from dfgen.models.decoder import DecoderState
from dfgen.models.seq2seq import Seq2Seq, Shape, WordTable
from dfgen.models.usage import ClassHead, KernelHead


class DFGen(Seq2Seq):
    def __init__(
        self, shape: Shape, head: ClassHead | KernelHead, gamma: float = 1.0, feed_state: bool = False, **backbone: Any
    ) -> None:
        super().__init__(shape, **backbone)
        self.usage = WordTable(shape.reply_words, shape.usage)
        self.head = head
        self.beta = nn.Parameter(torch.tensor(1.0))
        self.gamma = nn.Parameter(torch.tensor(float(gamma)))
        self.feed = nn.Linear(head.width, shape.embedding, bias=False) if feed_state else None

    def encode(self, posts: Tensor, states: Tensor) -> DecoderState:
        state = super().encode(posts, states) | {"basis": self.head.basis(states)}
        return state if self.feed is None else state | {"bearing": self.feed(state["basis"])}

    def features(self, hiddens: Tensor, embedded: Tensor, state: DecoderState) -> list[Tensor]:
        basis = state["basis"][:, None].expand(-1, hiddens.shape[1], -1)  # (B, L, K)
        return [*(self.beta * part for part in super().features(hiddens, embedded, state)), self.gamma * basis]

    def columns(self, words: Tensor | None) -> list[Tensor]:
        return [*super().columns(words), self.head(self.usage(words))]


class ContinuousDFGen(DFGen):
    """DFGen_c."""

    state = "continuous"

    def __init__(self, shape: Shape, sigma: float = 1.0, **settings: Any) -> None:
        super().__init__(shape, KernelHead(shape.usage, sigma), **settings)


class DiscreteDFGen(DFGen):
    """DFGen_d."""

    state = "discrete"

    def __init__(self, shape: Shape, **settings: Any) -> None:
        super().__init__(shape, ClassHead(shape.usage, shape.classes), **settings)
