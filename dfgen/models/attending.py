"""Attention's products, with gradients that are gathered in one product and not summed a word at a time."""

from typing import Any

import torch
from torch import Tensor


def reused(matrices: Tensor) -> Tensor:
    """Mark ``matrices`` (B, N, M) as ones that ``times`` will multiply at every step."""
    return _Collected.apply(matrices) if matrices.requires_grad else matrices


def times(rows: Tensor, matrices: Tensor, transposed: bool = False) -> Tensor:
    """``rows`` (B, 1, N) times ``matrices`` or their transposes."""
    if hasattr(matrices.grad_fn, "factors"):
        return _Deferred.apply(rows, matrices, transposed)
    return torch.bmm(rows, matrices.mT if transposed else matrices)


class _Collected(torch.autograd.Function):
    """Its backward runs after all the products', and sums the outer products that they left in ``factors``."""

    @staticmethod
    def forward(ctx: Any, matrices: Tensor) -> Tensor:
        widen = matrices.is_cpu and matrices.dtype == torch.bfloat16  # products this thin are faster in float32
        ctx.factors, ctx.matrices = [], matrices.detach().float() if widen else matrices.detach()
        ctx.set_materialize_grads(False)
        return matrices.view_as(matrices)

    @staticmethod
    def backward(ctx: Any, other_uses: Tensor | None) -> Tensor | None:
        if not ctx.factors:
            return other_uses
        left, right = (torch.cat(side, 1) for side in zip(*ctx.factors, strict=True))
        ctx.factors.clear()
        return left.mT @ right if other_uses is None else left.mT @ right + other_uses


class _Deferred(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, rows: Tensor, matrices: Tensor, transposed: bool) -> Tensor:
        ctx.source = source = matrices.grad_fn
        ctx.rows, ctx.transposed = rows.detach().to(source.matrices.dtype), transposed  # type: ignore[union-attr]
        return _bmm(ctx.rows, ctx.source.matrices, transposed).to(matrices.dtype)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, None, None]:
        upstream = upstream.to(ctx.rows.dtype)
        ctx.source.factors.append((upstream, ctx.rows) if ctx.transposed else (ctx.rows, upstream))
        return _bmm(upstream, ctx.source.matrices, not ctx.transposed), None, None


def _bmm(rows: Tensor, matrices: Tensor, transposed: bool) -> Tensor:
    """In the operands' type: autocast leaves a product with ``out`` alone."""
    return torch.bmm(rows, matrices.mT if transposed else matrices, out=rows.new_empty(0))
