"""Adam with gradient clipping, which touches only the rows of a word table that a batch used."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


class LazyAdam(torch.optim.Adam):
    """Dense gradients get PyTorch's fused Adam. Sparse ones get its form without momentum, a row at a time.

    Momentum would only spread a rare word's update over the next few steps, so the whole update is made at once. A
    row keeps one second moment, which catches up on the decay it missed when the row is next used.
    """

    def __init__(
        self, parameters: Iterable[Tensor], lr: float, max_norm: float | None, weight_decay: float = 0.0
    ) -> None:
        super().__init__(parameters, lr=lr, weight_decay=weight_decay, decoupled_weight_decay=True, fused=True)
        self.max_norm = max_norm

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            (group,) = self.param_groups
            sparse = {p: by_row(p.grad) for p in group["params"] if p.grad is not None and p.grad.is_sparse}
            for table in sparse:
                table.grad = None
            gradients = [p.grad for p in group["params"] if p.grad is not None] + [g for _, g in sparse.values()]
            if self.max_norm:
                norm = torch.nn.utils.get_total_norm(gradients, foreach=True)
                if not norm.is_cpu or norm > self.max_norm:  # only on a CPU is it free to look
                    torch._foreach_mul_(gradients, (self.max_norm / (norm + 1e-6)).clamp(max=1))
            for table, (rows, gradient) in sparse.items():
                self._update_rows(table, rows, gradient, group)
        super().step()
        return loss

    def _update_rows(self, table: Tensor, rows: Tensor, gradient: Tensor, group: dict[str, Any]) -> None:
        state, decay = self.state[table], group["betas"][1]
        if not state:
            state.update(step=torch.zeros(()), seen=table.new_zeros(len(table)), squares=table.new_zeros(len(table)))
        step = state["step"].add_(1)
        fresh = torch.linalg.vector_norm(gradient, dim=1).square() / gradient.shape[1]
        squares = state["squares"][rows] * decay ** (step - state["seen"][rows]) + (1 - decay) * fresh
        state["squares"][rows] = squares
        kept = (1 - group["lr"] * group["weight_decay"] * (gradient.shape[1] > 1)) ** (step - state["seen"][rows])
        state["seen"][rows] = step
        rates = -group["lr"] / ((squares / (1 - decay**step)).sqrt() + group["eps"])
        table.index_copy_(0, rows, gradient.mul_(rates[:, None]).addcmul_(table.index_select(0, rows), kept[:, None]))


def by_row(gradient: Tensor) -> tuple[Tensor, Tensor]:
    """The rows that a sparse gradient touches, and each one's sum. It is several times faster than ``coalesce``."""
    words, order = gradient._indices()[0].sort(stable=True)
    rows, counts = words.unique_consecutive(return_counts=True)
    return rows, embedding_bag(order, gradient._values(), counts.cumsum(0) - counts, mode="sum")
