"""Two CPU ranks, through the real command line."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file
from toy import MODELS, RUN, TINY, command, run_task, write_corpus

from dfgen.files import read_json


@pytest.fixture
def job(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", sizes=(90, 5, 7))
    short = ["size.batch_size=9", "trainer.max_steps=6", "model.dropout=0"]  # 9 pairs: the ranks' shares are unequal
    return [*TINY, *short, f"dataset.path={corpus}", f"store_dir={tmp_path}/store", f"output_dir={tmp_path}/two"]


def assert_same_as_one_process(job, tmp_path, two):
    run_task(*job, f"output_dir={tmp_path}/one")
    folders = tmp_path / "one", two
    one, both = (read_json(folder / "metrics.json") for folder in folders)
    assert one["model_dir"] != both["model_dir"]
    weights = (load_file(Path(metrics["model_dir"]) / "weights.safetensors") for metrics in (one, both))
    torch.testing.assert_close(*weights, atol=2e-4, rtol=0)
    for name in ("dev_perplexity", "train_loss"):
        assert both["history"][-1][name] == pytest.approx(one["history"][-1][name], rel=1e-4)
    assert both["results"] == one["results"]
    replies = [[json.loads(line) for line in (folder / "replies.jsonl").read_text().splitlines()] for folder in folders]
    assert len(replies[0]) == 7
    assert replies[0] == replies[1]


def test_a_sweep_on_two_ranks_learns_what_one_process_does(job, tmp_path):
    done = command("-m", *job, "trainer=ddp", "logger=wandb", "seed=0,1", "s=0.5", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert len(list(tmp_path.glob("two/*/metrics.json"))) == len(list(tmp_path.glob("two/*/wandb/offline-run-*"))) == 2
    assert_same_as_one_process([*job, "s=0.5"], tmp_path, tmp_path / "two" / "0")


def test_torchrun_gives_one_processs_gradients(job, tmp_path):
    """Adam's update hides a gradient's scale, so equal weights are not enough."""
    spy = tmp_path / "spy.py"
    spy.write_text(
        f"import sys, torch; sys.path.insert(0, {str(RUN.parent)!r})\n"
        "from dfgen.tasks.cli import main\n"
        "from dfgen.training.module import ReplyModule\n"
        "def save(self, optimizer):\n"
        "    assert not any(p.grad.is_sparse and p.grad.is_coalesced() for p in self.parameters()), 'summed by Gloo'\n"
        "    if self.global_rank == 0 == self.progress.step:\n"
        "        torch.save([p.grad.to_dense() for p in self.parameters()], f'gradients{self.ranks}.pt')\n"
        "ReplyModule.on_before_optimizer_step = save\n"
        "main()\n"
    )
    torchrun = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    for line in ([*torchrun, spy, *job, "trainer=ddp"], [spy, *job, f"output_dir={tmp_path}/one"]):
        subprocess.run([sys.executable, *line, "s=0.5"], cwd=tmp_path, check=True, timeout=300)
    torch.testing.assert_close(
        *(torch.load(tmp_path / f"gradients{ranks}.pt") for ranks in (1, 2)), atol=1e-6, rtol=1e-4
    )
    assert_same_as_one_process([*job, "s=0.5"], tmp_path, tmp_path / "two")


def test_every_model_trains_on_two_ranks(job, tmp_path):
    done = command("-m", *job, "trainer=ddp", f"model={','.join(MODELS)}", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert sorted(read_json(path)["model"] for path in tmp_path.glob("two/*/metrics.json")) == MODELS


def test_sigterm_stops_both_ranks_at_a_checkpoint(job, tmp_path):
    line = [sys.executable, RUN, *job, "trainer=ddp", "trainer.max_steps=100000", "trainer.val_check_interval=15"]
    with subprocess.Popen(line, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        assert any("dev perplexity" in text for text in process.stderr)
        process.send_signal(signal.SIGTERM)
        assert "The same command goes on" in process.stderr.read()
        assert process.wait() == 143


def test_the_submitit_launcher_runs_a_job(job, tmp_path):
    pytest.importorskip("submitit")
    installed = os.environ | {"PYTHONPATH": str(RUN.parent)}  # the launcher's jobs import dfgen, not run.py
    done = command("-m", "hydra/launcher=submitit_local", *job, "trainer=ddp", "s=0.5", cwd=tmp_path, env=installed)
    assert done.returncode == 0, done.stderr
    assert_same_as_one_process([*job, "s=0.5"], tmp_path, tmp_path / "two" / "0")
