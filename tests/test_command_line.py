import json
import os
import re
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from toy import RUN, TINY, command, job_of, write_corpus

from dfgen.files import read_json

AWKWARD = st.text(st.sampled_from(list("ab 中文~!#(),=${}:\\/'[*")), max_size=12).map("x{}x".format)


@given(AWKWARD)
def test_paths_and_labels_are_taken_as_typed(text):
    config = job_of("dataset=file", f"dataset.path={text}", f"s={text}", f"output_dir={text}").config
    assert config["dataset"]["path"] == config["s"] == config["output_dir"] == text


def test_a_sweep_over_s_trains_once_and_leaves_a_result_and_a_wandb_run_for_each(corpus, tmp_path):
    done = command("sweep=specificity", *TINY, f"dataset.path={corpus}", "logger=wandb", "output_dir=out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (done.stderr.count("Training dfgen_c"), done.stderr.count("Reusing dfgen_c with")) == (1, 4)
    results = [read_json(path)["results"] for path in sorted(tmp_path.glob("out/*/metrics.json"))]
    assert [row["s"] for (row,) in results] == [0, 0.2, 0.5, 0.8, 1]
    assert len(list(tmp_path.glob("out/*/wandb/offline-run-*"))) == 5
    assert (tmp_path / "out" / "comparison.tex").exists()
    assert "Warning" not in done.stderr


def test_inspect_prints_one_json_object_for_a_chinese_path_under_home(tmp_path):
    write_corpus(tmp_path / "我的 数据")
    home = os.environ | {"HOME": str(tmp_path)}
    done = command("task=inspect", "dataset=file", "dataset.path=~/我的 数据", cwd=tmp_path, env=home)
    seen = json.loads(done.stdout)
    assert (seen["pairs"], seen["dropped"], seen["splits"]) == (980, {}, {"train": 900, "dev": 40, "test": 40})
    assert sum(seen["labels"].values()) == 980
    assert len(seen["examples"]) == 5


@pytest.mark.parametrize("mistake", ["modle=ecm", "model=gpt", "decode.beams=2", "task=fly", "sweep=table99", "s"])
def test_a_mistake_gets_a_short_message(tmp_path, mistake):
    done = command(mistake, cwd=tmp_path)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert len(done.stderr.splitlines()) < 20
    assert not list(tmp_path.iterdir())


def test_help_imports_no_heavy_library(tmp_path):
    done = command("--help", cwd=tmp_path, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    assert "model: dfgen_c, dfgen_d" in done.stdout
    assert not re.search(r"\| +(torch|numpy|wandb)$", done.stderr, re.MULTILINE)
    assert done.stdout == command("--help", "size=small", cwd=tmp_path).stdout  # Hydra's own page


@pytest.fixture
def checkout(tmp_path):
    for name in ("dfgen", "conf", "baselines", "sweeps"):
        shutil.copytree(RUN.parent / name, tmp_path / "checkout" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("run.py", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(RUN.parent / name, tmp_path / "checkout")
    return tmp_path / "checkout"


def test_the_examples_of_extending_run(checkout):
    page = (RUN.parent / "docs" / "extending.md").read_text()
    for name, code in re.findall(r"```\w+\n# (\S+)\n(.*?)```", page, re.DOTALL):
        (checkout / name).write_text(code)
    lines = (f"post {n} => {'Yes, ' * (n % 3)}reply {n % 5}" for n in range(100))
    (checkout / "chat.txt").write_text("\n".join(lines))
    (typed,) = re.findall(r"```bash\npython (run\.py .*)\n", page)
    subprocess.run([sys.executable, *typed.split(), "logger=none", "output_dir=out"], cwd=checkout, check=True)
    metrics = read_json(checkout / "out" / "metrics.json")
    assert (metrics["model"], metrics["labeler"], metrics["dataset"]) == ("first_state", "commas", "arrows")


def test_the_wheel_owns_one_name_and_runs_outside_the_checkout(checkout, corpus, tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=checkout, check=True)
    (wheel,) = (checkout / "dist").iterdir()
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    assert [path.name for path in (tmp_path / "site").iterdir() if path.suffix != ".dist-info"] == ["dfgen"]
    job = ["sweep=table4", *TINY, f"dataset.path={corpus}", "trainer.max_steps=5", "output_dir=out"]
    start = "import dfgen.baselines.ecm as m, dfgen.tasks.cli as c; assert 'site' in m.__file__; c.main()"
    subprocess.run([sys.executable, "-c", start, *job], cwd=tmp_path / "site", check=True)
    assert (tmp_path / "site" / "out" / "report.html").exists()
