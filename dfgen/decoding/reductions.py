"""Two reductions over the whole vocabulary, in the forms that are fastest on a CPU."""

import math

import torch
from torch import Tensor
from torch.nn.functional import pad

HEAP_FROM = 64  # times k: in rows this long `topk` uses a heap, which is several times as fast as its other way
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
    if k == 1 and scores.is_cpu:  # NumPy's is vectorised
        picks = torch.from_numpy(scores.numpy().argmax(1, keepdims=True))
        return scores.gather(1, picks), picks
    rows, words = scores.shape
    block = 128 if k <= 4 else 64  # wide blocks are quicker to scan, and slower to choose from
    blocks = words // block
    if blocks < 4 * k or not scores.is_cpu:
        return scores.topk(min(k, words))
    maxima = scores[:, : blocks * block].unflatten(1, (blocks, block)).amax(-1).nan_to_num_()  # above the padding
    best_blocks = pad(maxima, (0, max(0, HEAP_FROM * k - blocks)), value=-torch.inf).topk(k).indices
    inside = (best_blocks[..., None] * block + torch.arange(block)).flatten(1)
    contenders = torch.cat([inside, torch.arange(blocks * block, words).expand(rows, -1)], 1)
    best, picks = scores.gather(1, contenders).topk(k)
    return best, contenders.gather(1, picks)
