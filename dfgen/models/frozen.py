"""The output layer as a search uses it: every word's logit, for a few rows, many times over."""

import torch
from torch import Tensor
from torch.nn.functional import embedding

from dfgen.hardware import has_int8
from dfgen.models.layers import linear


class FrozenTable:
    """With ``fast``, a CPU that multiplies 8-bit integers takes the first ``width`` columns that way.

    Each word and each row of features has a scale of its own, and integer sums are exact, so a row's logits do not
    depend on the other rows. The last few columns, the bias and the state term, are large and stay in float32.
    """

    def __init__(self, table: Tensor, width: int, fast: bool) -> None:
        self.exact, self.width = table, width
        self.rounded = None
        if fast and has_int8(table.device):
            steps, scales = _steps(table[:, :width])
            packed = torch.ops.onednn.qlinear_prepack(steps.to(torch.int8), [64, width])
            self.rounded = packed, scales.flatten(), torch.zeros(len(table), dtype=torch.long)
            self.rest = table[:, width:].contiguous()
            self.latest = torch.empty(0), torch.empty(0)

    def logits(self, features: Tensor, among: Tensor | None = None) -> Tensor:
        """(B, V), or (B, C) for each row's own words ``among``."""
        if among is not None:
            return torch.bmm(features[:, None], embedding(among, self.exact).mT).squeeze(1)
        if self.rounded is None:
            return linear(features, self.exact)
        steps, scales = _steps(features[:, : self.width])
        unsigned = steps.add_(128).to(torch.uint8)  # signed ones would take oneDNN's slow reference loop
        logits = torch.ops.onednn.qlinear_pointwise.default(
            unsigned, 1.0, 128, *self.rounded, None, 1.0, 0, torch.float32, "none", [], ""
        )
        return torch.addcmul(self._offsets(features[:, self.width :]), logits, scales, out=logits)

    def _offsets(self, features: Tensor) -> Tensor:
        """What the last columns add. It is one row for a whole search, whose drafts share one s."""
        if (features != features[:1]).any():
            return linear(features, self.rest)
        seen, offsets = self.latest
        if not torch.equal(seen, features[:1]):
            _, offsets = self.latest = features[:1], linear(features[:1], self.rest)
        return offsets


def _steps(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Whole numbers from -127 to 127, and each row's scale."""
    scales = rows.abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
    return (rows / scales).round_(), scales
