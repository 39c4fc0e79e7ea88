"""Cutting dev and test out of a corpus that comes without them."""

from collections import Counter

import numpy as np

from dfgen.data.tokenizing import SPLITS, UNKNOWN
from dfgen.errors import InputError

TRAIN, DEV, TEST = range(3)
DROPPED = -2


def held_out_size(pairs: int) -> int:
    """A tenth of a small corpus, a fiftieth of a large one, and at most the paper's 10,000."""
    return max(1, min(pairs // 10, max(500, min(pairs // 50, 10_000))))


def complete_splits(
    splits: np.ndarray,
    conversations: np.ndarray,
    posts: np.ndarray,
    replies: np.ndarray,
    seed: int,
    dropped: Counter[str],
) -> np.ndarray:
    """Each pair's split. ``posts`` and ``replies`` are hashes. A split that the corpus brings is left as it is.

    Whole conversations are held out. Where none are named, rows that continue each other count as one, and so do the
    replies to one post. Where such groups are too large to hold out, as in one long chat, smaller ones are used.
    """
    splits = np.where(splits == UNKNOWN, TRAIN, splits)
    pairs = posts * np.uint64(0x9E3779B97F4A7C15) + replies
    starts = np.flatnonzero(np.concatenate([[True], posts[1:] != replies[:-1]]))
    threads = np.repeat(posts[starts], np.diff(starts, append=len(posts)))
    groupings = [np.where(conversations == UNKNOWN, threads, conversations.astype(np.uint64)), posts, pairs]
    size = held_out_size(int(np.sum(splits == TRAIN)))
    missing = [split for split in (TEST, DEV) if not np.any(splits == split)]
    for split in missing:
        train = np.flatnonzero(splits == TRAIN)
        random = np.random.default_rng([seed, split])
        for groups in groupings:
            held = _whole_groups(groups[train], size, random, at_least_one=groups is pairs)
            if 2 * np.sum(held & ~np.isin(pairs[train], pairs[train[~held]])) >= size:
                break
        splits[train[held]] = split
    for split in missing:
        leaked = (splits == split) & np.isin(pairs, pairs[splits == TRAIN])
        dropped[f"held-out pair also in train ({SPLITS[split]})"] += int(leaked.sum())
        splits[leaked] = DROPPED
    if missing and any(not np.any(splits == split) for split in (TRAIN, DEV, TEST)):
        raise InputError("too few different pairs to make train, dev and test sets. At least 3 are needed")
    return splits


def _whole_groups(groups: np.ndarray, size: int, random: np.random.Generator, at_least_one: bool) -> np.ndarray:
    """A mask of randomly chosen groups that hold up to ``size`` pairs in all."""
    names, counts = np.unique(groups, return_counts=True)
    order = random.permutation(len(names))
    fitting = order[counts[order] <= size]
    chosen = fitting[np.cumsum(counts[fitting]) <= size]
    return np.isin(groups, names[order[:1] if at_least_one and not len(chosen) else chosen])
