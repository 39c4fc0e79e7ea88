"""What users have stored still opens. The files of ``format_1`` stand for it, and are never made anew."""

import shutil
from pathlib import Path

from toy import TINY, command, job_of

import dfgen
from dfgen.classifier.classifier import Classifier
from dfgen.evaluation.study import Item, Study
from dfgen.files import read_json
from dfgen.tasks.settings import material_of, training_of
from dfgen.training.workshop import Workshop

FORMAT_1 = Path(__file__).parent / "format_1"


def test_model_folders():
    plain = {"strength": 0, "relevance": 0, "echo": 0, "beam": 1}
    discrete = dfgen.load(FORMAT_1 / "dfgen_d")
    assert discrete.reply("look my fox", s="sad", **plain).startswith("Miss the fox")
    assert discrete.reply("look my fox", s="curious").endswith("?")
    assert " fox in town" in dfgen.load(FORMAT_1 / "dfgen_c").reply("look my fox", s=0.8, **plain)


def test_a_classifier_folder():
    classifier = Classifier.load(FORMAT_1 / "classifier")
    assert classifier.predict(["我 气死 了", "so glad today", "今天 难过"]) == ["anger", "happiness", "sadness"]


def test_a_rating_key():
    study = Study.load(FORMAT_1 / "key.json")
    assert study.items == {"item-a": Item("下雨了", "sadness", "=1+1"), "item-b": Item("hi, you", "joy", "1/2")}
    assert len(study.systems) == 1


def test_a_checkpoint(corpus, tmp_path):
    overrides = [*TINY, "model=seq2seq_att", f"dataset.path={corpus}", f"store_dir={tmp_path}/store", "output_dir=out"]
    material = material_of(job := job_of(*overrides))
    folder = material.store.folder("models", Workshop(material, training_of(job, material, None)).key)
    scratch = folder.with_suffix(".unfinished") / "scratch"
    scratch.mkdir(parents=True)
    shutil.copy(FORMAT_1 / "checkpoint.pt", scratch)
    assert "Resuming at step 30" in command(*overrides, cwd=tmp_path).stderr
    assert read_json(tmp_path / "out" / "metrics.json")["perplexity"] < 2.6
