"""Two reductions over the whole vocabulary, in the forms that are fastest on a CPU."""

import math

import torch
from torch import Tensor

IN_CACHE = 1 << 20  # scores
IN_RANGE = 60  # nats; sums further from 1 come near the ends of float32
LOG2_E = math.log2(math.e)


def log_total(scores: Tensor) -> Tensor:
    """``scores.logsumexp(1)``. On a CPU, PyTorch's ``exp2`` can be four times as fast as its ``exp``."""
    if scores.is_cpu:
        chunks = scores.split(max(1, IN_CACHE // scores.shape[1]))
        totals = torch.cat([(LOG2_E * rows).exp2_().sum(1) for rows in chunks]).log_()
        if totals.abs().max() < IN_RANGE:
            return totals
    return scores.logsumexp(1)


def top(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """``scores.topk(k)``: the best words lie in the k blocks with the best maxima, or after the last whole block."""
    rows, words = scores.shape
    block = 256 if k == 1 else 128 if k <= 4 else 64  # wide blocks are quicker to scan, and slower to choose from
    blocks = words // block
    if blocks < 4 * k or not scores.is_cpu:
        return scores.topk(min(k, words))
    best_blocks = scores[:, : blocks * block].unflatten(1, (blocks, block)).amax(-1).topk(k).indices
    inside = (best_blocks[..., None] * block + torch.arange(block)).flatten(1)
    contenders = torch.cat([inside, torch.arange(blocks * block, words).expand(rows, -1)], 1)
    best, picks = scores.gather(1, contenders).topk(k)
    return best, contenders.gather(1, picks)
