"""Two reductions over the whole vocabulary, in the forms that are fastest on a CPU."""

import math

import torch
from torch import Tensor

BLOCK = 64
IN_CACHE = 1 << 20  # scores
LOG2_E = math.log2(math.e)


def log_total(scores: Tensor) -> Tensor:
    """``scores.logsumexp(1)``. On a CPU, PyTorch's ``exp2`` can be four times as fast as its ``exp``."""
    if not scores.is_cpu:
        return scores.logsumexp(1)
    totals = []
    for rows in scores.split(max(1, IN_CACHE // scores.shape[1])):
        largest = rows.amax(1)
        totals.append(largest + torch.add(-LOG2_E * largest[:, None], rows, alpha=LOG2_E).exp2_().sum(1).log())
    return torch.cat(totals)


def top(scores: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """``scores.topk(k)``: the best words lie in the k blocks with the best maxima, or after the last whole block."""
    rows, words = scores.shape
    blocks = words // BLOCK
    if blocks < 4 * k or not scores.is_cpu:
        return scores.topk(min(k, words))
    best_blocks = scores[:, : blocks * BLOCK].unflatten(1, (blocks, BLOCK)).amax(-1).topk(k).indices
    inside = (best_blocks[..., None] * BLOCK + torch.arange(BLOCK)).flatten(1)
    contenders = torch.cat([inside, torch.arange(blocks * BLOCK, words).expand(rows, -1)], 1)
    best, picks = scores.gather(1, contenders).topk(k)
    return best, contenders.gather(1, picks)
