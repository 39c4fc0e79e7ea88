import itertools
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, ttest_rel

from dfgen.evaluation.significance import ROUNDS, p_value, sign_test

METRICS = ["bleu_1", "bleu_2", "distinct_1", "distinct_2", "distinct_2_count", "length", "average", "accuracy"]


def system(seed, good=False, posts=60):
    chance = random.Random(seed)
    return [
        {
            "post": f"post {post}",
            "s": None,
            "tokens": [f"{post}a", f"{post}b", "x", "y"] if good else chance.choices("xyz", k=chance.randint(0, 4)),
            "reference_tokens": [f"{post}a", f"{post}b", "x", "y"],
            "average": chance.gauss(good, 0.3),
            "label": "joy",
            "judged": "joy" if good else chance.choice(["joy", "anger"]),
            "fluency": None,
        }
        for post in range(posts)
    ]


@pytest.mark.parametrize("metric", METRICS)
def test_identical_systems_give_one_and_a_clear_gap_the_least(metric):
    weak = [system(0), system(1)]
    assert p_value(metric, weak, weak) == 1
    assert p_value(metric, weak, [system(2, good=True)]) == 1 / (ROUNDS + 1)


def test_the_bootstrap_agrees_with_the_t_test_on_normal_scores():
    first, second = system(1, posts=400), system(2, posts=400)
    expected = ttest_rel(*([row["average"] for row in rows] for rows in (first, second))).pvalue
    assert p_value("average", [first], [second]) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("metric", ["distinct_1", "distinct_1_count"])
def test_the_permutation_test_agrees_with_trying_every_swap(metric):
    sides = [["a b", "c", "d e a", "f", "g g", "h"], ["a", "a b", "a", "i", "b", "a a"]]

    def score(replies):
        words = " ".join(replies).split()
        return len(set(words)) / (1 if metric.endswith("count") else len(words))

    gaps = [
        abs(score([sides[s][i] for i, s in enumerate(swap)]) - score([sides[1 - s][i] for i, s in enumerate(swap)]))
        for swap in itertools.product([0, 1], repeat=6)
    ]
    first, second = ([[{"post": str(i), "tokens": text.split()} for i, text in enumerate(side)]] for side in sides)
    assert p_value(metric, first, second) == pytest.approx(np.mean(np.array(gaps) >= gaps[0] - 1e-12), abs=0.04)


@pytest.mark.parametrize("metric", ["average", "distinct_2"])
def test_more_replies_to_the_same_posts_are_no_more_evidence(metric):
    first, second = system(1), system(2)
    assert p_value(metric, [first * 3], [second[::-1] * 3]) == p_value(metric, [first], [second])


def test_accuracy_is_against_the_requested_class_where_there_is_one():
    stateless = system(0, good=True)
    assert p_value("accuracy", [stateless], [[row | {"s": "anger", "judged": "anger"} for row in stateless]]) == 1
    assert p_value("accuracy", [stateless], [[row | {"s": "anger"} for row in stateless]]) < 0.01


def test_what_cannot_be_tested_gives_none():
    assert p_value("blandness", [system(0)], [system(1)]) is None
    assert p_value("fluency", [system(0)], [system(1)]) is None
    assert p_value("length", [system(0)], [system(1, posts=59)]) is None


def test_sign_test_check_values():
    assert (sign_test(9, 1), sign_test(0, 0)) == (0.021484375, 1)


@given(st.integers(1, 1500), st.integers(0, 1500))
def test_sign_test_is_the_binomial_test(wins, losses):
    assert sign_test(wins, losses) == pytest.approx(binomtest(wins, wins + losses).pvalue)
