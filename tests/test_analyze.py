import re

import numpy as np
import pytest
import torch
from toy import run_task

import dfgen
from dfgen.data.sentences import Sentences
from dfgen.errors import InputError
from dfgen.models.scoring import reply_nats
from dfgen.reporting import plots
from dfgen.reporting.analysis_reply import trace
from dfgen.reporting.analysis_words import Words


def test_neighbours_are_the_nearest_by_cosine(discrete_model):
    responder = dfgen.load(discrete_model).responder
    words = Words(responder, 0)
    cat = words.find("Cat")
    for space, table in {"usage": responder.model.usage, "semantic": responder.model.reply_embedding}.items():
        cosines = {w: torch.cosine_similarity(table.weight[cat], table.weight[w], 0).item() for w in words.common}
        nearest = sorted(cosines, key=cosines.get, reverse=True)[1:4]
        assert words.neighbours(cat, space, 3) == [(word, pytest.approx(cosines[word], abs=1e-5)) for word in nearest]


def test_each_class_favours_its_own_words(discrete_model):
    bot = dfgen.load(discrete_model)
    words = Words(bot.responder, 100)
    for scores in words.preferences().values():
        favoured = dict(zip(bot.levels, words.favoured(scores, 3), strict=True))
        assert "love" in favoured["happy"] and "miss" in favoured["sad"] and "why" in favoured["curious"]


def test_a_trace_agrees_with_the_model_and_with_the_model_without_its_state_term(discrete_model):
    bot = dfgen.load(discrete_model)
    steps = trace(bot, "my 雨 fox", "sad")
    assert steps.reply == bot.reply("my 雨 fox", "sad")
    assert steps.read == ["my", "雨 (unknown)", "fox", "(end)"]
    assert steps.attention.sum(1) == pytest.approx(np.ones(len(steps.written)), abs=1e-5)
    responder = bot.responder
    pair = Sentences.of([bot.read("my 雨 fox")]), Sentences.of([responder.reply_words.encode(steps.written[:-1])])
    states = np.array([bot.levels.index("sad")], np.float32)
    assert -steps.log_probs.sum() == pytest.approx(reply_nats(responder.model, *pair, states)[0], abs=1e-3)
    responder.model.gamma.data.zero_()
    assert -steps.without_term.sum() == pytest.approx(reply_nats(responder.model, *pair, states)[0], abs=1e-3)


@pytest.mark.parametrize(
    ("model", "usage", "state"),
    [("dfgen_c", 1, 1), ("seq2seq_att", 0, 0), ("enc_bef", 0, 1), ("ecm", 0, 1), ("marm", 0, 0)],
)
def test_the_page_shows_what_the_model_has(train, model, usage, state, tmp_path):
    briefly = ["trainer.max_steps=5"] if model in ("enc_bef", "ecm", "marm") else []
    folder = train(f"model={model}", *briefly)["model_dir"]
    asked = ["analyze.words=cat，dog", "analyze.post=<script>下雨, cat!", "analyze.map_words=10"]
    run_task("task=analyze", f"model_dir={folder}", f"output_dir={tmp_path}", *asked)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "dog: semantic" in page and "Attention" in page and "&lt;script&gt;下雨, cat!" in page
    assert ("t-SNE of usage" in page, "state term moved" in page) == (usage, usage)
    assert ("each s favours" in page, "moved each word" in page) == (state, state)
    assert (tmp_path / "neighbours.csv").exists() and (tmp_path / "tsne_semantic.svg").exists()


@pytest.mark.parametrize(
    ("override", "cause"),
    [("analyze.words=cats", "Close to it: cat"), ("analyze.top=0", "from 1 to"), ("analyze.min_count=9999", "Lower")],
)
def test_bad_settings_are_named_and_nothing_is_written(plain_model, override, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        run_task("task=analyze", f"model_dir={plain_model}", f"output_dir={tmp_path}", override)
    assert not list(tmp_path.iterdir())


def test_a_crowded_map_keeps_the_first_labels_and_drops_those_that_would_collide():
    points = np.array([[0.5, 0.5]] * 30 + [[0, 0], [1, 1]])
    svg = plots.word_map(points, [f"w{number}" for number in range(32)], np.zeros(32, int), [""], 1)
    written = re.findall(r">w(\d+)<", svg)
    assert {"0", "1", "30", "31"} <= set(written) and len(written) <= 6
