"""PyTorch's layers, with oneDNN's matrix product where they reply on a CPU.

PyTorch sends float32 products to MKL, which runs at half of oneDNN's speed on AMD processors. Replying keeps these
layers in float32, because bfloat16's rounding would let a reply depend on its batch mates.
"""

from typing import Any, Self

import torch
from torch import Tensor, nn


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


def _advance(from_input: Tensor, from_hidden: Tensor, hidden: Tensor) -> Tensor:
    """Equation 1, given both sides' products (B, 3H)."""
    width = 2 * hidden.shape[1]
    reset, update = (from_input[:, :width] + from_hidden[:, :width]).sigmoid_().chunk(2, 1)
    return torch.addcmul(from_input[:, width:], reset, from_hidden[:, width:]).tanh_().lerp_(hidden, update)


class Linear(Packing, nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return self.product(input)


class GRUCell(Packing, nn.GRUCell):
    def forward(self, input: Tensor, hx: Any = None) -> Tensor:
        if not _replying(input):
            return super().forward(input, hx)
        return _advance(self.product(input, "_ih"), self.product(hx, "_hh"), hx)


class GRU(Packing, nn.GRU):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden, batch_first=True)

    def states(self, inputs: Tensor) -> Tensor:
        """(B, T, H), starting from zeros."""
        if not _replying(inputs):
            return self(inputs)[0]
        hidden = inputs.new_zeros(len(inputs), self.hidden_size)
        steps = self.product(inputs.transpose(0, 1), "_ih_l0").unbind()
        return torch.stack([hidden := _advance(step, self.product(hidden, "_hh_l0"), hidden) for step in steps], 1)
