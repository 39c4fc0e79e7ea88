"""GRUs for training on a CPU. A matrix's gradient is gathered in one product, and not summed a word at a time."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dfgen.models.products import is_replying, laid_out

Cell = Callable[[Tensor, Tensor], Tensor]  # from an input and a hidden state to the next one
Trace = tuple[Tensor, Tensor, Tensor]  # of a step: both gates (B, 2H), the candidate, and what the reset gate scaled

_aten = torch.ops.aten


def gru_step(from_input: Tensor, from_hidden: Tensor, hidden: Tensor) -> tuple[Tensor, Trace]:
    """Equation 1, given both sides' products (B, 3H)."""
    widths = 2 * hidden.shape[1], hidden.shape[1]
    (gates, fresh), (more, recalled) = from_input.split_with_sizes(widths, 1), from_hidden.split_with_sizes(widths, 1)
    gates = (gates + more).sigmoid_()
    reset, update = gates.chunk(2, 1)
    candidate = _tanh_(torch.addcmul(fresh, reset, recalled))
    return candidate.lerp(hidden, update), (gates, candidate, recalled)


def _tanh_(values: Tensor) -> Tensor:
    """On AMD processors, NumPy's is several times as fast as PyTorch's."""
    if not is_replying(values):
        return values.tanh_()
    np.tanh(view := values.numpy(), out=view)
    return values


def _step_back(gradient: Tensor, hidden: Tensor, trace: Trace, side: Tensor, fresh: Tensor) -> Tensor:
    """The part of the next state's ``gradient`` that goes straight to ``hidden``.

    The gradient of ``from_hidden`` is written to ``side``. That of ``from_input`` has ``fresh`` as its last third.
    """
    gates, candidate, recalled = trace
    (reset, update), (of_reset, of_update, of_recalled) = gates.chunk(2, 1), side.chunk(3, 1)
    kept, of_gates = gradient * update, side[:, : gates.shape[1]]
    _aten.tanh_backward.grad_input(gradient - kept, candidate, grad_input=fresh)
    torch.mul(fresh, recalled, out=of_reset)
    torch.mul(gradient, hidden - candidate, out=of_update)
    _aten.sigmoid_backward.grad_input(of_gates, gates, grad_input=of_gates)
    torch.mul(fresh, reset, out=of_recalled)
    return kept


class UnrolledGRU(torch.autograd.Function):
    """The states (T, B, H) for the inputs (T, B, E), starting from zeros."""

    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, of_input: Tensor, of_hidden: Tensor, input_bias: Tensor, hidden_bias: Tensor
    ) -> Tensor:
        hiddens, ctx.traces = [inputs.new_zeros(inputs.shape[1], of_hidden.shape[1])], []
        recall = laid_out(of_hidden, hidden_bias)
        for from_input in laid_out(of_input, input_bias)(inputs):
            from_hidden = recall(hiddens[-1]) if ctx.traces else hidden_bias.expand_as(from_input)
            hidden, trace = gru_step(from_input, from_hidden, hiddens[-1])
            hiddens.append(hidden)
            ctx.traces.append(trace)
        states = torch.stack(hiddens)
        ctx.save_for_backward(inputs, states, of_input, of_hidden)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, ...]:
        inputs, states, of_input, of_hidden = ctx.saved_tensors
        sides = upstream.new_empty(*upstream.shape[:2], len(of_hidden))
        fresh, gradient = upstream.new_empty(upstream.shape), torch.zeros_like(upstream[0])
        for place in reversed(range(len(upstream))):
            side = sides[place]
            kept = _step_back(gradient.add_(upstream[place]), states[place], ctx.traces[place], side, fresh[place])
            gradient = kept.addmm_(side, of_hidden) if place else kept
        hidden_matrix, hidden_bias = _outer(sides[1:], states[1:-1]), sides.sum((0, 1))
        sides[..., -fresh.shape[-1] :] = fresh
        input_bias = torch.cat([hidden_bias[: -fresh.shape[-1]], fresh.sum((0, 1))])
        return sides @ of_input, _outer(sides, inputs), hidden_matrix, input_bias, hidden_bias


def _outer(sides: Tensor, inputs: Tensor) -> Tensor:
    return sides.flatten(0, 1).T @ inputs.flatten(0, 1)


def gathering_cell(*weights: Tensor) -> Cell:
    """``torch.gru_cell`` with these weights, for the words of one sentence."""
    anchor = _CellWeights.apply(*weights)
    return lambda inputs, hidden: _CellStep.apply(inputs.to(anchor.dtype), hidden.to(anchor.dtype), anchor)


class _CellWeights(torch.autograd.Function):
    """Gives an empty tensor that each step takes, so that its backward runs after theirs, on their ``factors``."""

    @staticmethod
    def forward(ctx: Any, of_input: Tensor, of_hidden: Tensor, input_bias: Tensor, hidden_bias: Tensor) -> Tensor:
        ctx.products = laid_out(of_input, input_bias), laid_out(of_hidden, hidden_bias)
        ctx.matrices, ctx.factors = (of_input, of_hidden), []
        return of_input.new_empty(0)

    @staticmethod
    def backward(ctx: Any, _: Tensor) -> tuple[Tensor, ...]:
        inputs, hiddens, input_sides, hidden_sides = map(torch.cat, zip(*ctx.factors, strict=True))
        ctx.factors.clear()
        return input_sides.T @ inputs, hidden_sides.T @ hiddens, input_sides.sum(0), hidden_sides.sum(0)


class _CellStep(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, hidden: Tensor, anchor: Tensor) -> Tensor:
        ctx.weights = anchor.grad_fn
        of_input, of_hidden = ctx.weights.products
        ctx.save_for_backward(inputs, hidden)
        after, ctx.trace = gru_step(of_input(inputs), of_hidden(hidden), hidden)
        return after

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, None]:
        (inputs, hidden), (of_input, of_hidden) = ctx.saved_tensors, ctx.weights.matrices
        width = 2 * hidden.shape[1]
        input_side, hidden_side = (hidden.new_empty(len(hidden), len(of_hidden)) for _ in range(2))
        kept = _step_back(upstream, hidden, ctx.trace, hidden_side, input_side[:, width:])
        input_side[:, :width] = hidden_side[:, :width]
        ctx.weights.factors.append((inputs, hidden, input_side, hidden_side))
        return input_side @ of_input, kept.addmm_(hidden_side, of_hidden), None
