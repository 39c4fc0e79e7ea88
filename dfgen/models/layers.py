"""PyTorch's layers, with oneDNN's matrix product where they reply on a CPU.

PyTorch sends float32 products to MKL, which runs at half of oneDNN's speed on AMD processors. Replying keeps these
layers in float32, because bfloat16's rounding would let a reply depend on its batch mates.
"""

from collections.abc import Callable
from typing import Self

import torch
from torch import Tensor, nn

from dfgen.models.recurrence import UnrolledGRU, gru_step

Cell = Callable[[Tensor, Tensor], Tensor]  # from an input and a hidden state to the next one


def _replying(inputs: Tensor) -> bool:
    plain = inputs.is_cpu and inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return plain and not torch.is_grad_enabled() and torch.backends.mkldnn.is_available()


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if _replying(inputs):
        return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")
    return nn.functional.linear(inputs, weight, bias)


class Packing(nn.Module):
    """A layer whose matrices can be laid out once as oneDNN wants them. Otherwise it copies them for each product."""

    packed: dict[str, Tensor] | None = None

    def pack(self) -> None:
        matrices = {name: matrix for name, matrix in self.named_parameters() if matrix.dim() == 2 and _replying(matrix)}
        self.packed = {name: torch.ops.mkldnn._reorder_linear_weight(matrix, 64) for name, matrix in matrices.items()}

    def train(self, mode: bool = True) -> Self:
        if mode:
            self.packed = None
        return super().train(mode)

    def product(self, inputs: Tensor, suffix: str = "") -> Tensor:
        """With the weight and the bias whose names end in ``suffix``."""
        name = f"weight{suffix}"
        weight = self.packed[name] if self.packed and _replying(inputs) else getattr(self, name)
        return linear(inputs, weight, getattr(self, f"bias{suffix}"))


class Linear(Packing, nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return self.product(input)


class GRUCell(Packing, nn.GRUCell):
    def for_a_sentence(self, like: Tensor) -> Cell:
        """The cell with its weights in the type of ``like``. Lightning's autocast would convert them at each word."""
        if _replying(like):
            return lambda inputs, hidden: gru_step(self.product(inputs, "_ih"), self.product(hidden, "_hh"), hidden)[0]
        weights = [weight.to(like.dtype) for weight in self.parameters()]
        return lambda inputs, hidden: torch.gru_cell(inputs, hidden, *weights)


class GRU(Packing, nn.GRU):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden)

    def states(self, inputs: Tensor) -> Tensor:
        """(T, B, H), starting from zeros."""
        if not inputs.is_cpu:
            return self(inputs)[0]
        steps = self.product(inputs, "_ih_l0")
        if not _replying(inputs):
            return UnrolledGRU.apply(steps, self.weight_hh_l0.to(steps.dtype), self.bias_hh_l0.to(steps.dtype))
        hidden = inputs.new_zeros(inputs.shape[1], self.hidden_size)
        return torch.stack([hidden := gru_step(step, self.product(hidden, "_hh_l0"), hidden)[0] for step in steps])
