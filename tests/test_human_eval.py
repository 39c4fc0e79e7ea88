import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import yaml
from made_up_runs import CLASSES, make_run

from dfgen.errors import InputError
from dfgen.evaluation.agreement import fleiss_kappa, summarise
from dfgen.evaluation.entrants import pick_entrants
from dfgen.evaluation.ratings import Rater, read_sheet
from dfgen.evaluation.study import Item, Study, System
from dfgen.tasks import human_eval
from dfgen.tasks.job import Job

ROOT = Path(__file__).parent.parent
STUDY = Study(
    {"item-a": Item("下雨了", "sadness", "=1+1"), "item-b": Item("hi, you", "joy", "1/2")},
    [System("m", None, ["item-a", "item-b"])],
)
SHEET = 'id,post,reply,target,content,emotion\nitem-a,下雨了,\'=1+1,sadness,2,1\nitem-b,"hi, you",1/2,joy,0,\n'
HEADER, ROW_A, ROW_B = SHEET.splitlines(keepends=True)


def run_task(folder, **settings):
    defaults = yaml.safe_load((ROOT / "conf/human_eval/default.yaml").read_text())
    settings = {key: str(value) if isinstance(value, Path) else value for key, value in settings.items()}
    human_eval.run(Job({"seed": 0, "human_eval": defaults | settings}, folder))
    return folder


def rate(path, scores):
    """Fill an xlsx sheet's last columns with ``scores(reply)``."""
    book = openpyxl.load_workbook(path)
    for row in book.active.iter_rows(min_row=2):
        for cell, score in zip(row[::-1], scores(row[2].value)[::-1], strict=False):
            cell.value = score
    book.save(path)


def read_csv(path):
    return list(csv.reader(path.read_text(encoding="utf-8-sig").splitlines()))


@pytest.fixture
def exported(tmp_path):
    make_run(tmp_path / "runs/a", "dfgen_d", text="good")
    make_run(tmp_path / "runs/b", "seq2seq_att", text="poor")
    return run_task(tmp_path / "study", runs=tmp_path / "runs", posts=10)


def test_fleiss_kappa_check_value():
    rows = "0 0 0 0 14,0 2 6 4 2,0 0 3 5 6,0 3 9 2 0,2 2 8 1 1,7 7 0 0 0,3 2 6 3 0,2 5 3 2 2,6 5 2 1 0,0 2 2 3 7"
    assert fleiss_kappa(np.array([row.split() for row in rows.split(",")], int)) == pytest.approx(0.2099307, abs=1e-7)
    assert fleiss_kappa(np.array([[3, 0], [3, 0]])) is None
    assert fleiss_kappa(np.array([[1, 0], [0, 1]])) is None
    with pytest.raises(ValueError, match="same number"):
        fleiss_kappa(np.array([[2, 1], [1, 1]]))


def test_results_with_empty_cells_worked_out_on_paper():
    systems = [System("one", None, list("abcd")), System("two", None, list("efch"))]
    study = Study({name: Item(name, None, name) for name in "abcdefh"}, systems)
    sheets = [{"a": 2, "b": 0, "c": 2, "d": 1, "e": 1, "f": 1}, {"a": 2, "b": 0, "c": 0, "e": 2}]
    result = summarise(study, [Rater("r", {"content": scores}) for scores in sheets])
    assert result["systems"][0]["content"] == {
        "ratings": 7,
        "shares": {"2": 3 / 7, "1": 1 / 7, "0": 3 / 7},
        "mean": 1,
        "kappa": pytest.approx((2 / 3 - 1 / 2) / (1 / 2)),
        "kappa_replies": 3,
    }
    assert result["sign_tests"][0]["content"] == {"wins": 1, "ties": 1, "losses": 1, "p": 1}


