import itertools
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from toy import MODELS, random_batch, random_model

from dfgen.data.batches import Batch, pad
from dfgen.data.sentences import Sentences
from dfgen.data.vocabulary import EOS, PAD, UNK, Vocabulary
from dfgen.decoding.constraints import NoLoops, WellFormed, WordBand, band
from dfgen.decoding.guidance import Sampling
from dfgen.decoding.reductions import log_total, top
from dfgen.decoding.search import search
from dfgen.decoding.settings import Decode
from dfgen.decoding.steering import Steering
from dfgen.responder import Responder

PLAIN = Decode.default().changed(
    beam=1, no_loops=False, brackets=False, relevance=0, echo=0, max_words=6, length_power=0, fast=False
)


def steering(model, **changes):
    words = Vocabulary([*"...()", *map(str, range(15))], [1] * 20, {})
    return Steering(
        Responder(model, words, words, None, None, {"loss": {"blank_posts": 0.1}}), None, PLAIN.changed(**changes)
    )


def written(found):
    return [[word for word in reply if word not in (PAD, EOS)] for reply in found.words.flatten(0, 1).tolist()]


@pytest.mark.parametrize("name", MODELS)
def test_beam_scores_equal_teacher_forced_scores(name):
    model = random_model(name)
    posts = random_batch(model).posts
    way = steering(model, beam=4)
    way.parts.append(WellFormed(False, 1, 4))
    found = way.candidates(posts)
    replies = found.words.flatten(0, 1)
    pairs = Batch.of(posts.repeat_interleave(found.words.shape[1], 0), replies, torch.zeros(len(replies)))
    torch.testing.assert_close(found.scores.flatten(), -model.reply_nats(pairs, model.table()), atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_a_beam_of_one_is_greedy_search():
    model = random_model("seq2seq_att")
    posts, expected = random_batch(model).posts, []
    for post in posts:
        state, reply = model.encode(post[None], torch.zeros(1)), [EOS]
        while len(reply) <= 6 and (len(reply) == 1 or reply[-1] != EOS):
            logits, state = model.step(torch.tensor(reply[-1:]), state)
            first = EOS + 1 if len(reply) == 1 else EOS
            reply.append(first + int(logits[0, first:].argmax()))
        expected.append([word for word in reply if word != EOS])
    assert steering(model).best(posts) == expected


@torch.no_grad()
def test_a_wide_beam_finds_every_reply_in_order():
    model = random_model("seq2seq_att", words=6)
    post = random_batch(model).posts[:1]
    every = [list(reply) for length in (1, 2, 3) for reply in itertools.product((3, 4, 5), repeat=length)]
    nats = model.reply_nats(Batch.of(post.expand(39, -1), pad(Sentences.of(every)), torch.zeros(39)), model.table())
    way = steering(model, beam=39)
    way.parts.append(WellFormed(False, 1, 3))
    assert written(way.candidates(post)) == [every[number] for number in nats.argsort()]


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("changes", [{}, {"beam": 3, "relevance": 0.5, "echo": 1.0}, {"temperature": 1.0, "seed": 3}])
@pytest.mark.parametrize("fast", [False, True])
def test_a_reply_does_not_depend_on_its_batch_mates(name, changes, fast):
    model = random_model(name)
    posts, way = random_batch(model).posts, steering(model, no_loops=True, fast=fast, **changes)
    assert way.best(posts) == [way.best(post[post != PAD][None])[0] for post in posts]


@torch.no_grad()
@pytest.mark.parametrize("beam", [1, 4])
def test_no_unk_no_empty_reply_and_no_loop_however_much_the_model_wants_them(beam):
    model = random_model("seq2seq_att")
    model.output_bias.weight[[UNK, EOS, 5, 6], 0] = torch.tensor([90.0, 40.0, 60.0, 60.0])
    model.freeze()
    for reply in steering(model, beam=beam, no_loops=True, max_words=30).best(random_batch(model).posts):
        assert reply
        assert UNK not in reply
        assert len(set(itertools.pairwise(reply))) == len(reply) - 1


@torch.no_grad()
@given(st.integers(3, 18), st.integers(1, 3), st.integers(1, 4), st.booleans())
def test_the_rarest_word_lies_in_the_band(first, beam, max_words, sampled):
    model = random_model("seq2seq_att")
    batch = random_batch(model)
    parts = [WellFormed(False, 1), NoLoops(torch.ones(20)), WordBand(first, first + 2, max_words)]
    parts += [Sampling(batch.posts, 1.0, 0)] * sampled
    found = search(model, model.encode(batch.posts, batch.states), parts, beam, max_words, 8)
    best = found.words[torch.arange(6), found.scores.argmax(1)]
    assert all(first <= max(reply) < first + 2 for reply in best.tolist())


@torch.no_grad()
def test_brackets_come_in_pairs():
    model = random_model("seq2seq_att")
    model.output_bias.weight[[EOS, 3, 4], 0] = torch.tensor([20.0, 24.0, 12.0])
    model.freeze()
    replies = steering(model, brackets=True, no_loops=True, max_words=30).best(random_batch(model).posts)
    brackets = [[word for word in reply if word in (3, 4)] for reply in replies]
    assert any(brackets)
    assert all(signs == [3, 4] * (len(signs) // 2) for signs in brackets)


def test_a_band_falls_back_on_the_nearest_level():
    levels = np.array([0.1, 0.1, 0.46, 0.5, 0.54, 0.9])
    assert [band(levels, s, 0.05) for s in (0, 0.5, 0.8)] == [(0, 2), (2, 5), (5, 6)]


@torch.no_grad()
def test_sampling_draws_words_as_often_as_the_model_says():
    model = random_model("seq2seq_att")
    posts = random_batch(model).posts[:1].expand(3000, -1)
    state = model.encode(posts, torch.zeros(3000))
    noise = Sampling(posts, 1.0, 0)
    noise.streams = [np.random.default_rng(0)] * 3000
    drawn = Counter(search(model, state, [WellFormed(False, 1), noise], 1, 1, 20).words[:, 0, 0].tolist())
    expected = model.step(torch.full((3000,), EOS), state)[0][0, 3:].softmax(-1)
    assert [drawn[word] / 3000 for word in range(3, 20)] == pytest.approx(expected.tolist(), abs=0.03)


@given(st.integers(1, 6000), st.integers(1, 20))
def test_the_blockwise_top_is_topk(words, k):
    scores = torch.randn(3, words, generator=torch.Generator().manual_seed(words))
    scores[0, 5:] = -torch.inf  # as a narrow band leaves them
    values, picks = top(scores, k)
    assert torch.equal(values, scores.topk(min(k, words)).values)
    assert torch.equal(scores.gather(1, picks), values)


@given(st.integers(1, 40), st.sampled_from([1, 7, 50_000]), st.floats(0.1, 300))
def test_the_chunked_total_is_logsumexp(rows, words, spread):
    scores = spread * torch.randn(rows, words, generator=torch.Generator().manual_seed(rows))
    torch.testing.assert_close(log_total(scores), scores.logsumexp(1), atol=1e-4, rtol=1e-5)
