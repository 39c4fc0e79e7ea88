"""The attention decoder of section 3.4.1."""

from collections.abc import Container

import torch
from torch import Tensor, nn

from dfgen.models.layers import GRUCell, Linear

DecoderState = dict[str, Tensor]  # every tensor has a row for each reply being written


def reorder(state: DecoderState, rows: Tensor, but: Container[str] = ()) -> DecoderState:
    return {name: tensor if name in but else tensor.index_select(0, rows) for name, tensor in state.items()}


class Decoder(nn.Module):
    def __init__(self, embedding: int, hidden: int, extra_inputs: int = 0) -> None:
        super().__init__()
        self.keys = Linear(2 * hidden, hidden, bias=False)  # equation 6 needs both sides equally wide
        self.cell = GRUCell(embedding + 2 * hidden + extra_inputs, hidden)

    def start(self, memory: Tensor, present: Tensor, hidden: Tensor) -> DecoderState:
        padding = torch.zeros_like(present, dtype=memory.dtype).masked_fill_(~present, -torch.inf)
        return {"memory": memory, "keys": self.keys(memory), "padding": padding[:, None], "hidden": hidden}

    def attention(self, state: DecoderState) -> Tensor:
        """Equation 6: (B, 1, T) weights on the post's words."""
        return torch.baddbmm(state["padding"], state["hidden"][:, None], state["keys"].mT).softmax(-1)

    def context(self, state: DecoderState) -> Tensor:
        """Equation 5."""
        return torch.bmm(self.attention(state), state["memory"]).squeeze(1)  # (B, 2H)

    def forward(self, embedded: Tensor, state: DecoderState) -> DecoderState:
        """Equation 4: the state after reading one word, ``embedded`` (B, E)."""
        return state | {"hidden": self.cell(torch.cat([embedded, self.context(state)], -1), state["hidden"])}
