"""The attention decoder of section 3.4.1."""

from collections.abc import Container

import torch
from torch import Tensor, nn

from dfgen.models.attending import reused, times
from dfgen.models.layers import GRUCell, Linear
from dfgen.models.recurrence import Cell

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
        keys = self.keys(memory)
        return {"memory": reused(memory), "keys": reused(keys), "padding": padding[:, None], "hidden": hidden}

    def attention(self, state: DecoderState) -> Tensor:
        """Equation 6: (B, 1, T) weights on the post's words."""
        return (times(state["hidden"][:, None], state["keys"], transposed=True) + state["padding"]).softmax(-1)

    def context(self, state: DecoderState) -> Tensor:
        """Equation 5."""
        return times(self.attention(state), state["memory"]).squeeze(1)  # (B, 2H)

    def advance(self, cell: Cell, embedded: Tensor, state: DecoderState) -> DecoderState:
        """Equation 4: the state after reading one word, ``embedded`` (B, E)."""
        return state | {"hidden": cell(torch.cat([embedded, self.context(state)], -1), state["hidden"])}

    def forward(self, embedded: Tensor, state: DecoderState) -> list[DecoderState]:
        """The state after each of the words ``embedded`` (B, L, E)."""
        cell = self.cell.for_a_sentence(embedded)
        return [state := self.advance(cell, word, state) for word in embedded.unbind(1)]
