"""The output layer, where most of the time goes. Every model's logits are ``features @ table.T``."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from dfgen.models.products import laid_out, linear

LOGITS_AT_ONCE = 1 << 26
DEPTH = 60  # nats below zero at which `_by_sigmoid` puts a target's logit


def compute_dtype(like: Tensor) -> torch.dtype:
    """The type that matrix products run in just now."""
    device = like.device.type
    mixed = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return torch.get_autocast_dtype(device) if mixed else like.dtype


def side_by_side(parts: list[Tensor]) -> Tensor:
    """Join columns, and fill up with ones to a width that matrix kernels like. They shift all logits alike."""
    dtype = compute_dtype(parts[0])
    filler = parts[0].new_ones(*parts[0].shape[:-1], 8 - sum(part.shape[-1] for part in parts) % 8)
    return torch.cat([part.to(dtype) for part in (*parts, filler)], -1)


def _chunks(tokens: int, words: int) -> list[slice]:
    size = max(1, LOGITS_AT_ONCE // words)
    size -= size % 128 if size > 128 else 0  # few distinct shapes, so matrix kernels are reused
    return [slice(start, start + size) for start in range(0, tokens, size)]


@torch.no_grad()
def token_nats(features: Tensor, table: Tensor, targets: Tensor, offsets: Tensor | None = None) -> Tensor:
    """Minus the log-probability of each of ``targets``, in their shape."""
    flat, wanted = features.flatten(0, -2), targets.reshape(-1, 1)
    nats = [
        -linear(flat[chunk], table, offsets).log_softmax(-1, dtype=torch.float32).gather(1, wanted[chunk])
        for chunk in _chunks(len(flat), 16 * len(table))
    ]
    return torch.cat(nats).view_as(targets)


def weighted_nats(
    features: Tensor, table: Tensor, targets: Tensor, weights: Tensor, offsets: Tensor | None = None
) -> Tensor:
    """The sum of ``weights * token_nats(...)``, with gradients for ``features`` and ``table``."""
    return _WeightedNats.apply(features.flatten(0, -2), table, targets.flatten(), weights.flatten(), offsets)


class _Odds(NamedTuple):
    words: Tensor  # (C, tokens), in proportion to each token's probabilities
    totals: Tensor  # (tokens,)
    rows: Tensor  # (tokens, F): the table's rows, summed by these odds


def _by_softmax(features: Tensor, table: Tensor, offsets: Tensor | None) -> _Odds:
    buffer = laid_out(table, offsets if offsets is None else offsets.to(table.dtype))(features)
    torch.softmax(buffer, -1, out=buffer)
    return _Odds(buffer.T, features.new_ones(len(features)), buffer @ table)


def _by_sigmoid(features: Tensor, table: Tensor, targets: Tensor, weights: Tensor) -> _Odds | None:
    """Two products and no other pass: far below zero a sigmoid is the exponential, and a last column of ones sums it.

    It gives up if a target is so unlikely, by some 45 nats, that other words come near zero.
    """
    shifts = -DEPTH - (features * table[targets]).sum(1)
    words = laid_out(features, shifts.to(features.dtype), sigmoid=True)(table)
    rows = (table.T @ words).T
    return _Odds(words, rows[:, -1], rows) if (rows[weights != 0, -1] < 1e-7).all() else None


class _WeightedNats(torch.autograd.Function):
    """Loss and gradients in one pass. One buffer holds in turn the odds and the logits' gradient."""

    @staticmethod
    def forward(
        ctx: Any, features: Tensor, table: Tensor, targets: Tensor, weights: Tensor, offsets: Tensor | None
    ) -> Tensor:
        total = weights.new_zeros(())
        feature_gradients, table_gradient = [], None
        sigmoid = table.is_cpu and offsets is None and bool((table[:, -1] == 1).all())
        for chunk in _chunks(len(features), len(table)):
            some, wanted, scales = features[chunk], targets[chunk], weights[chunk]
            odds = _by_sigmoid(some, table, wanted, scales) if sigmoid else None
            buffer, totals, rows = odds or _by_softmax(some, table, offsets)
            places = wanted, torch.arange(len(some), device=some.device)
            hits, totals = buffer[places].to(scales.dtype), totals.to(scales.dtype)
            total -= (scales * (hits / totals).clamp(min=1e-37).log()).sum()
            buffer[places] = (hits - totals).to(buffer.dtype)  # scatter_ would copy the whole buffer to float32
            scales, shares = (column.to(some.dtype)[:, None] for column in (scales, scales / totals))
            feature_gradients.append((table[wanted] * -scales).addcmul_(rows, shares))
            gradient = laid_out((some * shares).T)(buffer) if odds else buffer @ (some * shares)
            table_gradient = gradient if table_gradient is None else table_gradient.add_(gradient)
            del odds, buffer  # before the next are made
        ctx.save_for_backward(torch.cat(feature_gradients), table_gradient)
        return total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        features, table = ctx.saved_tensors
        return features * upstream, table * upstream, None, None, None