def test_an_emotion_study_from_export_to_tables(exported, capsys):
    for sheet in sorted(exported.glob("sheets/*.xlsx"))[:2]:
        rate(sheet, lambda reply: (2, 1) if reply == "good" else (0, None))
    (exported / "sheets/~$rater-1.xlsx").write_bytes(b"a lock")
    for _ in range(2):  # the tables of the first reading are not taken for sheets
        run_task(exported, sheets=exported)
    assert read_csv(exported / "human-eval-systems.csv")[1:] == [
        ["dfgen_d s=gold", "100.00", "0.00", "0.00", "2.000", "–", "100.00", "0.00", "1.000", "–"],
        ["seq2seq_att", "0.00", "0.00", "100.00", "0.000", "–", "–", "–", "–", "–"],
    ]
    assert [row[0] for row in read_csv(exported / "human-eval-classes.csv")[1:]] == [f"dfgen_d s={s}" for s in CLASSES]
    assert read_csv(exported / "human-eval-sign-tests.csv")[1][3:] == ["10", "0", "0", "0.002"]
    assert "Sign tests" in capsys.readouterr().out


def test_a_specificity_study_through_the_command_line(tmp_path):
    def dfgen(*overrides):
        command = [sys.executable, ROOT / "run.py", "task=human_eval", *overrides]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, check=True, encoding="utf-8").stdout

    make_run(tmp_path / "运行")
    dfgen("human_eval.runs=[运行]", "human_eval.s=[0,1]", "output_dir=study")
    rate(tmp_path / "study/sheets/rater-1.xlsx", lambda reply: (1,))
    printed = dfgen("human_eval.sheets=study/sheets", "output_dir=tables")
    assert "dfgen_c s=1" in printed
    assert "Emotion" not in printed
    result = json.loads((tmp_path / "tables/human-eval.json").read_bytes())
    assert (result["posts"], [system["content"]["mean"] for system in result["systems"]]) == (30, [1, 1])


def test_sheets_are_blind_shuffled_and_repeatable(tmp_path):
    make_run(tmp_path / "runs")
    one, again = (run_task(tmp_path / name, runs=tmp_path / "runs", format="csv") for name in "ab")
    first, second = (read_csv(one / f"sheets/rater-{rater}.csv") for rater in (1, 2))
    assert first == read_csv(again / "sheets/rater-1.csv") != second
    assert sorted(first) == sorted(second)
    assert not any(b"dfgen" in file.read_bytes() for file in (one / "sheets").iterdir())
    ids = [row[0] for row in first[1:]]
    assert len({ids.index(name) % 5 for name in Study.load(one / "key.json").systems[0].items}) == 5


def test_a_formula_stays_text(tmp_path):
    make_run(tmp_path / "runs", "seq2seq_att", text="=1+1\x07")
    run_task(tmp_path / "x", runs=tmp_path / "runs")
    run_task(tmp_path / "c", runs=tmp_path / "runs", format="csv")
    cell = openpyxl.load_workbook(tmp_path / "x/sheets/rater-1.xlsx").active["C2"]
    assert (cell.value, cell.data_type) == (r"=1+1\x07", "s")
    assert read_csv(tmp_path / "c/sheets/rater-1.csv")[1][2] == r"'=1+1\x07"


def test_an_export_never_overwrites(exported):
    before = {file: file.read_bytes() for file in exported.rglob("*.*")}
    with pytest.raises(InputError, match="never overwrites"):
        run_task(exported, runs=exported.parent / "runs")
    assert {file: file.read_bytes() for file in exported.rglob("*.*")} == before


def test_a_sweep_enters_as_one_model_with_its_lowest_seed(tmp_path):
    runs = [make_run(tmp_path / f"{s}{seed}", "ecm", states=[s], seed=seed) for seed in (1, 0) for s in CLASSES]
    (gold,) = pick_entrants(runs, ["gold"])
    assert gold.replies == make_run(tmp_path / "whole", "ecm").replies("gold")
    assert (gold.forced, gold.classes) == (None, CLASSES * 10)


def test_namesakes_are_told_apart(tmp_path):
    runs = [make_run(tmp_path / labeler, labeler=labeler) for labeler in ("niwf", "nirf")]
    names = [entrant.name for entrant in pick_entrants(runs, [1])]
    assert names == ["dfgen_c labeler=niwf s=1", "dfgen_c labeler=nirf s=1"]


