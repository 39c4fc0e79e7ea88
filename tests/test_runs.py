import pytest
from made_up_runs import CLASSES, make_run

from dfgen.errors import InputError
from dfgen.evaluation.runs import find_runs


def test_runs_are_found_once_and_other_metrics_are_skipped(tmp_path):
    runs = [make_run(tmp_path / "a" / "0"), make_run(tmp_path / "b")]
    (tmp_path / "metrics.json").write_text('{"accuracy": 0.6}')
    assert find_runs([tmp_path / "b", tmp_path]) == runs[::-1]


def test_no_run_is_an_error(tmp_path):
    with pytest.raises(InputError, match="No finished run"):
        find_runs([tmp_path])
    with pytest.raises(InputError, match="no such folder"):
        find_runs([tmp_path / "typo"])


def test_gold_replies_come_in_test_order(tmp_path):
    run = make_run(tmp_path, "dfgen_d", posts=6)
    assert [row["post"] for row in run.replies("gold")] == [row["post"] for row in run.replies("anger")]
    assert [row["s"] for row in run.replies("gold")] == CLASSES * 2
    with pytest.raises(InputError, match="no replies for s=joy"):
        run.replies("joy")


@pytest.mark.parametrize(("end", "message"), [('{"s"', "line 10: damaged"), ("", "incomplete")])
def test_a_cut_file_is_refused(tmp_path, end, message):
    run = make_run(tmp_path, posts=2)
    lines = (tmp_path / "replies.jsonl").read_text().splitlines()
    (tmp_path / "replies.jsonl").write_text("\n".join([*lines[:-1], end]))
    with pytest.raises(InputError, match=message):
        run.replies(0.5)
