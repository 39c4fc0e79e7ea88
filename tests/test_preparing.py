from collections import Counter

import numpy as np
import pytest
import torch
from toy import Listed, prepared

from dfgen import InputError
from dfgen.data import tokenizing
from dfgen.data.batches import Examples, TrainingBatches
from dfgen.data.pairs import Pair
from dfgen.data.preparing import prepare
from dfgen.data.vocabulary import EOS, UNK


def texts(data, split):
    return [tuple(pair) for pair in data.texts(data.rows(split))]


def test_conversations_stay_whole_and_no_test_pair_is_in_train(tmp_path):
    pairs = [Pair(f"c{c} p{t}", f"c{c} r{t}", conversation=str(c)) for c in range(60) for t in range(4)]
    pairs += [Pair("Hi", "hello", conversation=str(c)) for c in range(60)]
    data = prepared(tmp_path, pairs)
    homes = [{post.split()[0] for post, _ in texts(data, split)} for split in ("train", "dev", "test")]
    assert all(homes)
    assert sum(map(len, homes)) == len(set.union(*homes)) == 61
    assert data.summary["pairs"] == 300 == sum(data.summary["splits"].values()) + sum(data.summary["dropped"].values())


@pytest.mark.parametrize("count", [3, 10, 200])
def test_one_long_conversation_is_still_split(tmp_path, count):
    data = prepared(tmp_path, [Pair(f"t{n}", f"t{n + 1}", conversation="one") for n in range(count)])
    assert all(data.summary["splits"].values())
    assert data.summary["splits"]["train"] >= count // 3


@pytest.mark.parametrize("pairs", [[], [Pair("a", "b")], [Pair("a", "b")] * 50])
def test_a_corpus_too_small_to_split_is_refused(tmp_path, pairs):
    with pytest.raises(InputError, match=r"listed: (no pairs|too few)"):
        prepared(tmp_path, pairs)


def test_vocabulary_and_spellings_come_from_train_alone(tmp_path):
    train = [Pair("a", reply, split="train") for reply in ("Yes I do do", "So I say yes", "I")]
    data = prepared(tmp_path, [*train, Pair("b", "new new", split="dev"), Pair("c", "new", split="test")])
    vocabulary = data.reply_words.commonest(100)
    assert list(zip(vocabulary.words, vocabulary.counts, strict=True))[3:6] == [("i", 3), ("yes", 2), ("do", 1)]
    assert "new" not in vocabulary.words
    assert vocabulary.write(["yes", "i", "say", "yes"]) == "Yes I say yes"


def test_what_is_dropped_or_cut_is_counted(tmp_path):
    pairs = [Pair("a b c d", "x", split="train"), Pair("a", "w x y z", split="train")]
    data = prepared(tmp_path, [*pairs, Pair("a", "w x y z", split="test"), Pair("a", "x", split="dev")], max_words=3)
    assert data.summary["dropped"] == {"training reply over 3 words": 1}
    assert data.summary["cut"] == {"post over 3 words": 1}
    assert data.summary["splits"] == {"train": 1, "dev": 1, "test": 1}


def test_many_processes_prepare_what_one_does(tmp_path, monkeypatch):
    corpus = Listed([Pair(f"post {n} 今天", f"Reply {n % 7}", str(n % 3)) for n in range(95)])
    for name, chunk in (("one", 1000), ("many", 10)):
        monkeypatch.setattr(tokenizing, "CHUNK", chunk)
        (tmp_path / name).mkdir()
        prepare(corpus, tmp_path / name, "rjieba", 50, 0)
    assert all(
        file.read_bytes() == (tmp_path / "many" / file.name).read_bytes() for file in (tmp_path / "one").iterdir()
    )


@pytest.fixture
def batches(tmp_path):
    data = prepared(tmp_path, [Pair(f"p{n} " * (1 + n % 3), f"r{n} " * (1 + n % 5)) for n in range(100)])
    rows, ids = data.rows("train"), np.arange(103)
    words = data.post_words.commonest(100), data.reply_words.commonest(100)
    return TrainingBatches(Examples(data, rows, rows.astype("float32"), ids, ids, 50), words, 8, 0, 10, 0.1, 0.5)


def test_an_epoch_holds_every_pair_once_in_a_new_order(batches):
    epochs = [torch.cat([b.states for b, _ in batches.stream(start, start + 10)]).tolist() for start in (0, 10)]
    assert Counter(epochs[0]) == Counter(epochs[1]) == Counter(batches.examples.rows.tolist())
    assert epochs[0] != epochs[1]


def test_a_corpus_whose_every_word_is_known_still_teaches_unk(batches):
    replies = torch.cat([batch.replies.flatten() for batch, _ in batches.stream(0, 30)])
    assert (replies == UNK).sum() / (replies > EOS).sum() == pytest.approx(1, abs=0.2)


def test_a_tenth_of_the_posts_are_blank_and_no_batch_is_wider_than_its_posts(batches):
    posts = [batch.posts for batch, _ in batches.stream(0, 300)]
    assert torch.cat([some[:, 0] == EOS for some in posts]).float().mean() == pytest.approx(0.1, abs=0.02)
    assert all((some[:, -1] == EOS).any() for some in posts)


def test_a_stream_can_start_at_any_step(batches):
    for (whole, _), (resumed, _) in zip(list(batches.stream(0, 25))[9:], batches.stream(9, 25), strict=True):
        assert all(map(torch.equal, whole, resumed))


def test_the_sampled_softmax_sum_is_unbiased(batches):
    batches.negatives, values = 10, torch.rand(3000, generator=torch.Generator().manual_seed(0))
    batches.draw_weights = np.arange(1, 3001) ** -0.5
    sums = []
    for batch, _ in batches.stream(0, 200):
        assert torch.equal(batch.candidates[batch.targets], batch.replies)
        sums.append(float((values[batch.candidates] * batch.corrections.exp()).sum()))
    assert np.mean(sums) == pytest.approx(float(values.sum()), rel=0.01)
