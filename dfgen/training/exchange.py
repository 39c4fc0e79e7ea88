"""How CPU ranks average their gradients.

Gloo's own all-reduce of sparse gradients corrupts the heap once in a few thousand steps on a busy machine, so the
rows travel as plain arrays.
"""

from typing import Any

import torch
from torch import Tensor, distributed
from torch.futures import Future

from dfgen.training.optimizer import by_row


def average(_: object, bucket: distributed.GradBucket) -> Future[Tensor]:
    """A communication hook for DDP. It waits for the exchange, since the same cores do both that and the training."""
    gradient, ranks = bucket.buffer(), distributed.get_world_size()
    if gradient.is_sparse:
        shares: list[Any] = [None] * ranks
        distributed.all_gather_object(shares, [part.numpy() for part in by_row(gradient)])
        rows, sums = (torch.cat([torch.from_numpy(part) for part in side]) for side in zip(*shares, strict=True))
        gradient = torch.sparse_coo_tensor(rows[None], sums / ranks, gradient.shape, check_invariants=False)
    else:
        distributed.all_reduce(gradient.div_(ranks))
    done: Future[Tensor] = Future()
    done.set_result(gradient)
    return done
