"""Matrix products in 8-bit integers, which a CPU with VNNI does four times as fast as float32 ones."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import torch
from torch import Tensor, nn

_allowed = ContextVar("rounding", default=False)
is_rounding = _allowed.get


@contextmanager
def rounding(allowed: bool = True) -> Iterator[None]:
    """Within this, and in this thread, a frozen model uses its rounded matrices. A search does; scoring does not."""
    token = _allowed.set(allowed)
    try:
        yield
    finally:
        _allowed.reset(token)


class Rounded:
    """A linear layer (N, K) for inputs whose columns lie within ``reach`` of ``centre``, both (K,). Others are clipped.

    The scales are fixed and integer sums are exact, so a row's product does not depend on the other rows.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, centre: Tensor, reach: Tensor) -> None:
        steps = reach.clamp(min=1e-6) / 127
        self.gains, self.shifts = 1 / steps, 128.5 - centre / steps  # the half makes the cast to integers round
        scaled = weight * steps
        scales = scaled.abs().amax(1).clamp(min=1e-20) / 127
        whole = scaled.div_(scales[:, None]).round_().to(torch.int8)
        zeros = torch.zeros(len(weight), dtype=torch.long)
        self.matrix = torch.ops.onednn.qlinear_prepack(whole, [64, len(steps)]), scales, zeros
        # The centre is the byte 128. Told so, oneDNN would take its share off at every product.
        self.bias = nn.functional.linear(centre, weight, bias) - 128 * scales * scaled.sum(1)

    def __call__(self, inputs: Tensor, bias: Tensor | None = None) -> Tensor:
        """``bias`` (N,) stands in for the attribute of that name."""
        bias = self.bias if bias is None else bias
        whole = torch.addcmul(self.shifts, inputs, self.gains).clamp_(0, 255)
        unsigned = whole.short().byte()  # one cast is slower than these two, and oneDNN is slow on signed bytes
        return torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, 0, *self.matrix, bias, 1.0, 0, torch.float32, "none", [], ""
        )
