import math

import numpy as np
import pytest
from toy import prepared

from dfgen import InputError
from dfgen.data.pairs import Pair
from dfgen.data.sentences import Sentences
from dfgen.states.evidence import fit_evidence
from dfgen.states.given import Given
from dfgen.states.length import Length
from dfgen.states.nirf import NIRF
from dfgen.states.niwf import NIWF
from dfgen.states.pattern import Pattern

# Replies that hold each word: a 5, b 2, c 1. "a" occurs three times as a whole reply.
REPLIES = ["a", "a", "a", "a b b", "a b c"]


def fit(labeler, folder, replies=REPLIES, labels=None, kind="continuous", words=100, held_out=("a", None)):
    train = [
        Pair("p", r, label, split="train") for r, label in zip(replies, labels or [None] * len(replies), strict=True)
    ]
    data = prepared(folder, [*train, Pair("q", *held_out, split="dev"), Pair("r", *held_out, split="test")])
    return labeler.fit(data, data.reply_words.commonest(words), kind).tolist()


def test_niwf_as_printed_in_equations_12_to_14(tmp_path):
    labeler = NIWF("minmax", unknown_words=True)
    assert fit(labeler, tmp_path, words=2)[:5] == pytest.approx([0, 0, 0, (1 / 2 - 1 / 5) / (1 - 1 / 5), 1])
    assert labeler.score(Sentences.of([[0, 1], [2]]), ["a", "b", "<unk>"]) == pytest.approx(
        [math.log(6) / 2, math.log(6)]
    )


def test_niwf_on_the_rank_scale_ignores_unknown_words(tmp_path):
    assert fit(NIWF(), tmp_path)[:5] == pytest.approx([0.3, 0.3, 0.3, 0.7, 0.9])
    assert fit(NIWF(), tmp_path, words=2)[:5] == pytest.approx([0.3, 0.3, 0.3, 0.8, 0.8])


def test_nirf_as_printed_in_equations_10_and_11(tmp_path):
    labeler = NIRF("minmax")
    states = fit(labeler, tmp_path, ["a", "a", "a", "a", "a b", "a b", "b a"])
    assert states[3:7] == pytest.approx([0, 1 / 3, 1 / 3, 1])
    assert labeler.score(Sentences.of([[1, 0]]), ["b", "a"]) == pytest.approx([math.log(8) / 2])


def test_length_is_fitted_on_train_alone(tmp_path):
    assert fit(Length(), tmp_path, held_out=("a b c d e f", None)) == pytest.approx([0.3] * 3 + [0.8] * 4)


def test_pattern_leaves_out_a_class_that_train_lacks(tmp_path):
    labeler = Pattern()
    states = fit(labeler, tmp_path, ["真的？！", "so.", "ok?? no"], kind="discrete", held_out=("wow!", None))
    assert labeler.classes == ["statement", "question"]
    assert states[:3] == [1, 0, 1]
    assert math.isnan(states[3])


def test_given_labels_are_classes_or_numbers(tmp_path):
    labels, labeler = ["10", "2", None, "2", "6"], Given()
    states = fit(labeler, tmp_path, labels=labels, kind="discrete")
    assert [labeler.classes[int(states[row])] for row in (0, 1, 4)] == ["10", "2", "6"]
    assert labeler.parse(None) == labeler.parse(2) == labeler.parse(2.0) == "2"
    np.testing.assert_equal(fit(Given("minmax"), tmp_path, labels=labels)[:5], [1, 0, np.nan, 0, 0.5])


@pytest.mark.parametrize(
    ("labels", "kind", "message"),
    [
        (["x"] * 5, "discrete", "same label"),
        ([None] * 5, "discrete", "has none"),
        (["x", "1", "2", "3", "4"], "continuous", "needs numbers"),
        ([f"c{n}" for n in range(65)], "discrete", "limit is 64"),
    ],
)
def test_useless_labels_are_refused(tmp_path, labels, kind, message):
    with pytest.raises(InputError, match=message):
        fit(Given(), tmp_path, ["a"] * len(labels), labels, kind)


def test_evidence_finds_each_classs_word_however_rare_the_class():
    evidence = fit_evidence(Sentences.of([[3, 5]] * 90 + [[4, 5]] * 10), np.array([0] * 90 + [1] * 10), 6, 2)
    leaning = evidence[:, 1] - evidence[:, 0]
    assert leaning[3] < -1 < leaning[5] < 1 < leaning[4]
