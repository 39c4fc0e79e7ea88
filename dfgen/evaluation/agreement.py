"""What the ratings come to: shares of each score, Fleiss' kappa and sign tests."""

from collections import Counter
from itertools import combinations
from statistics import fmean
from typing import Any

import numpy as np

from dfgen.evaluation.ratings import Rater
from dfgen.evaluation.significance import sign_test
from dfgen.evaluation.study import SCALES, VERSION, Study, System

Ratings = list[list[int]]  # for each post, the scores that one system's reply got


def fleiss_kappa(counts: np.ndarray) -> float | None:
    """``counts`` is items by categories. None with under two raters, or where all scores are the same."""
    raters = set(counts.sum(axis=1).tolist())
    if len(raters) > 1:
        raise ValueError("Fleiss' kappa needs the same number of ratings for every item")
    n = raters.pop() if raters else 0
    if n < 2 or np.count_nonzero(counts.sum(axis=0)) < 2:
        return None
    observed = (counts * (counts - 1)).sum(axis=1).mean() / (n * (n - 1))
    by_chance = ((counts.sum(axis=0) / counts.sum()) ** 2).sum()
    return float((observed - by_chance) / (1 - by_chance))


def summarise(study: Study, raters: list[Rater]) -> dict[str, Any]:
    """The whole result, as JSON values. Systems with a forced class have different targets, so get no sign test."""

    def ratings(system: System, measure: str) -> Ratings:
        sheets = [rater.scores[measure] for rater in raters]
        return [[scores[item] for scores in sheets if item in scores] for item in system.items]

    compared = [system for system in study.systems if system.forced is None]
    return {
        "version": VERSION,
        "posts": len(study.systems[0].items),
        "items": len(study.items),
        "measures": study.measures,
        "raters": [
            {"sheet": rater.name} | {measure: len(scores) for measure, scores in rater.scores.items()}
            for rater in raters
        ],
        "systems": [
            {"name": system.name, "class": system.forced}
            | {measure: _describe(ratings(system, measure), SCALES[measure]) for measure in study.measures}
            for system in study.systems
        ],
        "sign_tests": [
            {"first": first.name, "second": second.name}
            | {measure: _compare(ratings(first, measure), ratings(second, measure)) for measure in study.measures}
            for first, second in combinations(compared, 2)
        ],
    }


def _describe(ratings: Ratings, scale: tuple[int, ...]) -> dict[str, Any]:
    scores = [score for given in ratings for score in given]
    panel = _usual_panel(ratings)
    counts = [[given.count(score) for score in scale] for given in ratings if len(given) == panel]
    return {
        "ratings": len(scores),
        "shares": {str(score): scores.count(score) / len(scores) if scores else None for score in scale},
        "mean": fmean(scores) if scores else None,
        "kappa": fleiss_kappa(np.array(counts).reshape(-1, len(scale))),
        "kappa_replies": len(counts),
    }


def _usual_panel(ratings: Ratings) -> int | None:
    """Kappa needs equally many ratings for each reply: the number, two or more, that keeps the most ratings."""
    replies = Counter(len(given) for given in ratings if len(given) > 1)
    return max(replies, key=lambda size: (size * replies[size], size), default=None)


def _compare(first: Ratings, second: Ratings) -> dict[str, Any]:
    """Post by post, between the raters' mean scores."""
    margins = [fmean(one) - fmean(other) for one, other in zip(first, second, strict=True) if one and other]
    wins, losses = sum(margin > 0 for margin in margins), sum(margin < 0 for margin in margins)
    p = sign_test(wins, losses) if margins else None
    return {"wins": wins, "ties": len(margins) - wins - losses, "losses": losses, "p": p}
