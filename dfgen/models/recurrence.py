"""Loops over a sentence's words, with gradients that are gathered in one product and not summed a word at a time."""

from typing import Any

import torch
from torch import Tensor

_aten = torch.ops.aten


def gru_step(from_input: Tensor, from_hidden: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Equation 1, given both sides' products (B, 3H): the next state, the two gates (B, 2H), and the candidate."""
    width = 2 * hidden.shape[1]
    gates = (from_input[:, :width] + from_hidden[:, :width]).sigmoid_()
    reset, update = gates.chunk(2, 1)
    candidate = torch.addcmul(from_input[:, width:], reset, from_hidden[:, width:]).tanh_()
    return candidate.lerp(hidden, update), gates, candidate


class UnrolledGRU(torch.autograd.Function):
    """The states (T, B, H) for the inputs' products (T, B, 3H), starting from zeros."""

    @staticmethod
    def forward(ctx: Any, from_inputs: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        hiddens, ctx.steps = [from_inputs.new_zeros(from_inputs.shape[1], weight.shape[1])], []
        for from_input in from_inputs:
            from_hidden = torch.addmm(bias, hiddens[-1], weight.T)
            hidden, gates, candidate = gru_step(from_input, from_hidden, hiddens[-1])
            hiddens.append(hidden)
            ctx.steps.append((from_hidden.chunk(3, 1)[2], gates, candidate))
        states = torch.stack(hiddens)
        ctx.save_for_backward(states, weight)
        return states[1:]

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        states, weight = ctx.saved_tensors
        width = 2 * weight.shape[1]
        sides = upstream.new_empty(*upstream.shape[:2], len(weight))  # the gradients of the hidden side's products
        candidates, gradient = upstream.new_empty(upstream.shape), torch.zeros_like(upstream[0])
        for place in reversed(range(len(upstream))):
            (recalled, gates, candidate), side = ctx.steps[place], sides[place]
            (reset, update), (of_reset, of_update, of_recalled) = gates.chunk(2, 1), side.chunk(3, 1)
            gradient += upstream[place]
            kept = gradient * update
            fresh = _aten.tanh_backward.grad_input(gradient - kept, candidate, grad_input=candidates[place])
            torch.mul(fresh, recalled, out=of_reset)
            torch.mul(gradient, states[place] - candidate, out=of_update)
            _aten.sigmoid_backward.grad_input(side[:, :width], gates, grad_input=side[:, :width])
            torch.mul(fresh, reset, out=of_recalled)
            gradient = kept.addmm_(side, weight) if place else kept
        of_weight, of_bias = sides[1:].flatten(0, 1).T @ states[1:-1].flatten(0, 1), sides.sum((0, 1))
        sides[..., width:] = candidates  # the input's side differs in this alone
        return sides, of_weight, of_bias


def reused(matrices: Tensor) -> Tensor:
    """Mark ``matrices`` (B, N, M) as ones that ``times`` will multiply at every step."""
    return _Collected.apply(matrices) if matrices.requires_grad else matrices


def times(rows: Tensor, matrices: Tensor, transposed: bool = False) -> Tensor:
    """``rows`` (B, 1, N) times ``matrices`` or their transposes."""
    if hasattr(matrices.grad_fn, "factors"):
        return _Deferred.apply(rows.to(matrices.dtype), matrices, transposed)
    return torch.bmm(rows, matrices.mT if transposed else matrices)


class _Collected(torch.autograd.Function):
    """Its backward runs after all the products', and sums the outer products that they left in ``factors``."""

    @staticmethod
    def forward(ctx: Any, matrices: Tensor) -> Tensor:
        ctx.factors = []
        ctx.set_materialize_grads(False)
        return matrices.view_as(matrices)

    @staticmethod
    def backward(ctx: Any, other_uses: Tensor | None) -> Tensor | None:
        if not ctx.factors:
            return other_uses
        left, right = (torch.cat(side, 1) for side in zip(*ctx.factors, strict=True))
        ctx.factors.clear()
        return left.mT @ right if other_uses is None else other_uses.baddbmm(left.mT, right)


class _Deferred(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, matrices: Tensor, transposed: bool) -> Tensor:
        ctx.save_for_backward(rows, matrices)
        ctx.factors_of_matrices, ctx.transposed = matrices.grad_fn.factors, transposed  # type: ignore[union-attr]
        return torch.bmm(rows, matrices.mT if transposed else matrices)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        rows, matrices = ctx.saved_tensors
        ctx.factors_of_matrices.append((upstream, rows) if ctx.transposed else (rows, upstream))
        return torch.bmm(upstream, matrices if ctx.transposed else matrices.mT), None, None
