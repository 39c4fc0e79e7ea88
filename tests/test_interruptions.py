"""Long runs come out whole."""

import errno
import os
import signal
import subprocess
import sys

import pytest
from toy import RUN, TINY, command, run_task

import dfgen
from dfgen import InputError
from dfgen.files import read_json
from dfgen.models.seq2seq import Seq2Seq
from dfgen.training import checkpoint
from dfgen.training.store import Store


@pytest.fixture
def job(corpus, tmp_path):
    return [*TINY, "s=0.5", f"dataset.path={corpus}", f"store_dir={tmp_path}/store", f"output_dir={tmp_path}/out"]


def start(job, folder):
    return subprocess.Popen(
        [sys.executable, RUN, *job], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    )


def wait_for_line(process, text):
    assert any(text in line for line in process.stderr)


def weights(tmp_path):
    return (tmp_path / read_json(tmp_path / "out" / "metrics.json")["model_dir"] / "weights.safetensors").read_bytes()


@pytest.fixture
def unbroken(continuous_model):
    return (continuous_model / "weights.safetensors").read_bytes()


def test_after_each_kind_of_signal_the_same_command_ends_with_the_unbroken_runs_weights(job, tmp_path, unbroken):
    for number, status in ((signal.SIGTERM, 143), (signal.SIGINT, 130), (signal.SIGKILL, -9)):
        with start(job, tmp_path) as process:
            wait_for_line(process, "dev perplexity")
            process.send_signal(number)
            assert "Traceback" not in process.stderr.read()
            assert process.wait() == status
        (draft,) = (tmp_path / "store" / "models").glob("*.unfinished")
        assert dfgen.load(draft).reply("my cat")  # the best model so far
    assert "Resuming at step" in command(*job, cwd=tmp_path).stderr
    assert weights(tmp_path) == unbroken


def test_two_jobs_that_want_one_model_train_it_once(job, tmp_path):
    processes = [start([*job, f"output_dir={tmp_path}/{name}"], tmp_path) for name in "ab"]
    logs = [process.communicate()[1] for process in processes]
    assert [process.returncode for process in processes] == [0, 0]
    assert sum("Training dfgen_c" in log for log in logs) == 1


def test_a_full_disk_damages_nothing(job, tmp_path, monkeypatch, unbroken):
    save, calls = checkpoint.torch.save, iter(range(99))

    def save_until_full(contents, file):
        if next(calls) == 2:
            file.write(b"half")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        save(contents, file)

    monkeypatch.setattr(checkpoint.torch, "save", save_until_full)
    with pytest.raises(OSError, match="No space"):
        run_task(*job)
    run_task(*job)
    assert "Resuming at step 58" in (tmp_path / "out" / "run.log").read_text()
    assert weights(tmp_path) == unbroken


def test_a_diverging_loss_stops_the_run_and_the_last_good_checkpoint_stays(job, tmp_path, monkeypatch, unbroken):
    loss, steps = Seq2Seq.loss, iter(range(999))
    with monkeypatch.context() as patch:
        patch.setattr(Seq2Seq, "loss", lambda *a: loss(*a) * (float("nan") if next(steps) == 40 else 1))
        with pytest.raises(InputError, match="diverged by step 50"):
            run_task(*job)
    run_task(*job)
    assert "Resuming at step 29" in (tmp_path / "out" / "run.log").read_text()
    assert weights(tmp_path) == unbroken


def test_a_huge_learning_rate_is_stopped(job):
    with pytest.raises(InputError, match="diverged"):
        run_task(*job, "optimizer.lr=1000")


def test_the_store_tells_running_from_unfinished_entries(tmp_path):
    store, seen = Store(tmp_path), []

    def interrupted(draft):
        seen.extend(entry.status for entry in store.entries())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        store.obtain("models", {}, interrupted, "it")
    seen.extend(entry.status for entry in store.entries())
    store.obtain("models", {}, lambda draft: None, "it")
    assert [*seen, *(entry.status for entry in store.entries())] == ["running", "unfinished", "finished"]
