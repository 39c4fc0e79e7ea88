import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dfgen.data.vocabulary import EOS
from dfgen.decoding.cues import PATIENCE, lean_toward
from dfgen.decoding.search import Drafts

PLAIN, TOPIC, RIVAL, CUE, OTHER_CUE = 3, 4, 5, 6, 7


def evidence():
    """Classes 0 and 1 have cues. Class 2 has only a topic."""
    table = torch.zeros(12, 3)
    table[[TOPIC, CUE, OTHER_CUE, 8], 0] = torch.tensor([1.0, 6.0, 6.0, 6.0])
    table[RIVAL, 1], table[9, 2] = 6.0, 1.0
    return table


def lean(target=0, strength=3, share=0.3, easy=False):
    return lean_toward(evidence(), [share, 0.2, 0.8 - share], target, strength, easy)


def pushes(part, *written):
    scores, words = torch.zeros(1, 12), torch.tensor([written])
    part.shape(scores, Drafts(words, words[:, -1], torch.zeros(1, dtype=torch.long)))
    return scores[0]


def test_a_cue_is_favoured_until_one_has_come_and_a_mere_topic_never():
    part = lean()
    before, after = pushes(part, PLAIN), pushes(part, CUE)
    assert before[CUE] > 0 > before[EOS]
    assert before[TOPIC] == before[PLAIN] == after[OTHER_CUE] == after[EOS] == 0
    assert before[RIVAL] == after[RIVAL] < 0


def test_more_strength_or_a_rarer_class_asks_for_more_cues():
    for strength, share in ((8, 0.3), (3, 0.04)):
        assert pushes(lean(0, strength, share), CUE)[OTHER_CUE] > 0


def test_the_wait_for_a_cue_ends():
    assert pushes(lean(0, 8, 0.01), *[PLAIN] * PATIENCE)[EOS] == 0


@pytest.mark.parametrize(("target", "easy"), [(2, False), (0, True)])
def test_an_easy_class_or_a_commonest_one_without_cues_is_only_kept_from_rivals(target, easy):
    scores = pushes(lean(target, easy=easy), PLAIN)
    assert scores[RIVAL] < 0
    assert scores.max() == 0


def test_a_rarer_class_with_only_weak_cues_still_gets_them():
    assert pushes(lean(2, share=0.7), PLAIN)[9] > 0


@given(st.integers(2, 8), st.sampled_from([0, 0.01, 1, 30]), st.floats(0.1, 100), st.floats(0, 1), st.booleans())
def test_any_evidence_gives_finite_scores(classes, scale, strength, share, easy):
    table = scale * torch.randn(12, classes, generator=torch.Generator().manual_seed(classes))
    part = lean_toward(table, [share] + [(1 - share) / (classes - 1)] * (classes - 1), 0, strength, easy)
    assert pushes(part, PLAIN, CUE).isfinite().all()
