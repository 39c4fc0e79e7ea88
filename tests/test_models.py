"""The paper's equations, each against a value worked out without the model's code."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toy import MODELS, random_batch, random_model

from dfgen.data.batches import Batch
from dfgen.data.vocabulary import EOS
from dfgen.models import softmax
from dfgen.models.usage import KernelHead
from dfgen.training.optimizer import LazyAdam


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def normalise(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def gru(w, prefix, suffix, x, h):
    xr, xz, xn = np.split(w[f"{prefix}.weight_ih{suffix}"] @ x + w[f"{prefix}.bias_ih{suffix}"], 3)
    hr, hz, hn = np.split(w[f"{prefix}.weight_hh{suffix}"] @ h + w[f"{prefix}.bias_hh{suffix}"], 3)
    z = sigmoid(xz + hz)
    return (1 - z) * np.tanh(xn + sigmoid(xr + hr) * hn) + z * h


def nats_by_the_paper(w, post, reply, state_scores):
    passes = []
    for name, words in (("encoder.rightward", post), ("encoder.leftward", post[::-1])):
        h = np.zeros(w["decoder.keys.weight"].shape[0])
        passes.append([h := gru(w, name, "_l0", w["post_embedding.weight"][word], h) for word in words])
    memory = np.concatenate([passes[0], passes[1][::-1]], 1)
    h, nats = np.tanh(passes[1][-1]), 0
    for before, word in zip([EOS, *reply], reply, strict=False):
        e = w["reply_embedding.weight"][before]
        context = normalise(memory @ w["decoder.keys.weight"].T @ h) @ memory  # equations 6 and 5
        h = gru(w, "decoder.cell", "", np.concatenate([e, context]), h)  # equation 4
        semantic = w["output.weight"] @ np.concatenate([h, e]) + w["output_bias.weight"][:, 0]  # equation 3
        nats -= np.log(normalise(w["beta"] * semantic + w["gamma"] * state_scores)[word])  # equations 2 and 9
    return nats


@pytest.mark.parametrize(
    ("name", "options"), [("dfgen_c", {"sigma": 1.0}), ("dfgen_c", {"sigma": 0.3}), ("dfgen_d", {})]
)
def test_equations_2_to_9(name, options):
    model = random_model(name, feed_state=False, tied=False, **options)
    batch = random_batch(model)
    w = {key: value.double().numpy() for key, value in model.state_dict().items()}
    mapped = w["usage.weight"] @ w["head.project.weight"].T + w["head.project.bias"]
    expected = []
    for post, reply, s in zip(batch.posts.tolist(), batch.replies.tolist(), batch.states.tolist(), strict=True):
        if sigma := options.get("sigma"):  # equation 8
            scores = np.exp(-((sigmoid(mapped[:, 0]) - s) ** 2) / (2 * sigma**2)) / (math.sqrt(2 * math.pi) * sigma)
        else:  # equation 7
            scores = normalise(mapped)[:, int(s)]
        expected.append(nats_by_the_paper(w, post[: post.index(EOS) + 1], reply[: reply.index(EOS) + 1], scores))
    assert model.reply_nats(batch, model.table()).tolist() == pytest.approx(expected, rel=1e-4)
    with torch.no_grad():  # replying takes another path through the layers
        assert model.reply_nats(batch, model.table()).tolist() == pytest.approx(expected, rel=1e-4)
    assert model.loss(batch).item() == pytest.approx(sum(expected), rel=1e-4)


@given(st.floats(0, 1), st.floats(0.1, 3))
def test_the_interpolated_kernel_is_the_gaussian(s, sigma):
    torch.manual_seed(0)
    head, usage = KernelHead(4, sigma), 4 * torch.randn(50, 4)
    exact = torch.distributions.Normal(head.project(usage).sigmoid()[:, 0], sigma).log_prob(torch.tensor(s)).exp()
    torch.testing.assert_close(head(usage) @ head.basis(torch.tensor([s]))[0], exact, atol=2e-3, rtol=0)


@pytest.mark.parametrize(
    ("at_once", "dtype", "error"),
    [(1 << 20, torch.float32, 1e-5), (100, torch.float32, 1e-5), (1 << 20, torch.bfloat16, 2e-2)],
)
@pytest.mark.parametrize("sampled", [False, True])
def test_the_one_pass_loss_matches_autograd(monkeypatch, at_once, dtype, error, sampled):
    monkeypatch.setattr(softmax, "LOGITS_AT_ONCE", at_once)
    torch.manual_seed(0)
    inputs = features, table = [softmax.side_by_side([torch.randn(*n, 7)]).requires_grad_() for n in ((3, 5), (30,))]
    targets, weights, offsets = torch.randint(30, (3, 5)), 1 + torch.randn(3, 5), torch.randn(30) if sampled else None
    plain = torch.nn.functional.cross_entropy(
        torch.nn.functional.linear(features, table, offsets).mT, targets, reduction="none"
    )
    expected = (plain * weights).sum()
    fast = softmax.weighted_nats(features.to(dtype), table.to(dtype), targets, weights, offsets)
    gradients = (torch.autograd.grad(3 * loss, inputs) for loss in (fast, expected))
    for got, wanted in [(fast, expected), *zip(*gradients, strict=True)]:
        assert (got - wanted).norm() <= error * wanted.norm()
    torch.testing.assert_close(softmax.token_nats(features, table, targets, offsets), plain.detach())


@given(st.floats(-80, 80), st.floats(-300, 300))
def test_the_exact_loss_holds_however_unlikely_the_word_or_the_padding(gap, padding_gap):
    features = torch.tensor([[gap, 1.0], [padding_gap, 1.0]], requires_grad=True)
    table = torch.tensor([[0.0, 1.0], [1.0, 1.0], [0.5, 1.0]], requires_grad=True)
    targets, weights = torch.tensor([0, 0]), torch.tensor([1.0, 0.0])
    losses = softmax.weighted_nats(features, table, targets, weights), -(table @ features[0]).log_softmax(0)[0]
    ours, plain = ((loss, *torch.autograd.grad(loss, (features, table))) for loss in losses)
    torch.testing.assert_close(ours, plain, atol=1e-3, rtol=1e-4)


@pytest.mark.parametrize("name", MODELS)
def test_a_pair_scores_the_same_among_others_as_alone(name):
    model = random_model(name)
    batch = random_batch(model)
    alone = [
        model.reply_nats(Batch.of(post[post != 0][None], reply[reply != 0][None], s[None]), model.table()).item()
        for post, reply, s in zip(*batch[:3], strict=True)
    ]
    assert model.reply_nats(batch, model.table()).tolist() == pytest.approx(alone, rel=1e-5)


@pytest.mark.parametrize("name", MODELS)
def test_a_training_step_never_reads_a_value_on_the_host(name):
    """The meta device holds no values, so anything that would make the host wait for a GPU fails on it."""
    model = random_model(name)
    batch = random_batch(model)
    batch = batch._replace(candidates=torch.arange(20), corrections=torch.zeros(20)).to(torch.device("meta"))
    model.to("meta").train().loss(batch).backward()
    assert all(parameter.grad is not None for key, parameter in model.named_parameters() if "reverse" not in key)


def test_lazy_rows_move_as_under_dense_adam_without_momentum():
    torch.manual_seed(0)
    lazy, dense = (torch.nn.Embedding.from_pretrained(torch.ones(6, 1), False, sparse=s) for s in (True, False))
    optimizers = LazyAdam(lazy.parameters(), 0.1, 1.0), torch.optim.Adam(dense.parameters(), 0.1, (0.0, 0.999))
    for _ in range(20):
        rows, scales = torch.randint(6, (3,)), torch.randn(3, 1)
        for table, optimizer in zip((lazy, dense), optimizers, strict=True):
            optimizer.zero_grad()
            (table(rows) * scales).sum().backward()
        torch.nn.utils.clip_grad_norm_(dense.parameters(), 1.0)
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(lazy.weight, dense.weight, atol=1e-3, rtol=0)
