"""PyTorch's layers, with oneDNN's matrix product where they reply on a CPU.

PyTorch sends float32 products to MKL, which runs at half of oneDNN's speed on AMD processors. Replying keeps these
layers in float32, because bfloat16's rounding would let a reply depend on its batch mates.
"""

from typing import Any

import torch
from torch import Tensor, nn


def _replying(inputs: Tensor) -> bool:
    plain = inputs.is_cpu and inputs.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return plain and not torch.is_grad_enabled() and torch.backends.mkldnn.is_available()


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    if weight.is_mkldnn or _replying(inputs):
        return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")
    return nn.functional.linear(inputs, weight, bias)


def _advance(from_input: Tensor, from_hidden: Tensor, hidden: Tensor) -> Tensor:
    """Equation 1, given both sides' products (B, 3H)."""
    width = 2 * hidden.shape[1]
    reset, update = (from_input[:, :width] + from_hidden[:, :width]).sigmoid_().chunk(2, 1)
    return torch.addcmul(from_input[:, width:], reset, from_hidden[:, width:]).tanh_().lerp_(hidden, update)


class Linear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


class GRUCell(nn.GRUCell):
    def forward(self, input: Tensor, hx: Any = None) -> Tensor:
        if not _replying(input):
            return super().forward(input, hx)
        return _advance(linear(input, self.weight_ih, self.bias_ih), linear(hx, self.weight_hh, self.bias_hh), hx)


class GRU(nn.GRU):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden, batch_first=True)

    def states(self, inputs: Tensor) -> Tensor:
        """(B, T, H), starting from zeros."""
        if not _replying(inputs):
            return self(inputs)[0]
        weight_ih, weight_hh, bias_ih, bias_hh = self.parameters()
        hidden = inputs.new_zeros(len(inputs), self.hidden_size)
        steps = linear(inputs, weight_ih, bias_ih).unbind(1)
        return torch.stack([hidden := _advance(step, linear(hidden, weight_hh, bias_hh), hidden) for step in steps], 1)
