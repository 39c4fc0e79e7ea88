import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU
from scipy.stats import spearmanr

from dfgen.evaluation.metrics import Average, Blandness, Bleu, Control, Distinct, Extrema, Perplexity, score_text
from dfgen.evaluation.vectors import WordVectors

REPLIES = [["a", "b", "c", "d"], ["a", "a"], ["x"]]
REFERENCES = [["a", "b", "d", "c", "e"], ["a", "b", "c"], ["x", "y"]]
VECTORS = WordVectors(["a", "b", "c", "<unk>"], np.array([[1, 0], [0, 2], [-3, 1], [9, 9]], dtype=np.float32), "v")

sentence = st.lists(st.sampled_from(["a", "b", "c", "好", "zzz"]), max_size=6)
pairs = st.lists(st.tuples(sentence, sentence), min_size=1, max_size=12)


def in_batches(metric, *columns):
    for part in (slice(1), slice(1, None)):
        metric.update(*(column[part] for column in columns))
    return metric.compute()


def test_perplexity_weighs_tokens_not_batches():
    metric = Perplexity()
    metric.update(math.log(2), 1)
    metric.update(torch.tensor([math.log(32), 2 * math.log(32)]), torch.tensor([1, 2]))
    assert metric.compute().item() == pytest.approx(16)


def test_scores_worked_out_on_paper():
    scores, per_reply = score_text(REPLIES, REFERENCES, None)
    assert per_reply == {}
    assert scores == pytest.approx(
        {
            "distinct_1": 5 / 7,
            "distinct_1_count": 5,
            "distinct_2": 1,
            "distinct_2_count": 4,
            "bleu_1": 0.558376,
            "bleu_2": 0.301558,
            "length": 7 / 3,
            "blandness": 1 / 3,
            "unk": 0,
        },
        abs=1e-6,
    )


@given(pairs, st.integers(1, 4))
def test_bleu_is_sacrebleus(pairs, n):
    replies, references = zip(*pairs, strict=True)
    oracle = BLEU(tokenize="none", smooth_method="none", max_ngram_order=n)
    expected = oracle.corpus_score([" ".join(reply) for reply in replies], [[" ".join(text) for text in references]])
    assert in_batches(Bleu(n), replies, references).item() == pytest.approx(expected.score / 100)


@given(st.lists(sentence, min_size=1), st.integers(1, 3))
def test_distinct_counts_ngrams_within_replies(replies, n):
    ngrams = [tuple(reply[start : start + n]) for reply in replies for start in range(len(reply) - n + 1)]
    metric = Distinct(n)
    assert in_batches(metric, replies).item() == len(set(ngrams)) / max(len(ngrams), 1)
    assert metric.count() == len(set(ngrams))


def test_embedding_metrics_worked_out_on_paper():
    replies, references = [["a", "b", "c", "<unk>"], ["zzz"]], [["a"], ["a"]]
    average, extrema = Average(VECTORS), Extrema(VECTORS)
    assert in_batches(average, replies, references).item() == pytest.approx(-2 / math.hypot(2, 3) / 2)
    assert in_batches(extrema, replies, references).item() == pytest.approx(-3 / math.hypot(3, 2) / 2)
    assert extrema.per_reply() == pytest.approx([-3 / math.hypot(3, 2), 0])


@given(pairs)
def test_scores_are_finite_whatever_is_empty_or_unknown(pairs):
    scores, per_reply = score_text(*map(list, zip(*pairs, strict=True)), VECTORS)
    assert all(map(math.isfinite, scores.values()))
    assert {name: np.mean(values) for name, values in per_reply.items()} == pytest.approx(
        {"average": scores["average"], "extrema": scores["extrema"]}
    )


def test_without_references_only_the_replies_are_scored():
    scores, _ = score_text([["<unk>", "<unk>"], ["a"], ["a"], ["b"]], None, VECTORS)
    assert (scores["unk"], scores["blandness"]) == (0.25, 0.5)
    assert not {"bleu_1", "average"} & set(scores)


def test_reset_forgets_the_replies():
    metric = Blandness()
    metric.update([["a"], ["a"]])
    metric.reset()
    assert in_batches(metric, [["a"], ["b"]]).item() == 0.5


@given(st.lists(st.tuples(*[st.sampled_from([0.0, 0.25, 0.5, 1.0])] * 2), min_size=1))
def test_control_is_spearman_with_ties(pairs):
    requested, achieved = torch.tensor(pairs).T
    defined = len(requested.unique()) > 1 and len(achieved.unique()) > 1
    assert in_batches(Control(), requested, achieved) == {
        "spearman": pytest.approx(spearmanr(requested, achieved).statistic) if defined else None,
        "mean_error": pytest.approx(np.mean([abs(s - got) for s, got in pairs])),
    }
