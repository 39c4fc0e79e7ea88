"""N-gram counts, a row for each sentence. The metrics sum the rows and the significance tests resample them."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy import sparse

Sentences = Sequence[Sequence[str]]


def count_ngrams(sentences: Sentences, n: int) -> sparse.csr_array:
    """Sentences by n-grams, with a column for each n-gram that occurs."""
    ids: dict[str, int] = {}
    words = np.array([ids.setdefault(word, len(ids)) for word in chain.from_iterable(sentences)], dtype=np.int64)
    owners = np.repeat(np.arange(len(sentences)), np.array([len(sentence) for sentence in sentences], dtype=np.int64))
    starts = np.arange(len(words) - n + 1)
    starts = starts[owners[starts] == owners[starts + n - 1]]
    columns = np.zeros_like(starts)
    for offset in range(n):  # renumbering at each word keeps the numbers small
        columns = np.unique(columns * len(ids) + words[starts + offset], return_inverse=True)[1]
    shape = len(sentences), columns.max(initial=-1) + 1
    return sparse.csr_array((np.ones_like(starts), (owners[starts], columns)), shape=shape)


def bleu_counts(replies: Sentences, references: Sentences, n: int) -> np.ndarray:
    """For each reply: its reference's length, then its own 1- to n-grams, then those that the reference matches."""
    if len(replies) != len(references):
        raise ValueError(f"{len(replies)} replies, but {len(references)} references")
    totals, matches = [], []
    for order in range(1, n + 1):
        counts = count_ngrams([*replies, *references], order)
        said, wanted = counts[: len(replies)], counts[len(replies) :]
        totals.append(said.sum(axis=1))
        matches.append(said.minimum(wanted).sum(axis=1))
    return np.column_stack([[len(reference) for reference in references], *totals, *matches]).astype(np.int64)


def bleu(counts: np.ndarray) -> np.ndarray:
    """Unsmoothed corpus BLEU from summed ``bleu_counts``. Leading dimensions are kept."""
    totals, matches = np.split(counts[..., 1:], 2, axis=-1)
    precisions = matches / np.maximum(totals, 1)
    brevity = np.exp(np.minimum(0, 1 - counts[..., 0] / np.maximum(totals[..., 0], 1)))
    return brevity * precisions.prod(axis=-1) ** (1 / precisions.shape[-1])
