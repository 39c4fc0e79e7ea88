from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toy import MODELS, random_batch, random_model

import dfgen
from dfgen.hardware import has_int8
from dfgen.models.frozen import FrozenTable
from dfgen.models.products import ROWS, in_few_shapes
from dfgen.models.rounding import Rounded, rounding

needs_int8 = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="the CPU has no AVX-512 VNNI")


def frozen_and_features(rows, one_state):
    """Words and features of very different sizes, off centre, and large last columns, as a trained model has."""
    torch.manual_seed(rows)
    table = torch.cat([torch.randn(300, 64) * torch.rand(300, 1), 10 * torch.randn(300, 8)], 1)
    typical, first = (torch.randn(500 + rows, 64) * 3 * torch.rand(64) + 5 * torch.randn(64)).split([500, rows])
    last = 5 * torch.randn(1 if one_state else rows, 8).expand(rows, -1)
    return FrozenTable(table, typical), torch.cat([first, last], 1)


@needs_int8
@torch.no_grad()
@given(st.integers(1, 70), st.booleans())
def test_rounded_logits_are_off_by_a_small_part_of_what_the_features_change(rows, one_state):
    frozen, features = frozen_and_features(rows, one_state)
    with rounding():
        errors = frozen.logits(features) - features @ frozen.exact.T
    assert errors.any()
    assert (errors.abs() <= 0.15 * frozen.exact[:, :64].norm(dim=1) + 1e-3).all()  # a logit varies by 1.7 such norms


@needs_int8
@torch.no_grad()
@pytest.mark.parametrize("one_state", [True, False])
def test_rounded_logits_depend_neither_on_other_rows_nor_on_earlier_calls(one_state):
    frozen, features = frozen_and_features(9, one_state)
    with rounding():
        alone = torch.cat([frozen.logits(row) for row in features.split(1)])
        torch.testing.assert_close(frozen.logits(features), alone, atol=1e-3, rtol=0)


@needs_int8
def test_an_input_out_of_reach_is_clipped_and_does_not_wrap_round():
    matrix = Rounded(torch.eye(4), None, torch.zeros(4), torch.ones(4))
    assert matrix(torch.tensor([[-9, -0.5, 0.5, 9]]))[0].tolist() == pytest.approx([-1, -0.5, 0.5, 1], abs=0.01)


@needs_int8
@torch.no_grad()
@pytest.mark.parametrize("name", MODELS)
def test_a_rounded_model_predicts_nearly_the_same_words(name):
    model = random_model(name)
    batch = random_batch(model)

    def predictions():
        _, state = model.step(batch.replies[:, 0], model.encode(batch.posts, batch.states))
        return model.step(batch.replies[:, 1], state)[0].softmax(1)

    with rounding():
        rounded = predictions()
    assert 0 < (rounded - predictions()).abs().max() < 0.05


@needs_int8
def test_only_a_fast_search_in_the_same_thread_is_rounded():
    model = random_model("seq2seq_att")
    batch = random_batch(model)
    exact = model.reply_nats(batch, model.table())  # with gradients, nothing is packed or rounded
    score = torch.no_grad()(lambda: model.reply_nats(batch, model.table()))
    with rounding(), ThreadPoolExecutor() as other:
        torch.testing.assert_close(other.submit(score).result(), exact)
        assert not torch.allclose(score(), exact)
    torch.testing.assert_close(score(), exact)


@needs_int8
def test_one_call_can_turn_rounding_off(continuous_model, monkeypatch):
    bot, calls, product = dfgen.load(continuous_model), [], Rounded.__call__
    monkeypatch.setattr(Rounded, "__call__", lambda *arguments: calls.append(1) or product(*arguments))
    exact = bot.reply("my cat", fast=False)
    assert not calls
    assert bot.reply("my cat") == exact
    assert calls


@torch.no_grad()
def test_a_frozen_model_that_trains_again_uses_its_new_weights():
    model, fresh = random_model("seq2seq_att"), random_model("seq2seq_att")
    for parameter in [*model.train().parameters(), *fresh.parameters()]:
        parameter.mul_(0.5)
    fresh.freeze()
    batch = random_batch(model)
    torch.testing.assert_close(model.eval().reply_nats(batch, model.table()), fresh.reply_nats(batch, fresh.table()))


@given(st.integers(1, 40), st.integers(1, 3))
def test_a_product_sees_few_shapes_and_gives_each_row_its_own_result(rows, words):
    inputs, seen = torch.arange(rows * words * 2.0).view(rows, words, 2), []

    def product(given):
        seen.append(given.numel() // 2)
        return given.repeat_interleave(3, -1)

    assert torch.equal(in_few_shapes(product, inputs), inputs.repeat_interleave(3, -1))
    assert seen[0] < ROWS or seen[0] % ROWS == 0
