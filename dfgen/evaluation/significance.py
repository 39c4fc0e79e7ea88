"""Two-sided significance tests, paired by post.

The post is the unit: replies to the same post (for several references, classes or seeds) are resampled or swapped
together. So a p-value speaks of other posts for these trained models, not of other seeds.
"""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from scipy import sparse

from dfgen.evaluation.ngrams import bleu, bleu_counts, count_ngrams
from dfgen.evaluation.runs import Reply

ROUNDS = 1000  # the smallest p-value is 1 / (ROUNDS + 1)

System = list[list[Reply]]  # the replies of each seed

_BLEU = {"bleu_1": 1, "bleu_2": 2}
_DISTINCT = {"distinct_1": 1, "distinct_1_count": 1, "distinct_2": 2, "distinct_2_count": 2}
_MEANS = {"average", "extrema", "accuracy", "fluency", "relevance", "length"}


def p_value(metric: str, first: System, second: System, seed: int = 0) -> float | None:
    """The chance of so large a difference in ``metric``, averaged over seeds, between equally good systems.

    None if the metric has no test, a system has no values for it, or the two did not answer the same posts.
    """
    answered = [{row["post"] for row in rows} for rows in (*first, *second)]
    if not (first and second and answered[0]) or any(posts != answered[0] for posts in answered):
        return None
    posts = {post: number for number, post in enumerate(sorted(answered[0]))}
    if metric in _DISTINCT:  # a resample repeats replies, which would lower Distinct
        return _permutation_test(metric, first, second, posts, seed)
    if metric in _BLEU:
        return _bootstrap_test(lambda rows: _bleu_counts(rows, _BLEU[metric]), bleu, first, second, posts, seed)
    if metric in _MEANS and all(_sums(rows, metric)[:, 1].any() for rows in (*first, *second)):
        return _bootstrap_test(lambda rows: _sums(rows, metric), _mean, first, second, posts, seed)
    return None


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value. Ties are left out of both counts."""
    trials = int(wins + losses)
    term = tail = 1
    for k in range(min(wins, losses)):
        term = term * (trials - k) // (k + 1)
        tail += term
    return min(1.0, 2 * tail / 2**trials)


def _bootstrap_test(
    count: Callable[[list[Reply]], np.ndarray],
    score: Callable[[np.ndarray], np.ndarray],
    first: System,
    second: System,
    posts: dict[str, int],
    seed: int,
) -> float:
    """For any metric that is a ``score`` of the sums of what ``count`` gives for each reply."""

    def scores(system: System) -> np.ndarray:
        draws = _draws(len(posts), seed)
        return np.mean([score(draws @ (_by_post(rows, posts) @ count(rows))) for rows in system], axis=0)

    differences = scores(first) - scores(second)
    return _share_as_extreme(differences[1:] - differences[0], differences[0])


def _permutation_test(metric: str, first: System, second: System, posts: dict[str, int], seed: int) -> float:
    """Each round swaps the two systems' replies to a random half of the posts. Round 0 swaps none."""
    swaps = np.random.default_rng(seed).integers(2, size=(len(posts), ROUNDS + 1), dtype=np.bool_)
    swaps[:, 0] = False
    in_first = np.packbits(np.vstack([~swaps, swaps]), axis=1)  # both systems' posts by rounds, eight rounds a byte
    differences = []
    for turn in range(math.lcm(len(first), len(second))):  # so that the seeds of a system weigh the same
        one, other = first[turn % len(first)], second[turn % len(second)]
        counts = count_ngrams([row["tokens"] for row in (*one, *other)], _DISTINCT[metric])
        counts = (sparse.block_diag([_by_post(one, posts), _by_post(other, posts)]) @ counts).tocsc()
        distinct = np.stack([_distinct_counts(counts, in_first), _distinct_counts(counts, ~in_first)])
        if not metric.endswith("_count"):
            sizes = counts.sum(axis=1).reshape(2, -1)
            gained = np.einsum("p,pr->r", sizes[1] - sizes[0], swaps)
            distinct = distinct / np.maximum([sizes[0].sum() + gained, sizes[1].sum() - gained], 1)
        differences.append(distinct[0] - distinct[1])
    observed, *permuted = np.mean(differences, axis=0)
    return _share_as_extreme(np.array(permuted), observed)


def _distinct_counts(counts: sparse.csc_array, chosen: np.ndarray) -> np.ndarray:
    """For each round, how many n-grams occur in the rows of ``counts`` that its bit in ``chosen`` picks."""
    present = np.bitwise_or.reduceat(chosen[counts.indices], counts.indptr[:-1])  # n-grams by rounds
    return np.unpackbits(present, axis=1, count=ROUNDS + 1).sum(axis=0, dtype=np.int32)


def _share_as_extreme(by_chance: np.ndarray, observed: float) -> float:
    return float((np.sum(np.abs(by_chance) >= abs(observed) - 1e-12) + 1) / (len(by_chance) + 1))


@lru_cache(maxsize=1)
def _draws(posts: int, seed: int) -> np.ndarray:
    """Rounds by posts: how often each resample holds each post. Round 0 is the test set itself."""
    random = np.random.default_rng(seed)
    draws = np.ones((ROUNDS + 1, posts))
    for draw in draws[1:]:
        draw[:] = np.bincount(random.integers(posts, size=posts), minlength=posts)
    return draws


def _by_post(rows: list[Reply], posts: dict[str, int]) -> sparse.csr_array:
    """The matrix that sums the replies to each post."""
    cells = [posts[row["post"]] for row in rows], np.arange(len(rows))
    return sparse.csr_array((np.ones(len(rows)), cells), shape=(len(posts), len(rows)))


def _bleu_counts(rows: list[Reply], n: int) -> np.ndarray:
    return bleu_counts([row["tokens"] for row in rows], [row["reference_tokens"] for row in rows], n)


def _sums(rows: list[Reply], metric: str) -> np.ndarray:
    """For each reply, its value and 1; zeros where it has none."""
    values = np.array([_value(row, metric) for row in rows], dtype=np.float64)
    return np.column_stack([np.nan_to_num(values), ~np.isnan(values)])


def _mean(sums: np.ndarray) -> np.ndarray:
    return sums[..., 0] / np.maximum(sums[..., 1], 1)


def _value(row: Reply, metric: str) -> float | None:
    if metric == "length":
        return len(row["tokens"])
    if metric == "accuracy":
        wanted = row["s"] if isinstance(row["s"], str) else row.get("label")
        return None if wanted is None or row.get("judged") is None else row["judged"] == wanted
    return row.get(metric)