@pytest.mark.parametrize(
    ("changes", "settings", "message"),
    [
        ({"fingerprints": {"test_set": "t2"}}, {}, "different test sets"),
        ({"posts": 5}, {}, "not to the same posts"),
        ({}, {"s": 0.3}, r"s=0\.3. They have: 0, 0\.2"),
        ({}, {"posts": 0}, "whole number"),
        ({}, {"format": "pdf"}, "xlsx, csv"),
        ({}, {"sheets": "x"}, "either"),
    ],
)
def test_a_bad_export_is_refused_before_anything_is_written(tmp_path, changes, settings, message):
    make_run(tmp_path / "a")
    make_run(tmp_path / "b", "marm", **changes)
    with pytest.raises(InputError, match=message):
        run_task(tmp_path / "study", runs=tmp_path, **settings)
    assert not (tmp_path / "study").exists()


@pytest.mark.parametrize(
    "text",
    [
        SHEET,
        "\ufeff" + SHEET.replace("\n", "\r\n"),
        ROW_B + HEADER + ROW_A,
        f"Ratings by Wei,,,,,\n,,,,,\n{SHEET},,,,,\nTotal,,,,2,1\n",
        SHEET + ROW_A,
        SHEET.replace("1/2", "2-Jan").replace("'=1+1", "2"),
        SHEET.replace("2,1", "+2,１").replace("0,\n", " 0.00E+00 ,N/A\n"),
        "Emotion (0/1);notes; ID ;Content\n1,0;odd;ITEM-A;2\n;;item-b;0\n",
    ],
)
def test_a_sheet_is_read_however_it_was_saved(tmp_path, text):
    (tmp_path / "r.csv").write_bytes(text.encode())
    assert read_sheet(tmp_path / "r.csv", STUDY) == {"content": {"item-a": 2, "item-b": 0}, "emotion": {"item-a": 1}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SHEET.replace("2,1", "2,2"), "r.csv, line 2: emotion is '2', but must be 1, 0 or empty"),
        (SHEET.replace("0,\n", "1.5,\n"), "line 3: content is '1.5'"),
        (SHEET.replace("item-b", "item-z"), "line 3: item-z is not in the key"),
        (SHEET.replace("item-b", ""), "line 3: scores without an id"),
        (SHEET + ROW_A.replace("2,1", "0,1"), "line 4: item-a occurs twice"),
        (HEADER + ROW_A.replace("item-a", "item-b"), "only some columns sorted"),
        (SHEET.replace("target", "content"), "two columns are headed content"),
        (ROW_A + ROW_B, "no header row"),
    ],
)
def test_a_doubtful_sheet_is_refused_with_its_line(tmp_path, text, message):
    (tmp_path / "r.csv").write_bytes(text.encode())
    with pytest.raises(InputError, match=message):
        read_sheet(tmp_path / "r.csv", STUDY)


def test_one_rater_is_not_counted_twice(tmp_path):
    STUDY.save(tmp_path / "key.json")
    for name in ("r.csv", "r.txt"):
        (tmp_path / name).write_bytes(SHEET.encode())
    with pytest.raises(InputError, match="one file for each rater"):
        run_task(tmp_path / "tables", sheets=tmp_path)


def test_sheets_and_key_may_lie_apart_and_in_another_encoding(tmp_path):
    STUDY.save(tmp_path / "kept/key.json")
    (tmp_path / "back").mkdir()
    (tmp_path / "back/r.csv").write_bytes(SHEET.encode("gb18030"))
    with pytest.raises(InputError, match="key_path"):
        run_task(tmp_path, sheets=tmp_path / "back")
    run_task(tmp_path, sheets=tmp_path / "back", key_path=tmp_path / "kept/key.json", encoding="gb18030")
    assert read_csv(tmp_path / "human-eval-raters.csv")[1] == ["r.csv", "2", "0", "1", "1"]


def test_blank_sheets_and_a_newer_key_are_refused(exported):
    with pytest.raises(InputError, match="No sheet holds a score"):
        run_task(exported, sheets=exported)
    (exported / "key.json").write_text('{"version": 2}')
    with pytest.raises(InputError, match="format 2"):
        run_task(exported, sheets=exported)
