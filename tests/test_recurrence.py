"""The hand-written gradients, against autograd's."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toy import MODELS, random_batch, random_model

from dfgen.hardware import has_bf16
from dfgen.models import decoder, layers
from dfgen.models.attending import reused, times
from dfgen.models.recurrence import gathering_cell

needs_bf16 = pytest.mark.skipif(not has_bf16(torch.device("cpu")), reason="this CPU trains in float32")


@given(st.integers(1, 6), st.integers(1, 4))
def test_the_unrolled_gru_is_pytorchs(words, sentences):
    torch.manual_seed(words)
    gru = layers.GRU(3, 5).double()
    inputs = torch.randn(words, sentences, 3, dtype=torch.double, requires_grad=True)
    upstream = torch.randn(words, sentences, 5, dtype=torch.double)
    ours, theirs = (
        (states, *torch.autograd.grad(states, [inputs, *gru.parameters()], upstream))
        for states in (gru.states(inputs), gru(inputs)[0])
    )
    torch.testing.assert_close(ours, theirs)


@given(st.integers(1, 4), st.integers(1, 4))
def test_the_gathering_cell_is_pytorchs(words, sentences):
    torch.manual_seed(words)
    module = layers.GRUCell(3, 5).double()
    inputs, first = (torch.randn(*shape, dtype=torch.double) for shape in ((words, sentences, 3), (sentences, 5)))
    wanted = [inputs.requires_grad_(), first.requires_grad_(), *module.parameters()]

    def run(cell, hidden=first):
        states = torch.stack([hidden := cell(word, hidden) for word in inputs])
        return states, *torch.autograd.grad(states.sin().sum(), wanted)

    torch.testing.assert_close(run(gathering_cell(*module.parameters())), run(module))


@pytest.mark.parametrize("other_use", [0, 1])
def test_reused_matrices_get_the_gradients_of_all_their_uses(other_use):
    def loop(rows, matrices):
        matrices = reused(matrices)
        for _ in range(3):
            rows = times(times(rows, matrices).tanh(), matrices, transposed=True)
        return rows + matrices.square().sum() if other_use else rows

    torch.manual_seed(0)
    inputs = [torch.randn(shape, dtype=torch.double, requires_grad=True) for shape in ((2, 1, 3), (2, 3, 4))]
    assert torch.autograd.gradcheck(loop, inputs)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize(("mixed", "error"), [(False, 1e-4), pytest.param(True, 0.1, marks=needs_bf16)])
def test_every_models_gradients_match_plain_autograd(monkeypatch, name, mixed, error):
    def gradients():
        torch.manual_seed(0)
        loss, weights = model.loss(random_batch(model)), list(model.parameters())
        return torch.cat([g.flatten() for g in torch.autograd.grad(loss, weights, materialize_grads=True)])

    model = random_model(name)
    for parameter in model.train().eval().parameters():
        parameter.data *= 0.5
    with torch.autocast("cpu", enabled=mixed):
        ours = gradients()
    monkeypatch.setattr(decoder, "reused", lambda matrices: matrices)
    monkeypatch.setattr(layers.GRU, "states", lambda self, inputs: self(inputs)[0])
    monkeypatch.setattr(layers.GRUCell, "for_a_sentence", lambda self, like: self)
    plain = gradients()
    assert (ours - plain).norm() <= error * plain.norm()
