"""Matrix products outside autograd, in oneDNN's fastest form on a CPU.

PyTorch sends float32 products to MKL, which runs at half of oneDNN's speed on AMD processors. And each of its
bfloat16 products copies one matrix into oneDNN's layout, which a loop need only do once.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from dfgen.hardware import has_bf16

Product = Callable[[Tensor], Tensor]

ROWS = 16


def suits_onednn(like: Tensor) -> bool:
    if like.dtype == torch.bfloat16:
        return like.is_cpu and has_bf16(like.device)
    return like.is_cpu and like.dtype == torch.float32 and torch.backends.mkldnn.is_available()


def is_replying(inputs: Tensor) -> bool:
    """Whether ``inputs`` are plain float32 on a CPU, and no gradient is wanted."""
    if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu"):
        return False
    return inputs.dtype == torch.float32 and suits_onednn(inputs)


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return (_onednn_linear if is_replying(inputs) else nn.functional.linear)(inputs, weight, bias)


def laid_out(weight: Tensor, bias: Tensor | None = None, sigmoid: bool = False) -> Product:
    """``linear`` with these parameters, for many rows or many calls. Its sigmoid costs no pass of its own."""
    if suits_onednn(weight):
        weight = torch.ops.mkldnn._reorder_linear_weight(weight.detach(), 64)
        return partial(_onednn_linear, weight=weight, bias=bias, then="sigmoid" if sigmoid else "none")
    plain = partial(nn.functional.linear, weight=weight, bias=bias)
    return (lambda inputs: plain(inputs).sigmoid_()) if sigmoid else plain


def in_few_shapes(product: Product, inputs: Tensor) -> Tensor:
    """``product(inputs)``, on a multiple of ``ROWS`` rows.

    oneDNN compiles and keeps a kernel for each number of rows, and a search meets hundreds as its replies end.
    """
    count = inputs.shape[:-1].numel()
    if count < ROWS or count % ROWS == 0:
        return product(inputs)
    rows = inputs.flatten(0, -2)
    return product(torch.cat([rows, rows[: -count % ROWS]]))[:count].unflatten(0, inputs.shape[:-1])


def _onednn_linear(inputs: Tensor, weight: Tensor, bias: Tensor | None, then: str = "none") -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, then, [], "")
