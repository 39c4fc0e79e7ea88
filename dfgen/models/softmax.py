"""The output layer, where most of the time goes. Every model's logits are ``features @ table.T``."""

from typing import Any

import torch
from torch import Tensor

from dfgen.models.layers import linear

LOGITS_AT_ONCE = 1 << 25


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
        for chunk in _chunks(len(flat), 8 * len(table))
    ]
    return torch.cat(nats).view_as(targets)


def weighted_nats(
    features: Tensor, table: Tensor, targets: Tensor, weights: Tensor, offsets: Tensor | None = None
) -> Tensor:
    """The sum of ``weights * token_nats(...)``, with gradients for ``features`` and ``table``."""
    return _WeightedNats.apply(features.flatten(0, -2), table, targets.reshape(-1, 1), weights.reshape(-1, 1), offsets)


class _WeightedNats(torch.autograd.Function):
    """Loss and gradients in one pass. One buffer is in turn the logits, the probabilities and the logits' gradient."""

    @staticmethod
    def forward(
        ctx: Any, features: Tensor, table: Tensor, targets: Tensor, weights: Tensor, offsets: Tensor | None
    ) -> Tensor:
        total = weights.new_zeros(())
        feature_gradients, table_gradient = [], None
        chunks = _chunks(len(features), len(table))
        space = features.new_empty(len(features[chunks[0]]), len(table))
        for chunk in chunks:
            buffer = torch.mm(features[chunk], table.T, out=space[: len(features[chunk])])  # (tokens, C)
            if offsets is not None:
                buffer += offsets.to(buffer.dtype)
            torch.softmax(buffer, -1, out=buffer)
            places = torch.arange(len(buffer), device=buffer.device)[:, None], targets[chunk]
            hits = buffer[places].to(weights.dtype)
            total -= (weights[chunk] * hits.clamp(min=1e-37).log()).sum()
            buffer[places] = (hits - 1).to(buffer.dtype)  # scatter_ would copy the whole buffer to float32
            scales = weights[chunk].to(buffer.dtype)
            feature_gradients.append((buffer @ table).mul_(scales))
            weighted = features[chunk] * scales
            table_gradient = (
                buffer.T @ weighted if table_gradient is None else table_gradient.addmm_(buffer.T, weighted)
            )
        ctx.save_for_backward(torch.cat(feature_gradients), table_gradient)
        return total

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        features, table = ctx.saved_tensors
        return features * upstream, table * upstream, None, None, None
