"""A GPU against the CPU. These tests are skipped without one."""

from pathlib import Path

import pytest
import torch
from toy import ANIMALS, MODELS

import dfgen
from dfgen.responder import WEIGHTS, read_history, read_tensors
from dfgen.training.callbacks import Keeper

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


@pytest.mark.parametrize("name", MODELS)
def test_a_model_trained_on_a_gpu_replies_there_as_on_a_cpu(train, name):
    folder = train(f"model={name}", "trainer.accelerator=gpu", "trainer.precision=auto")["model_dir"]
    posts = [f"look a {animal}" for animal in ANIMALS]
    on_gpu, on_cpu = (dfgen.load(folder, device).reply(posts, fast=False) for device in ("cuda", "cpu"))
    assert on_gpu == on_cpu
    assert sum(animal in reply for animal, reply in zip(ANIMALS, on_gpu, strict=True)) >= 5


@pytest.mark.parametrize("setting", ["trainer=ddp", "+trainer.detect_anomaly=true", "+trainer.deterministic=true"])
def test_other_trainers_learn_the_same_on_a_gpu(train, setting):
    common = "trainer.accelerator=gpu", "trainer.max_steps=30", "model.dropout=0"
    usual, other = (read_history(Path(train(*common, *extra)["model_dir"])) for extra in ([], [setting]))
    torch.use_deterministic_algorithms(False)
    assert other[-1]["dev_perplexity"] == pytest.approx(usual[-1]["dev_perplexity"], rel=0.01)


def test_a_stopped_training_on_a_gpu_ends_as_an_unbroken_one(train, tmp_path, monkeypatch):
    common = "trainer.accelerator=gpu", "trainer.precision=auto", "trainer.max_steps=60"
    unbroken, poll = train(*common), Keeper._poll
    monkeypatch.setattr(Keeper, "_poll", lambda keeper, module: poll(keeper, module) or module.progress.step == 30)
    with pytest.raises(SystemExit):
        train(*common, f"store_dir={tmp_path}")
    resumed = train(*common, f"store_dir={tmp_path}")
    weights = (read_tensors(Path(run["model_dir"]) / WEIGHTS) for run in (resumed, unbroken))
    torch.testing.assert_close(*weights, atol=0, rtol=0)
