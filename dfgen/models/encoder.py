"""The bidirectional GRU of section 3.3."""

import torch
from torch import Tensor, nn

from dfgen.models.layers import GRU


class Encoder(nn.Module):
    def __init__(self, embedding: int, hidden: int) -> None:
        super().__init__()
        # Two GRUs rather than one over packed sequences, which would need the lengths on the host.
        self.rightward = GRU(embedding, hidden)
        self.leftward = GRU(embedding, hidden)

    def forward(self, embedded: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """The posts' hidden states (B, T, 2H), and the decoder's first state (B, H). ``present`` marks real words."""
        posts, places = present.shape
        numbers = torch.arange(posts, device=present.device)
        mirrored = (present.sum(1) - 1 - torch.arange(places, device=present.device)[:, None]) % places  # (T, B)
        order = (mirrored * posts + numbers).flatten()

        def mirror(sequences: Tensor) -> Tensor:
            """Each post's words in reverse, with its padding still after them."""
            return sequences.flatten(0, 1).index_select(0, order).unflatten(0, (places, posts))

        steps = embedded.transpose(0, 1).contiguous()
        rightward, leftward = self.rightward.states(steps), mirror(self.leftward.states(mirror(steps)))  # (T, B, H)
        return torch.cat([rightward.transpose(0, 1), leftward.transpose(0, 1)], -1), leftward[0].tanh()
