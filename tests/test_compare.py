import csv
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from made_up_runs import CLASSES, make_run

from dfgen.errors import InputError
from dfgen.evaluation.runs import Run, find_runs
from dfgen.reporting.layouts import EVERYTHING, PAPER_TABLES, Layout
from dfgen.reporting.leaderboard import Leaderboard
from dfgen.reporting.names import MODELS, name_systems
from dfgen.tasks import compare
from dfgen.tasks.job import Job

ROOT = Path(__file__).parent.parent
AVERAGE = Layout("Average", ("average",))
STATELESS = ["Seq2Seq-att", "MMI-bidi", "MARM", "Seq2Seq+IDF"]
LEVELS = ["0", "0.2", "0.5", "0.8", "1"]
FORCED = [f"DFGen_d s={name}" for name in CLASSES]


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("比较 runs")
    for model in MODELS:
        make_run(folder / model, model)
    make_run(folder / "a_nirf", labeler="nirf")
    return folder


def run_task(output_dir, **settings):
    defaults = yaml.safe_load((ROOT / "conf/compare/default.yaml").read_text())
    compare.run(Job({"task": "compare", "logger": {"mode": "disabled"}, "compare": defaults | settings}, output_dir))
    return list(csv.DictReader((output_dir / "comparison.csv").read_text(encoding="utf-8-sig").splitlines()))


def test_mean_spread_and_marks_over_seeds(tmp_path):
    qualities = {"marm": [0.6, 0.7, 0.8], "mmi_bidi": [0.5], "seq2seq_att": [0.4, 0.6], "seq2seq_idf": [0.1]}
    runs = [
        make_run(tmp_path / f"{model}{seed}", model, seed=seed, quality=quality)
        for model, values in qualities.items()
        for seed, quality in enumerate(values)
    ]
    assert Leaderboard.of(runs, AVERAGE).table().rows == [
        ["Seq2Seq-att", "–", "2", "0.500 ± 0.141"],
        ["MMI-bidi", "–", "1", "0.500"],
        ["MARM", "–", "3", "0.700 ± 0.100↑"],
        ["Seq2Seq+IDF", "–", "1", "0.100↓"],
    ]


def test_a_sweep_over_s_and_its_repeat_count_once(tmp_path):
    for number, states in enumerate([[1.0], [0.0], [0.0, 0.5, 1.0]]):
        make_run(tmp_path / str(number), states=states)
    rows = Leaderboard.of(find_runs([tmp_path]), AVERAGE).table().rows
    assert rows == [["DFGen_c", s, "1", "0.500"] for s in ["0", "0.5", "1"]]


def test_the_fuller_of_two_evaluations_counts_and_a_seed_without_a_score_is_shown(tmp_path):
    runs = [make_run(tmp_path / str(number), "marm", seed=seed) for number, seed in enumerate([0, 0, 1])]
    runs[1].metrics["results"][0]["fluency"] = 4.2
    runs[1].metrics["fingerprints"]["scorer"] = "s1"
    assert Leaderboard.of(runs, Layout("", ("fluency",))).table().rows == [["MARM", "–", "2", "4.20 (1)"]]


@pytest.mark.parametrize(
    ("key", "cause", "way_out"),
    [
        ("test_set", "different test sets", "compare.runs="),
        ("vectors", "different word vectors", "compare.omit=[average,extrema]"),
        ("judge", "different judges", "compare.omit=[accuracy]"),
        ("scorer", "different scorers", "compare.omit=[fluency,relevance]"),
    ],
)
def test_unlike_scores_are_refused(tmp_path, key, cause, way_out):
    runs = [make_run(tmp_path / name, "marm", fingerprints={key: name}) for name in ["one", "other"]]
    for run in runs:
        run.metrics["results"][0]["fluency"] = 4.0
    with pytest.raises(InputError) as refusal:
        Leaderboard.of(runs, EVERYTHING)
    assert all(part in str(refusal.value) for part in [cause, way_out, *(str(run.folder) for run in runs)])


