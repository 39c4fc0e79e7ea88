import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toy import random_batch, random_model

from dfgen.hardware import has_int8
from dfgen.models.frozen import FrozenTable

needs_int8 = pytest.mark.skipif(not has_int8(torch.device("cpu")), reason="the CPU has no AVX-512 VNNI")


def table_and_features(rows, one_state):
    """Words and rows of very different sizes, and large last columns, as a trained model has."""
    torch.manual_seed(rows)
    table = torch.cat([torch.randn(300, 64) * torch.rand(300, 1), 10 * torch.randn(300, 8)], 1)
    last = 5 * torch.randn(1 if one_state else rows, 8).expand(rows, -1)
    return table, torch.cat([torch.randn(rows, 64) * 3 * torch.rand(rows, 1), last], 1)


@needs_int8
@torch.no_grad()
@given(st.integers(1, 70), st.booleans())
def test_rounded_logits_are_within_a_percent_of_the_word_term(rows, one_state):
    table, features = table_and_features(rows, one_state)
    errors = FrozenTable(table, 64, fast=True).logits(features) - features @ table.T
    sizes = features[:, :64].norm(dim=1)[:, None] * table[:, :64].norm(dim=1)
    assert errors.any()
    assert (errors.abs() <= 0.01 * sizes + 1e-3).all()


@needs_int8
@torch.no_grad()
@pytest.mark.parametrize("one_state", [True, False])
def test_rounded_logits_depend_neither_on_other_rows_nor_on_earlier_calls(one_state):
    table, features = table_and_features(9, one_state)
    frozen = FrozenTable(table, 64, fast=True)
    alone = torch.cat([frozen.logits(row) for row in features.split(1)])
    torch.testing.assert_close(frozen.logits(features), alone, atol=1e-3, rtol=0)


@torch.no_grad()
def test_a_frozen_model_that_trains_again_uses_its_new_weights():
    model, fresh = random_model("seq2seq_att"), random_model("seq2seq_att")
    for parameter in [*model.train().parameters(), *fresh.parameters()]:
        parameter.mul_(0.5)
    fresh.freeze(fast=False)
    batch = random_batch(model)
    torch.testing.assert_close(model.eval().reply_nats(batch, model.table()), fresh.reply_nats(batch, fresh.table()))
