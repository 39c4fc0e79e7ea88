"""Batches of pairs. Training's are a pure function of the seed and the step, which makes resuming exact."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from dfgen.data.prepared import PreparedData
from dfgen.data.sentences import Sentences, spread
from dfgen.data.vocabulary import EOS, PAD, UNK, Vocabulary

POOL = 1024  # batches' worth of pairs that are sorted by length together


class Batch(NamedTuple):
    posts: Tensor  # (B, T), each ending in EOS and then padding
    replies: Tensor  # (B, L), likewise
    states: Tensor  # (B,) numbers in [0, 1] or class numbers; zeros for a model without a state
    targets: Tensor  # (B, L) the replies' words as indexes into `candidates`
    candidates: Tensor | None = None  # (C,) the words that the softmax runs over; None for all
    corrections: Tensor | None = None  # (C,) minus the log of each candidate's chance of being drawn

    @classmethod
    def of(cls, posts: Tensor, replies: Tensor, states: Tensor) -> "Batch":
        return cls(posts, replies, states, replies)

    def to(self, device: torch.device) -> "Batch":
        return Batch._make(part if part is None else part.to(device, non_blocking=True) for part in self)


def pad(sentences: Sentences) -> Tensor:
    """A row for each sentence: its ids, EOS, then padding."""
    lengths = sentences.lengths
    rows = np.full((len(sentences), lengths.max() + 1), PAD, np.int64)
    rows[sentences.owners, sentences.positions] = sentences.ids
    rows[np.arange(len(sentences)), lengths] = EOS
    return torch.from_numpy(rows)


@dataclass(frozen=True)
class Examples:
    """Some rows of the prepared data, in one model's vocabularies."""

    data: PreparedData
    rows: np.ndarray
    states: np.ndarray  # one for each of `rows`
    post_ids: np.ndarray  # the model's id for each of the data's
    reply_ids: np.ndarray
    max_words: int
    swapped: bool = False  # posts and replies change places, for a model of p(post | reply)

    def __len__(self) -> int:
        return len(self.rows)

    def subset(self, picks: np.ndarray | slice) -> "Examples":
        return replace(self, rows=self.rows[picks], states=self.states[picks])

    def sentences(self) -> tuple[Sentences, Sentences]:
        """What the model reads, and what it is to write."""
        posts = self.data.posts.take(self.rows, self.max_words).translate(self.post_ids)
        replies = self.data.replies.take(self.rows).translate(self.reply_ids)
        return (replies, posts) if self.swapped else (posts, replies)

    def lengths(self) -> tuple[np.ndarray, np.ndarray]:
        posts = self.data.posts.lengths[self.rows].clip(max=self.max_words)
        replies = self.data.replies.lengths[self.rows]
        return (replies, posts) if self.swapped else (posts, replies)

    def word_counts(self, words: int) -> np.ndarray:
        """How often each of ``words`` ids is to be written, over at most 300,000 evenly spread pairs."""
        _, written = self.subset(spread(np.arange(len(self)), 300_000)).sentences()
        counts = np.bincount(written.ids, minlength=words)
        counts[EOS] = len(written)
        return counts


class TrainingBatches:
    """An endless run of epochs. A batch holds pairs of like lengths, so little of it is padding.

    Every rank builds the same whole batch and takes its own share, so several ranks learn what one process would.
    """

    def __init__(
        self,
        examples: Examples,
        vocabularies: tuple[Vocabulary, Vocabulary],
        size: int,
        seed: int,
        negatives: int | None,
        blank_posts: float,
        hide_rare: float,
    ) -> None:
        words = len(vocabularies[1])
        self.singletons = [torch.tensor(vocabulary.counts) == 1 for vocabulary in vocabularies]
        self.hide_rare = hide_rare
        self.examples = examples
        self.size = min(size, len(examples))
        self.seed = seed
        self.negatives = negatives if negatives and 2 * negatives < words else None
        self.blank_posts = blank_posts
        self.word_counts = examples.word_counts(words)
        self.draw_weights = np.sqrt(self.word_counts + 1.0)
        self.per_epoch = math.ceil(len(examples) / self.size)
        self.mean_tokens = self.size * self.word_counts.sum() / self.word_counts[EOS]

    def stream(self, start: int, end: int, rank: int = 0, ranks: int = 1) -> Iterator[tuple[Batch, int]]:
        """For each step from ``start`` to ``end``: this rank's share, and the whole batch's reply tokens."""
        order = blanks = np.empty(0)
        for step in range(start, end):
            epoch, place = divmod(step, self.per_epoch)
            if step == start or place == 0:
                order, blanks = self._order(epoch)
            random = np.random.default_rng([self.seed, 1, step])
            batch = self._batch(self.examples.subset(order[place]), blanks[place], random)
            posts, replies, states, targets = (part[rank::ranks] for part in batch[:4])
            yield Batch(posts, replies, states, targets, *batch[4:]), int((batch.replies != PAD).sum())

    def _order(self, epoch: int) -> tuple[np.ndarray, np.ndarray]:
        """(batches, size) picks, and whose posts are blank. The first pairs come twice to fill the last batch."""
        random = np.random.default_rng([self.seed, 0, epoch])
        picks = np.resize(random.permutation(len(self.examples)), self.per_epoch * self.size)
        batches = random.permutation(self.per_epoch)
        blanks = random.random(len(picks)) < self.blank_posts
        posts, replies = (lengths[picks] for lengths in self.examples.lengths())
        posts[blanks] = 0
        pools = np.arange(len(picks)) // (POOL * self.size)
        snaking = np.where(replies % 2, -posts, posts)  # a batch that spans two reply lengths still has like posts
        order = np.lexsort((snaking, replies, pools)).reshape(-1, self.size)[batches]
        return picks[order], blanks[order]

    def _batch(self, examples: Examples, blanks: np.ndarray, random: np.random.Generator) -> Batch:
        posts, replies = map(pad, examples.sentences())
        posts[blanks] = PAD
        posts[blanks, 0] = EOS
        posts = posts[:, : int((posts != PAD).sum(1).max())]
        for words, singletons in zip((posts, replies), self.singletons, strict=True):
            if singletons[-1]:  # the vocabulary holds every common word, so nothing else teaches the model of <unk>
                words[singletons[words] & torch.from_numpy(random.random(words.shape) < self.hide_rare)] = UNK
        batch = Batch.of(posts, replies, torch.from_numpy(examples.states))
        return self._with_candidates(batch, self.negatives, random) if self.negatives else batch

    def _with_candidates(self, batch: Batch, negatives: int, random: np.random.Generator) -> Batch:
        """Narrow the softmax to the batch's own words and a sample of the rest, weighted so its sum is unbiased."""
        own = np.unique(batch.replies.numpy())
        weights = self.draw_weights.copy()
        weights[own] = 0
        draws = negatives + -(len(own) + negatives) % 256  # few distinct shapes, so matrix kernels are reused
        bounds = np.cumsum(weights)
        drawn = np.searchsorted(bounds, (np.arange(draws) + random.random()) * (bounds[-1] / draws), side="right")
        drawn = drawn.clip(max=len(weights) - 1)
        expected = weights[drawn] * draws / max(bounds[-1], 1)  # a word due more than once is drawn more than once
        corrections = np.concatenate([np.zeros(len(own)), -np.log(np.where(expected > 0, expected, 1e30))])
        return batch._replace(
            targets=torch.from_numpy(np.searchsorted(own, batch.replies.numpy())),
            candidates=torch.from_numpy(np.concatenate([own, drawn])),
            corrections=torch.from_numpy(corrections).float(),
        )