def test_the_way_out_works_and_a_refusal_writes_nothing(tmp_path):
    for model in ["marm", "ecm"]:
        make_run(tmp_path / model, model, fingerprints={"judge": model})
    with pytest.raises(InputError, match="judges"):
        run_task(tmp_path / "out", runs=str(tmp_path))
    assert not (tmp_path / "out").exists()
    rows = run_task(tmp_path / "out", runs=str(tmp_path), omit=["accuracy"])
    assert len(rows) == 5 and "Accuracy %" not in rows[0]


def test_runs_that_a_table_does_not_use_cannot_spoil_it(tmp_path):
    runs = [make_run(tmp_path / "d", "dfgen_d"), make_run(tmp_path / "m", "marm", fingerprints={"test_set": "t2"})]
    assert len(Leaderboard.of(runs, PAPER_TABLES[3]).entries) == len(CLASSES)


@pytest.mark.parametrize(
    ("number", "labels", "columns"),
    [
        (3, FORCED, 4),
        (4, FORCED, 1),
        (6, [*STATELESS, "Enc-bef s=gold", "ECM s=gold", "DFGen_d s=gold"], 5),
        (10, [f"DFGen_c {labeler} s={s}" for labeler in ["nirf", "niwf"] for s in LEVELS], 8),
        (11, [*STATELESS, "DFGen_c s=0.5", "DFGen_c s=1"], 8),
        (15, [*(f"DFGen_c s={s}" for s in LEVELS), *FORCED, "DFGen_d s=gold"], 3),
    ],
)
def test_the_papers_tables(sweep, number, labels, columns):
    board = Leaderboard.of(find_runs([sweep]), PAPER_TABLES[number])
    assert [entry.label for entry in board.entries] == labels
    assert len(board.columns) == columns
    if number == 15:
        assert [entry.label for entry in board.entries if "accuracy" not in entry.scores] == FORCED


def test_a_table_names_the_runs_it_lacks(tmp_path):
    runs = [make_run(tmp_path / "c", states=[1.0]), make_run(tmp_path / "m", "marm")]
    with pytest.raises(InputError) as refusal:
        Leaderboard.of(runs, PAPER_TABLES[11])
    lacking = ["seq2seq_att", "mmi_bidi", "seq2seq_idf", "dfgen_c labeler=niwf s=0.5"]
    assert str(refusal.value).split("\n  model=")[1:] == lacking


@pytest.mark.parametrize(
    ("against", "label"),
    [
        (None, "Seq2Seq-att"),
        ("MMI-bidi", "MMI-bidi"),
        ("ecm", "ECM s=gold"),
        ("ecm:喜欢", "ECM s=喜欢"),
        ("dfgen_c:niwf:1", "DFGen_c niwf s=1"),
        (3, "MARM"),
    ],
)
def test_choosing_the_reference_row(sweep, against, label):
    board = Leaderboard.of(find_runs([sweep]), AVERAGE, against)
    assert board.reference.label == label
    assert [entry.label for entry in board.entries if entry.scores["average"].p is None] == [label]


def test_accuracy_is_tested_only_within_one_protocol(sweep):
    board = Leaderboard.of(find_runs([sweep / "ecm", sweep / "marm"]), Layout("", ("accuracy",)))
    assert [entry.label for entry in board.entries if entry.scores["accuracy"].p] == ["ECM s=gold"]


def described(number, folder=Path("nowhere"), **metrics):
    return Run(folder, {"model": "dfgen_c", "recipe": "dfgen", "fingerprints": {"system": f"f{number}"}, **metrics})


