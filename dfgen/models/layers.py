"""PyTorch's layers, in the forms that are fastest on a CPU."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Self

import torch
from torch import Tensor, nn

from dfgen.hardware import has_int8
from dfgen.models.products import Product, in_few_shapes, is_replying, laid_out, linear
from dfgen.models.recurrence import Cell, UnrolledGRU, gathering_cell, gru_step
from dfgen.models.rounding import Rounded, is_rounding

MARGIN = 1.5  # over the largest input seen, beyond which rounding clips


class Packing(nn.Module):
    """A layer whose matrices can be made ready for replying, once and not for each product.

    A matrix goes by what follows ``weight`` and ``bias`` in the names of its parameters.
    """

    packed: Mapping[str, Product] = {}  # laid out as oneDNN wants them
    rounded: Mapping[str, Product] = {}  # in 8-bit integers

    @contextmanager
    def packing(self) -> Iterator[None]:
        """Run the layer on typical inputs within this, which shows the range that rounding must cover.

        That range is never less than a GRU's own, from -1 to 1.
        """
        names = [name for name, matrix in self.named_parameters() if matrix.dim() == 2 and is_replying(matrix)]
        packed = {suffix: laid_out(*self._matrix(suffix)) for suffix in (name.removeprefix("weight") for name in names)}
        largest: dict[str, Tensor] = {}

        def watched(suffix: str, inputs: Tensor) -> Tensor:
            seen = inputs.flatten(0, -2).abs().amax(0)
            largest[suffix] = seen.maximum(largest.get(suffix, seen))
            return packed[suffix](inputs)

        self.packed = {suffix: partial(watched, suffix) for suffix in packed}
        yield
        self.packed = packed
        self.rounded = {
            suffix: Rounded(*self._matrix(suffix), torch.zeros_like(seen), (MARGIN * seen).clamp(min=1))
            for suffix, seen in largest.items()
            if has_int8(seen.device)
        }

    def train(self, mode: bool = True) -> Self:
        if mode:
            self.packed = self.rounded = {}
        return super().train(mode)

    def product(self, suffix: str, like: Tensor) -> Product:
        """The fastest way to multiply inputs such as ``like`` by one matrix, and add its bias."""
        if suffix in self.packed and is_replying(like):
            ready = self.rounded if is_rounding() and suffix in self.rounded else self.packed
            return partial(in_few_shapes, ready[suffix])
        weight, bias = self._matrix(suffix)
        return partial(linear, weight=weight, bias=bias)

    def _matrix(self, suffix: str) -> tuple[Tensor, Tensor | None]:
        return getattr(self, f"weight{suffix}"), getattr(self, f"bias{suffix}")


class Linear(Packing, nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return self.product("", input)(input)


class GRUCell(Packing, nn.GRUCell):
    def for_a_sentence(self, like: Tensor) -> Cell:
        """The cell with its weights in the type of ``like``. Lightning's autocast would convert them at each word."""
        if is_replying(like):
            of_input, of_hidden = self.product("_ih", like), self.product("_hh", like)
            return lambda inputs, hidden: gru_step(of_input(inputs), of_hidden(hidden), hidden)[0]
        weights = [weight.to(like.dtype) for weight in self.parameters()]
        if like.is_cpu and all(weight.requires_grad for weight in weights) and torch.is_grad_enabled():
            return gathering_cell(*weights)
        return lambda inputs, hidden: torch.gru_cell(inputs, hidden, *weights)


class GRU(Packing, nn.GRU):
    def __init__(self, inputs: int, hidden: int) -> None:
        super().__init__(inputs, hidden)

    def states(self, inputs: Tensor) -> Tensor:
        """(T, B, H), starting from zeros."""
        if not inputs.is_cpu:
            # Under any autocast cuDNN's GRU takes float16, in which gradients this small lose their digits.
            with torch.autocast("cuda", enabled=False):
                return self(inputs.float())[0].to(inputs.dtype)
        if not is_replying(inputs):
            return UnrolledGRU.apply(inputs, *(weight.to(inputs.dtype) for weight in self.parameters()))
        steps = self.product("_ih_l0", inputs)(inputs)
        hidden, of_hidden = inputs.new_zeros(inputs.shape[1], self.hidden_size), self.product("_hh_l0", inputs)
        return torch.stack([hidden := gru_step(step, of_hidden(hidden), hidden)[0] for step in steps])
