"""The paper's classifier, a Bi-LSTM. Ours also embeds each token's bigram, and max-pools the states."""

from collections import Counter
from itertools import pairwise
from typing import Self

import torch
from torch import Tensor, nn

from dfgen.classifier.network import Network
from dfgen.classifier.settings import Settings
from dfgen.classifier.text import tokenise

UNKNOWN = 0
MOST_ENTRIES = 30_000  # of tokens, and of bigrams
BIGRAM_SIZE = 32
TOKEN_DROPOUT = 0.3


class BiLSTM(Network):
    learning_rate = 5e-3
    chunk = 20_000

    def __init__(
        self,
        classes: int,
        tokens: list[str],
        bigrams: list[int],
        embedding_size: int,
        hidden_size: int,
        dropout: float,
        max_length: int,
    ) -> None:
        super().__init__()
        self.blueprint = {
            "classes": classes,
            "embedding_size": embedding_size,
            "hidden_size": hidden_size,
            "dropout": dropout,
            "max_length": max_length,
            "tokens": tokens,
            "bigrams": bigrams,
        }
        self.ids, self.max_length = _number(tokens), max_length
        self.bigrams = nn.Buffer(torch.tensor([-1, *bigrams]), persistent=False)  # sorted codes; -1 is the unknown
        self.token_embedding = nn.Embedding(len(tokens) + 1, embedding_size)
        self.bigram_embedding = nn.Embedding(len(bigrams) + 1, BIGRAM_SIZE)
        self.rightward = nn.LSTM(embedding_size + BIGRAM_SIZE, hidden_size, batch_first=True)
        self.leftward = nn.LSTM(embedding_size + BIGRAM_SIZE, hidden_size, batch_first=True)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(2 * hidden_size, classes)
        nn.init.normal_(self.token_embedding.weight, std=0.03)
        nn.init.zeros_(self.bigram_embedding.weight)

    @classmethod
    def untrained(cls, texts: list[str], classes: int, settings: Settings) -> Self:
        """With the commonest tokens of ``texts``, and the bigrams that recur in them."""
        sentences = [tokenise(text)[: settings.max_length] for text in texts]
        counts = Counter(token for sentence in sentences for token in sentence)
        ids = _number([token for token, _ in counts.most_common(MOST_ENTRIES)])
        pairs = Counter(
            ids[first] * (len(ids) + 1) + ids[second]
            for sentence in sentences
            for first, second in pairwise(sentence)
            if first in ids and second in ids
        )
        bigrams = sorted(code for code, count in pairs.most_common(MOST_ENTRIES) if count >= 3)
        sizes = settings.embedding_size, settings.hidden_size
        return cls(classes, list(ids), bigrams, *sizes, settings.dropout, settings.max_length)

    def encode(self, texts: list[str]) -> list[list[int]]:
        sentences = (tokenise(text)[: self.max_length] for text in texts)
        return [[self.ids.get(token, UNKNOWN) for token in sentence] or [UNKNOWN] for sentence in sentences]

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        if self.training:
            ids = ids.masked_fill(torch.rand(ids.shape, device=ids.device) < TOKEN_DROPOUT, UNKNOWN)
        inputs = torch.cat([self.token_embedding(ids), self.bigram_embedding(self._bigram_ids(ids))], -1)  # [B, T, E]
        inputs = self.dropout(inputs)
        # Two LSTMs, as packed sequences are slow on a CPU. Pooling does not mind that one's states are reversed.
        states = torch.cat([self.rightward(inputs)[0], self.leftward(_reverse(inputs, mask))[0]], -1)  # [B, T, 2H]
        pooled = states.masked_fill(~mask[..., None], -1).max(1).values  # [B, 2H]; no state is below -1
        return self.output(self.dropout(pooled))

    def _bigram_ids(self, ids: Tensor) -> Tensor:
        previous = nn.functional.pad(ids[:, :-1], (1, 0), value=UNKNOWN)
        codes = previous * (len(self.ids) + 1) + ids
        places = torch.searchsorted(self.bigrams, codes, right=True) - 1
        return places.where(self.bigrams[places] == codes, UNKNOWN)


def _number(tokens: list[str]) -> dict[str, int]:
    return {token: index for index, token in enumerate(tokens, UNKNOWN + 1)}


def _reverse(inputs: Tensor, mask: Tensor) -> Tensor:
    """Each text back to front, its padding still last."""
    rows, steps = (torch.arange(size, device=mask.device) for size in mask.shape)
    places = (mask.sum(1, keepdim=True) - 1 - steps) % len(steps)  # [B, T]
    return inputs.flatten(0, 1).index_select(0, (rows[:, None] * len(steps) + places).flatten()).view_as(inputs)
