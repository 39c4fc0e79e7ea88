"""The usage heads of section 3.4.2: how well each word suits a state.

Both write that score as a short product, ``head(usage)[word] · head.basis(s)``, so that it rides in the output layer's
matrix product as a few more columns.
"""

import math

import torch
from torch import Tensor, nn

from dfgen.errors import InputError


class ClassHead(nn.Module):
    """Equation 7: a softmax over the classes of one word."""

    def __init__(self, usage: int, classes: int) -> None:
        super().__init__()
        self.width = classes
        self.project = nn.Linear(usage, classes)

    def forward(self, usage: Tensor) -> Tensor:
        return self.project(usage).softmax(-1)  # (V, K)

    def basis(self, states: Tensor) -> Tensor:
        return (states[:, None] == torch.arange(self.width, device=states.device)).float()  # (B, K)


class KernelHead(nn.Module):
    """Equation 8: a Gaussian around the word's own level. It is computed at a few nodes, and interpolated to s."""

    nodes: Tensor
    gaps: Tensor

    def __init__(self, usage: int, sigma: float) -> None:
        super().__init__()
        if sigma < 0.1:
            raise InputError(f"model.sigma is at least 0.1, not {sigma}")
        self.sigma = sigma
        self.width = max(12, math.ceil(3.5 / sigma))  # keeps the interpolation's error under 1e-4
        self.project = nn.Linear(usage, 1)
        nodes = (1 - torch.cos(torch.linspace(0, math.pi, self.width))) / 2  # Chebyshev's, on [0, 1]
        self.register_buffer("nodes", nodes, persistent=False)
        self.register_buffer("gaps", nodes[:, None] - nodes, persistent=False)

    def forward(self, usage: Tensor) -> Tensor:
        distances = self.project(usage).sigmoid() - self.nodes  # (V, K)
        return torch.exp(distances.square() / (-2 * self.sigma**2)) / (math.sqrt(2 * math.pi) * self.sigma)

    def basis(self, states: Tensor) -> Tensor:
        """Lagrange's polynomials at each state."""
        factors = (states[:, None, None] - self.nodes) / self.gaps  # (B, K, K)
        return factors.masked_fill(self.gaps == 0, 1).prod(-1)
