"""How much each word speaks for each class: a logistic regression on the training labels, which guides the search."""

from itertools import pairwise

import numpy as np

from dfgen.data.sentences import Sentences
from dfgen.data.vocabulary import EOS
from dfgen.states.labeler import LEVELS

_BORDERS = [0, *((low + high) / 2 for low, high in pairwise(LEVELS)), 1]
LEVEL_SHARES = np.diff(_BORDERS).tolist()  # of the ranks that lie nearest to each level


def nearest_level(states: np.ndarray | float) -> np.ndarray:
    """A continuous state as a class: the nearest of the five levels."""
    return np.abs(np.asarray(states)[..., None] - LEVELS).argmin(-1)


def fit_evidence(replies: Sentences, labels: np.ndarray, words: int, classes: int, penalty: float = 4.0) -> np.ndarray:
    """(words, classes) weights. A reply's class logits are the sum of its words' rows, with EOS's as the bias.

    Classes count equally, so that a rare one is as easy to ask for as a common one.
    """
    from scipy import optimize, sparse, special  # slow to import, and replying does not need them

    count = len(replies)
    places = (np.concatenate([replies.owners, np.arange(count)]), np.concatenate([replies.ids, np.full(count, EOS)]))
    features = sparse.csr_array((np.ones(len(places[0])), places), shape=(count, words))
    scales = 1 / np.sqrt(0.1 * features.power(2).sum(0) + penalty)[:, None]  # evens out the curvature
    weights = (count / classes / np.bincount(labels)[labels])[:, None]
    targets = np.eye(classes)[labels]

    def loss(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        evidence = scaled.reshape(words, classes) * scales
        log_probs = special.log_softmax(features @ evidence, axis=1)
        value = -np.sum(weights * targets * log_probs) + penalty / 2 * np.sum(evidence**2)
        gradient = features.T @ (weights * (np.exp(log_probs) - targets)) + penalty * evidence
        return value, (gradient * scales).ravel()

    start = np.zeros(words * classes)
    fitted = optimize.minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 40, "maxcor": 5})
    return (fitted.x.reshape(words, classes) * scales).astype(np.float32)
