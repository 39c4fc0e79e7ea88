"""The output layer, where most of the time goes. Every model's logits are ``features @ table.T``."""

from typing import Any

import torch
from torch import Tensor

from dfgen.models.products import laid_out, linear

LOGITS_AT_ONCE = 1 << 26
DEPTH = 60  # nats below zero at which `_odds` puts a target's logit


def compute_dtype(like: Tensor) -> torch.dtype:
    """The type that matrix products run in just now."""
    device = like.device.type
    mixed = torch.amp.is_autocast_available(device) and torch.is_autocast_enabled(device)
    return torch.get_autocast_dtype(device) if mixed else like.dtype


def side_by_side(parts: list[Tensor]) -> Tensor:
    """Join columns, and fill up with zeros to a width that matrix kernels like."""
    dtype = compute_dtype(parts[0])
    filler = parts[0].new_zeros(*parts[0].shape[:-1], -sum(part.shape[-1] for part in parts) % 8)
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


def _odds(
    features: Tensor, table: Tensor, targets: Tensor, weights: Tensor, offsets: Tensor | None
) -> tuple[Tensor, Tensor]:
    """(C, tokens) numbers in proportion to each token's probabilities, and their totals.

    Far below zero a sigmoid is the exponential, and a CPU takes it within the product. That leaves the softmax for
    other devices, for the few words of a sample, and for a target so unlikely that other words would come near zero.
    """
    if features.is_cpu and offsets is None:
        shifts = -DEPTH - (features * table[targets]).sum(1)
        odds = laid_out(features, shifts.to(features.dtype), sigmoid=True)(table)
        totals = odds.sum(0)
        if (totals[weights != 0] < 1e-7).all():
            return odds, totals
    logits = laid_out(table, offsets if offsets is None else offsets.to(table.dtype))(features)
    return torch.softmax(logits, -1, out=logits).T, features.new_ones(len(features))


class _WeightedNats(torch.autograd.Function):
    """Loss and gradients in one pass. One buffer holds in turn the odds and the logits' gradient."""

    @staticmethod
    def forward(
        ctx: Any, features: Tensor, table: Tensor, targets: Tensor, weights: Tensor, offsets: Tensor | None
    ) -> Tensor:
        total = weights.new_zeros(())
        feature_gradients, table_gradient = [], None
        for chunk in _chunks(len(features), len(table)):
            buffer, totals = _odds(features[chunk], table, targets[chunk], weights[chunk], offsets)
            places = targets[chunk], torch.arange(len(totals), device=totals.device)
            hits, totals = buffer[places].to(weights.dtype), totals.to(weights.dtype)
            total -= (weights[chunk] * (hits / totals).clamp(min=1e-37).log()).sum()
            buffer[places] = (hits - totals).to(buffer.dtype)  # scatter_ would copy the whole buffer to float32
            scales = (weights[chunk] / totals).to(buffer.dtype)[:, None]
            weighted = features[chunk] * scales
            if buffer.is_contiguous():  # each layout has its own fastest products
                of_features, of_table = (table.T @ buffer).T, laid_out(weighted.T)(buffer)
            else:
                of_features, of_table = buffer.T @ table, buffer @ weighted
            feature_gradients.append(of_features * scales)
            table_gradient = of_table if table_gradient is None else table_gradient.add_(of_table)
            del buffer  # before the next one is made
        ctx.save_for_backward(torch.cat(feature_gradients), table_gradient)
        return total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        features, table = ctx.saved_tensors
        return features * upstream, table * upstream, None, None, None
