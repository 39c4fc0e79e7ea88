"""Whole jobs on the toy task, in this process."""

import json

import numpy as np
import pytest
from toy import ANIMALS, MODELS, MOODS, TINY, job_of, run_task, write_corpus

import dfgen
from dfgen import InputError, catalog
from dfgen.data.vocabulary import UNK
from dfgen.files import read_json
from dfgen.tasks.recipe import recipe
from dfgen.tasks.settings import check, labeler_of, material_of, training_of
from dfgen.tasks.sweep import command_lines

GROUPS = ("model", "labeler", "dataset", "size", "decode", "trainer", "logger", "experiment")


def lines(metrics):
    return [json.loads(line) for line in (metrics["output_dir"] / "replies.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("choice", [f"{group}={name}" for group in GROUPS for name in catalog.options(group)])
def test_every_config_composes(choice):
    job = job_of(choice)
    check(job.config)
    assert "{}={}".format(*(group := choice.split("=")[0], job.choices[group])) == choice


@pytest.mark.parametrize("name", catalog.options("sweep"))
def test_every_sweep_composes_and_ends_in_a_comparison(name):
    (flag, *runs), table = command_lines([f"sweep={name}", "seed=3"])
    assert flag == "--multirun"
    assert job_of(*(override.split(",")[0] for override in runs)).config["seed"] == 3
    assert job_of(*table).config["task"] == "compare"


@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_the_task(train, name):
    metrics = train(f"model={name}")
    assert metrics["perplexity"] < 2.6
    bot = dfgen.load(metrics["model_dir"])
    replies = bot.reply([f"look my {animal}" for animal in ANIMALS])
    assert sum(animal in reply for animal, reply in zip(ANIMALS, replies, strict=True)) >= 5
    assert {row["s"] for row in metrics["results"]} == set(bot.levels)
    assert all((metrics["output_dir"] / file).exists() for file in ("report.html", "config.yaml", "run.log"))


@pytest.mark.parametrize("name", ["dfgen_d", "enc_bef", "ecm"])
def test_class_models_obey_even_without_guidance(train, name):
    metrics = train(f"model={name}", "decode=plain")
    assert all(line["tokens"][0] == MOODS[line["s"]].split()[0] for line in lines(metrics))
    assert metrics["control"]["accuracy"] == metrics["gold"]["accuracy"] == 1
    assert "own labels" in metrics["judge"]["source"]


def test_strength_steers_a_model_that_has_not_learned_its_classes(train):
    weak = ("model=dfgen_d", "labeler=pattern", "model.feed_state=false", "model.gamma=0", "trainer.max_steps=40")
    off, on = (train(*weak, f"strength={strength}")["control"]["accuracy"] for strength in (0, 4))
    assert on >= 0.95 > off


@pytest.mark.parametrize("decode", ["greedy", "beam", "sample"])
def test_specificity_is_held_under_every_search(train, decode):
    metrics = train("model=dfgen_c", f"decode={decode}", "s=[0.5,0.7,0.9]")
    assert metrics["control"]["mean_error"] <= 0.05
    assert metrics["control"]["spearman"] > 0.9


@pytest.mark.parametrize("labelling", [["labeler=length"], ["labeler=given", "dataset.label=score"]])
def test_other_continuous_states_are_controlled(train, labelling):
    low, high = train("model=dfgen_c", *labelling, "s=[0.1,0.9]")["results"]
    assert low["achieved"] < 0.3 < 0.6 < high["achieved"]


def test_replies_are_in_test_order(train, corpus):
    posts = [line.split("\t")[0] for line in (corpus / "test.tsv").read_text().splitlines()[1:]]
    metrics = train("model=dfgen_c", "s=0.8")
    assert [line["post"] for line in lines(metrics)] == posts
    assert [line["reply"] for line in lines(metrics)] == dfgen.load(metrics["model_dir"]).reply(posts, s=0.8)


def test_guards_tell_relevant_replies_from_chance(train):
    metrics = train("model=dfgen_d", "evaluation.scorer=true")
    assert all(row["relevance"] > 0.7 and 0 < row["fluency"] < 2 for row in [*metrics["results"], metrics["human"]])


def test_evaluate_repeats_the_training_jobs_scores_from_the_folder_alone(train, tmp_path):
    trained = train("model=dfgen_c")
    run_task(
        "task=evaluate",
        f"model_dir={trained['model_dir']}",
        f"store_dir={tmp_path}/s",
        f"output_dir={tmp_path}",
        "logger=none",
    )
    again = read_json(tmp_path / "metrics.json")
    assert (again["results"], again["perplexity"]) == (trained["results"], trained["perplexity"])


def test_a_classifier_labels_a_corpus_but_may_not_judge_it(train, corpus):
    labelling = ("model=dfgen_d", "labeler=classifier", f"labeler.path={corpus / 'train.tsv'}")
    metrics = train(*labelling, f"evaluation.judge={corpus / 'dev.tsv'}")
    assert dfgen.load(metrics["model_dir"]).reply("my cat", s="Sad").startswith("Miss")
    with pytest.raises(InputError, match="may not also judge"):
        train(*labelling, f"evaluation.judge={corpus / 'train.tsv'}")


def test_only_what_determines_the_weights_makes_a_new_model(train, tmp_path):
    def model(*overrides):
        return train("model=dfgen_c", "trainer.max_steps=2", "evaluation.posts=2", *overrides)["model_dir"]

    copy = write_corpus(tmp_path / "copy")
    assert model() == model("s=0.3", "decode=beam") == model(f"dataset.path={copy}")
    (copy / "train.tsv").write_text((copy / "train.tsv").read_text().replace("cat", "bat", 1))
    changes = [f"dataset.path={copy}", "seed=1", "optimizer.lr=0.01", "labeler.scale=minmax", "model.sigma=1.0"]
    assert len({model(), *map(model, changes)}) == 6


def test_the_kept_model_has_the_lowest_dev_perplexity(train, tmp_path):
    few = write_corpus(tmp_path, sizes=(32, 40, 10))
    metrics = train("model=seq2seq_att", f"dataset.path={few}", "evaluation.split=dev", "trainer.max_steps=150")
    curve = [row["dev_perplexity"] for row in metrics["history"]]
    assert np.argmin(curve) < len(curve) - 1
    assert metrics["perplexity"] == pytest.approx(min(curve), rel=1e-4)


@pytest.mark.parametrize(
    "overrides", [["experiment=paper_stc"], ["experiment=paper_ec"], ["experiment=paper_ec", "model=ecm"]]
)
def test_the_papers_presets_depart_in_nothing(corpus, tmp_path, overrides):
    job = job_of(*overrides, "dataset=file", f"dataset.path={corpus}", f"store_dir={tmp_path}")
    material = material_of(job)
    settings = training_of(job, material, labeler_of(job, material)[0]) | {"decode": job.config["decode"]}
    assert recipe(settings, "paper") == {"recipe": "paper", "departures": {}}
    assert settings["size"] == {"words": 40000, "embedding": 300, "hidden": 300, "usage": 50, "batch_size": 128}


@pytest.mark.parametrize(
    ("overrides", "lr"),
    [
        ([], 0.006),
        (["size.hidden=32", "size.embedding=32"], 0.006),
        (["size=paper"], 0.0026),
        (["size.hidden=512"], 0.006),
        (["size=paper", "optimizer.lr=0.006"], 0.006),
    ],
)
def test_a_wider_model_learns_at_a_lower_rate(corpus, tmp_path, overrides, lr):
    job = job_of(*overrides, "dataset=file", f"dataset.path={corpus}", f"store_dir={tmp_path}")
    assert training_of(job, material_of(job), None)["optimizer"]["lr"] == lr


def test_the_published_recipe_trains_and_says_when_it_was_changed(train):
    metrics = train("experiment=paper_stc", "size.words=10", "trainer.max_steps=30")
    assert metrics["recipe"] == "paper_stc, changed"
    assert metrics["departures"] == {"loss.negatives": 8, "optimizer.lr": 0.02}
    assert dfgen.load(metrics["model_dir"]).read("unheard") == [UNK]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["s=1.5"], "not a number from 0 to 1"),
        (["s=nan"], "not a number from 0 to 1"),
        (["model=dfgen_d", "s=joy"], "Choose from: curious, happy, sad"),
        (["model=marm", "s=0.5"], "takes no s"),
        (["model=dfgen_d", "labeler=niwf"], r"(?s)go together.*discrete: model=dfgen_d\|ecm\|enc_bef"),
        (["state=discrete"], "does not take a discrete state"),
        (["dataset.path=nowhere.csv"], "nowhere.csv"),
        (["decode.beam=0"], "decode.beam=0"),
        (["size.hidden=wide"], "size.hidden=wide"),
        (["+trainer.accumulate_grad_batches=2"], "not supported"),
        (["evaluation.scorer=nowhere"], "not a model folder"),
        (["model=dfgen_d", "labeler=classifier"], "needs labeler.path"),
    ],
)
def test_mistakes_are_refused_before_any_training(corpus, tmp_path, overrides, message):
    with pytest.raises(InputError, match=message):
        run_task(*TINY, f"dataset.path={corpus}", f"store_dir={tmp_path}", f"output_dir={tmp_path}/out", *overrides)
    assert not (tmp_path / "models").exists()


def test_the_store_lists_what_is_safe_to_delete(plain_model, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "250")
    run_task("task=store", f"store_dir={plain_model.parent.parent}")
    listing = capsys.readouterr().out.splitlines()
    assert any(plain_model.name in line and "loses a trained model" in line for line in listing)
    assert any("the prepared" in line and line.rstrip().endswith("yes") for line in listing)
