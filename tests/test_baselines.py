"""What makes each baseline itself."""

import re
from itertools import product

import pytest
import torch
from toy import ANIMALS, FILLERS, random_batch, random_model

import dfgen
from dfgen.data.batches import Batch, pad
from dfgen.data.sentences import Sentences
from dfgen.data.vocabulary import EOS, PAD, UNK
from dfgen.decoding.steering import Steering
from dfgen.models.seq2seq import Seq2Seq

POSTS = ["my cat", "look a dog", "old owl there", "fox", "your new hen"]


def test_mmi_with_zero_weights_returns_the_beams_best(train, plain_model):
    mmi = dfgen.load(train("model=mmi_bidi")["model_dir"])
    mmi.responder.model.weights.zero_()
    assert mmi.reply(POSTS) == dfgen.load(plain_model).reply(POSTS, beam=mmi.responder.model.n_best)


def test_mmi_ranks_by_the_reverse_model_and_the_length():
    model = random_model("mmi_bidi")
    batch, scores = random_batch(model), torch.arange(6.0)
    model.weights[:] = torch.tensor([0.25, 2])
    reverse = model.reverse.reply_nats(Batch.of(batch.replies, batch.posts, batch.states), model.reverse.table())
    expected = 0.75 * scores - 0.25 * reverse / (batch.posts != PAD).sum(1) + 2 * (batch.replies > EOS).sum(1)
    torch.testing.assert_close(model.rerank(batch, scores, scores), expected)


def nats_under(model, batch, mechanism):
    features, _ = model.teach(batch._replace(states=torch.full_like(batch.states, mechanism)))
    logits = (features @ model.table().T).mT
    return torch.nn.functional.cross_entropy(logits, batch.replies, ignore_index=PAD, reduction="none").sum(1)


def test_marm_with_one_mechanism_has_the_plain_loss():
    model = random_model("marm", mechanisms=1)
    batch = random_batch(model)
    torch.testing.assert_close(model.loss(batch), Seq2Seq.loss(model, batch))


def test_marms_loss_and_gradients_are_the_brute_force_mixtures():
    model = random_model("marm")
    batch = random_batch(model)
    prior = model.log_prior(model.encode(batch.posts, batch.states)).double().exp()
    expected = -sum(prior[:, i] * (-nats_under(model, batch, i)).double().exp() for i in range(4)).log().sum().float()
    loss = model.loss(batch)
    torch.testing.assert_close(loss, expected)
    gradients = (torch.autograd.grad(value, list(model.parameters())) for value in (loss, expected))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


def test_marm_logs_how_its_mechanisms_are_used(train):
    log = (train("model=marm", "trainer.max_steps=3")["output_dir"] / "run.log").read_text()
    shares = re.findall(r"(\d+)%", log.partition("Mechanism use")[2])
    assert len(shares) == 4
    assert sum(map(int, shares)) == pytest.approx(100, abs=2)


def test_the_reinforcement_stage_raises_mean_idf(train, plain_model):
    tuned = dfgen.load(train("model=seq2seq_idf", "model.reward_weight=10", "model.extra_steps=0.5")["model_dir"])
    texts = [" ".join(words) for words in product(FILLERS, FILLERS, ANIMALS)]  # the same post gets the same draws

    def mean_idf(bot):
        posts = pad(Sentences.of([bot.read(post) for post in texts]))
        replies = Steering(bot.responder, None, bot.decode.changed(temperature=1, relevance=0)).best(posts)
        return tuned.responder.model.reward(pad(Sentences.of(replies))).mean()

    assert mean_idf(tuned) > mean_idf(dfgen.load(plain_model)) + 0.3


def test_unk_eos_and_an_empty_reply_earn_nothing(train):
    model = dfgen.load(train("model=seq2seq_idf")["model_dir"]).responder.model
    rewards = model.reward(pad(Sentences.of([[], [UNK], [9], [9, UNK]])))
    assert rewards.tolist() == pytest.approx([0, 0, float(model.idf[9]), float(model.idf[9]) / 2])
    assert model.idf[9] > 0


def test_enc_befs_token_survives_a_cut_post_and_cannot_be_typed(train):
    bot = dfgen.load(train("model=enc_bef")["model_dir"])
    assert bot.reply("cat " * 500, s="sad", strength=0, relevance=0).startswith("Miss")
    assert max(bot.read("happy sad <sad> curious")) < bot.responder.model.shape.post_words


@torch.no_grad()
def test_ecms_distribution_sums_to_one_and_its_memory_never_grows():
    model = random_model("ecm")
    batch = random_batch(model)
    state = model.encode(batch.posts, batch.states)
    for words in batch.replies.T:
        before = state["internal"]
        log_probs, state = model.step(words, state)
        torch.testing.assert_close(log_probs.exp().sum(1), torch.ones(6))
        assert (state["internal"].abs() <= before.abs()).all()


@torch.no_grad()
def test_ecms_loss_has_its_three_terms():
    model = random_model("ecm")
    batch = random_batch(model)
    expected = 0
    for post, reply, s in zip(*batch[:3], strict=True):
        state, before, listed = model.encode(post[None], s[None]), torch.tensor([EOS]), model.lexicon[int(s)]
        for word in reply[reply != PAD]:
            log_probs, state = model.step(before, state)
            gate = log_probs[0, listed].exp().sum()
            expected -= log_probs[0, word] + (gate if listed[word] else 1 - gate).log()
            before = word[None]
        expected += state["internal"].square().sum()
    torch.testing.assert_close(model.loss(batch), expected, rtol=1e-4, atol=0)


def listed_words(metrics):
    responder = dfgen.load(metrics["model_dir"]).responder
    lists = zip(responder.labeler.classes, responder.model.lexicon, strict=True)
    return {name: set(responder.reply_words.decode(row.nonzero()[:, 0].tolist())) for name, row in lists}


def test_ecm_induces_a_lexicon_or_takes_the_users(train, tmp_path):
    induced = listed_words(train("model=ecm"))
    assert induced["happy"] >= {"love", "!"}
    assert not induced["happy"] & {"miss", "the"}
    (tmp_path / "words.csv").write_text("text,label\nLove,happy\nunheard,sad\n")
    own = train("model=ecm", f"model.lexicon_path={tmp_path / 'words.csv'}", "trainer.max_steps=5")
    assert listed_words(own) == {"curious": set(), "happy": {"love"}, "sad": set()}