@pytest.mark.parametrize(
    ("systems", "names"),
    [
        ([{"labeler": "niwf"}, {"model": "mine"}], ["DFGen_c", "mine"]),
        ([{"model": "ecm"}, {"recipe": "paper_ec"}], ["ECM dfgen", "DFGen_c paper_ec"]),
        ([{"departures": {"a": 1, "b": True}}, {"departures": {"a": 1}}], ["DFGen_c b=true", "DFGen_c b=off"]),
        ([{"decode": {"k": 0, "beam": n}} for n in (1, 5)], ["DFGen_c decode.beam=1", "DFGen_c decode.beam=5"]),
        ([{}, {}], ["DFGen_c #f0", "DFGen_c #f1"]),
    ],
)
def test_names_hold_only_what_tells_systems_apart(systems, names):
    assert list(name_systems([described(number, **own) for number, own in enumerate(systems)]).values()) == names


def configured(tmp_path, group, key, value, **own):
    run = described(value, tmp_path / str(value), **own)
    run.folder.mkdir()
    (run.folder / "config.yaml").write_text(f"task: train\n{group}: {{{key}: {value}}}")
    return run


def test_names_fall_back_on_the_training_config(tmp_path):
    runs = [configured(tmp_path, "trainer", "max_epochs", epochs) for epochs in (1, 2)]
    assert list(name_systems(runs).values()) == ["DFGen_c trainer.max_epochs=1", "DFGen_c trainer.max_epochs=2"]


def test_names_give_the_size_and_not_the_learning_rate_that_follows_from_it(tmp_path):
    runs = [configured(tmp_path, "size", "hidden", n, departures={"optimizer.lr": 1 / n}) for n in (64, 128)]
    assert list(name_systems(runs).values()) == ["DFGen_c size.hidden=64", "DFGen_c size.hidden=128"]


settings = st.dictionaries(st.sampled_from("abc"), st.sampled_from([0, 1, None]))
traits = {"labeler": st.sampled_from(["niwf", "nirf", None]), "departures": settings, "decode": settings}


@given(st.lists(st.fixed_dictionaries(traits), min_size=1, max_size=8))
def test_no_two_systems_share_a_name(systems):
    names = name_systems([described(number, **own) for number, own in enumerate(systems)])
    assert len(set(names.values())) == len(systems)


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"table": 5}, "3, 4, 6, 10, 11, 15"),
        ({"metrics": ["bleu"]}, "no metric bleu"),
        ({"metrics": "fluency"}, "no scores for fluency"),
        ({"table": 4, "omit": "accuracy"}, "no column"),
        ({"alpha": 5}, "compare.alpha"),
        ({"runs": []}, "compare.runs"),
        ({"against": "dfgen_c:0.5"}, r"2 rows.*\n  15: DFGen_c nirf s=0.5"),
        ({"against": "gpt"}, "0 rows"),
    ],
)
def test_wrong_settings(sweep, tmp_path, wrong, message):
    with pytest.raises(InputError, match=message):
        run_task(tmp_path, **{"runs": str(sweep)} | wrong)


def test_a_runs_own_report_is_never_overwritten(sweep):
    with pytest.raises(InputError, match="holds a run"):
        run_task(sweep / "marm", runs=str(sweep))


def test_the_command_writes_every_format(sweep, tmp_path):
    folders = f"[{sweep / 'dfgen_c'},{sweep / 'ecm'}]"
    command = [sys.executable, ROOT / "run.py", "task=compare", f"compare.runs={folders}", f"output_dir={tmp_path}"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "DFGen_c" in result.stdout and len(result.stderr.splitlines()) == 2
    assert {path.suffix for path in tmp_path.glob("comparison.*")} == {".md", ".csv", ".tex"}
    assert len(list(tmp_path.glob("wandb/offline-run-*/files/media/table/comparison_*"))) == 1
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert all(part in page for part in ["Achieved s against requested s", "ECM, seed 0", "今天下雨了"])
    scores = csv.DictReader((tmp_path / "scores.csv").read_text(encoding="utf-8").splitlines())
    [bleu] = [row["mean"] for row in scores if (row["s"], row["metric"]) == ("gold", "bleu_1")]
    assert float(bleu) == pytest.approx(Run.load(sweep / "ecm").metrics["gold"]["bleu_1"])
