"""The automatic metrics. One process evaluates, so none of them synchronises. Text comes as lists of words."""

from collections import Counter
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F
from torchmetrics import Metric

from dfgen.data import vocabulary
from dfgen.evaluation.ngrams import Sentences, bleu, bleu_counts, count_ngrams
from dfgen.evaluation.vectors import WordVectors

UNK = vocabulary.SPECIALS[vocabulary.UNK]


class Perplexity(Metric):
    nats: Tensor
    tokens: Tensor

    def __init__(self) -> None:
        super().__init__(sync_on_compute=False)
        self.add_state("nats", torch.tensor(0, dtype=torch.float64), "sum")
        self.add_state("tokens", torch.tensor(0), "sum")

    def update(self, nats: Tensor | float, tokens: Tensor | int) -> None:
        """Add negative log-likelihoods and the numbers of tokens they cover: totals, or one for each reply."""
        self.nats += torch.as_tensor(nats, dtype=torch.float64, device=self.device).detach().sum()
        self.tokens += torch.as_tensor(tokens, dtype=torch.int64, device=self.device).sum()

    def compute(self) -> Tensor:
        return (self.nats / self.tokens.clamp(min=1)).exp()


class _WholeOutput(Metric):
    """A metric that is no sum over replies, and so keeps them all."""

    replies: list[tuple[str, ...]]

    def __init__(self) -> None:
        super().__init__(sync_on_compute=False)
        self.add_state("replies", [])

    def update(self, replies: Sentences) -> None:
        self.replies.extend(map(tuple, replies))


class Distinct(_WholeOutput):
    """Distinct n-grams over all n-grams. ``compute`` gives the ratio, and ``count`` its numerator."""

    def __init__(self, n: int) -> None:
        super().__init__()
        self.n = n

    def count(self) -> int:
        return int(count_ngrams(self.replies, self.n).shape[1])

    def compute(self) -> Tensor:
        return _share(self.count(), sum(max(len(reply) - self.n + 1, 0) for reply in self.replies))


class Blandness(_WholeOutput):
    """The share of the commonest reply."""

    def compute(self) -> Tensor:
        return _share(max(Counter(self.replies).values(), default=0), len(self.replies))


class Bleu(Metric):
    """Corpus BLEU up to n-grams, unsmoothed, with one reference for each reply."""

    counts: Tensor

    def __init__(self, n: int) -> None:
        super().__init__(sync_on_compute=False)
        self.n = n
        self.add_state("counts", torch.zeros(1 + 2 * n, dtype=torch.int64), "sum")

    def update(self, replies: Sentences, references: Sentences) -> None:
        self.counts += torch.as_tensor(bleu_counts(replies, references, self.n).sum(axis=0), device=self.device)

    def compute(self) -> Tensor:
        return torch.as_tensor(bleu(self.counts.cpu().numpy()))


class Average(Metric):
    """The cosine between the mean word vectors of reply and reference; 0 where either has no known word."""

    cosines: list[Tensor]

    def __init__(self, vectors: WordVectors) -> None:
        super().__init__(sync_on_compute=False)
        self.vectors = vectors
        self.add_state("cosines", [], "cat")

    def update(self, replies: Sentences, references: Sentences) -> None:
        self.cosines.append(F.cosine_similarity(self._embed(replies), self._embed(references)).clamp(-1, 1))

    def per_reply(self) -> list[float]:
        return [cosine for batch in self.cosines for cosine in batch.tolist()]

    def compute(self) -> Tensor:
        cosines = self.per_reply()
        return _share(sum(cosines), len(cosines))

    def _embed(self, sentences: Sentences) -> Tensor:
        index = self.vectors.index
        known = [[index[word] for word in sentence if word in index and word != UNK] for sentence in sentences]
        used, ids = np.unique(np.array([i for row in known for i in row], dtype=np.int64), return_inverse=True)
        offsets = torch.tensor([0, *map(len, known)]).cumsum(0)[:-1]
        return self._pool(torch.from_numpy(ids), torch.from_numpy(self.vectors.matrix[used]), offsets)

    def _pool(self, ids: Tensor, table: Tensor, offsets: Tensor) -> Tensor:
        return F.embedding_bag(ids, table, offsets, mode="mean")


class Extrema(Average):
    """As ``Average``, but a sentence takes each dimension's value of largest magnitude, with its sign."""

    def _pool(self, ids: Tensor, table: Tensor, offsets: Tensor) -> Tensor:
        highest = F.embedding_bag(ids, table, offsets, mode="max")
        lowest = -F.embedding_bag(ids, -table, offsets, mode="max")
        return torch.where(highest >= -lowest, highest, lowest)


class Control(Metric):
    """How well the achieved state follows the requested one."""

    pairs: list[Tensor]

    def __init__(self) -> None:
        super().__init__(sync_on_compute=False)
        self.add_state("pairs", [], "cat")

    def update(self, requested: Tensor, achieved: Tensor) -> None:
        self.pairs.append(torch.stack([requested.cpu().double().flatten(), achieved.cpu().double().flatten()]))

    def compute(self) -> dict[str, Any]:
        """``spearman`` (None where either side is constant) and ``mean_error``, as plain numbers."""
        requested, achieved = torch.cat(self.pairs, dim=1)
        ranks = torch.stack([_mid_ranks(requested), _mid_ranks(achieved)])
        varies = bool((ranks != ranks[:, :1]).any(dim=1).all())
        return {
            "spearman": torch.corrcoef(ranks)[0, 1].item() if varies else None,
            "mean_error": _share((requested - achieved).abs().sum().item(), len(requested)).item(),
        }


def score_text(
    replies: list[list[str]], references: list[list[str]] | None, vectors: WordVectors | None
) -> tuple[dict[str, float], dict[str, list[float]]]:
    """All that can be scored from words alone: the scores of the whole output, and those that each reply has."""
    scores: dict[str, float] = {}
    per_reply: dict[str, list[float]] = {}
    for n in (1, 2):
        distinct = Distinct(n)
        scores[f"distinct_{n}"] = _score(distinct, replies)
        scores[f"distinct_{n}_count"] = distinct.count()
    if references is not None:
        scores |= {f"bleu_{n}": _score(Bleu(n), replies, references) for n in (1, 2)}
        if vectors is not None:
            for name, metric in {"average": Average(vectors), "extrema": Extrema(vectors)}.items():
                scores[name] = _score(metric, replies, references)
                per_reply[name] = metric.per_reply()
    scores["length"] = _share(sum(map(len, replies)), len(replies)).item()
    scores["blandness"] = _score(Blandness(), replies)
    scores["unk"] = _share(sum(UNK in reply for reply in replies), len(replies)).item()
    return scores, per_reply


def _score(metric: Metric, *text: Sentences) -> float:
    metric.update(*text)
    return float(metric.compute())


def _share(part: float, whole: int) -> Tensor:
    return torch.tensor(part / max(whole, 1), dtype=torch.float64)


def _mid_ranks(values: Tensor) -> Tensor:
    _, group, sizes = values.unique(return_inverse=True, return_counts=True)
    return (sizes.cumsum(0) - sizes.double() / 2)[group]
