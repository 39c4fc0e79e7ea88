"""W&B runs are real, offline, and read back from their files. "Online" is a stand-in server that the test starts."""

import json
import os
import struct
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest
import yaml
from made_up_runs import HISTORY, LEVELS, make_run
from wandb.proto.wandb_internal_pb2 import Record

from dfgen.errors import InputError
from dfgen.files import write_text
from dfgen.reporting import tracking
from dfgen.reporting.tables import Table
from dfgen.reporting.tracking import Tracker
from dfgen.tasks import dashboard
from dfgen.tasks.job import Job

ROOT = Path(__file__).parent.parent
OFFLINE = yaml.safe_load((ROOT / "conf/logger/wandb.yaml").read_text())
ONLINE = OFFLINE | {"mode": "online"}

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic V1 style")  # from wandb-workspaces


class Logged:
    """The one run in a job's folder. Its file is a LevelDB log: 32 kB blocks of chunks with 7-byte headers."""

    def __init__(self, folder):
        [path] = folder.glob("wandb/offline-run-*/run-*.wandb")
        self.files, self.records = path.parent / "files", []
        data, at, pending = path.read_bytes(), 7, b""
        while at + 7 <= len(data):
            _, size, kind = struct.unpack_from("<IHB", data, at)
            pending, at = pending + data[at + 7 : at + 7 + size], at + 7 + size
            if kind in (1, 4):  # a whole record, or the end of one
                self.records.append(Record.FromString(pending))
                pending = b""
            at += -at % 32768 if -at % 32768 < 7 else 0

    def of(self, kind):
        return [getattr(record, kind) for record in self.records if record.HasField(kind)]

    def curve(self, key):
        items = (item for row in self.of("history") for item in row.item)
        return [json.loads(item.value_json) for item in items if key in (item.key, *item.nested_key)]

    def summary(self):
        items = (item for record in self.of("summary") for item in record.update)
        return {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}

    def table(self, key):
        [path] = self.files.glob(f"media/table/{key}_*")
        return json.loads(path.read_bytes())["data"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test can see the user's own W&B account."""
    for name in [name for name in os.environ if name.startswith(("WANDB_", "XDG_")) and name != "WANDB_MODE"]:
        monkeypatch.delenv(name)
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("NETRC", str(tmp_path / "home" / "netrc"))
    return tmp_path / "home"


@pytest.fixture
def requests(monkeypatch):
    """What a stand-in for the service was sent."""
    received = []
    view = {"id": "1", "name": "nw-abc-v", "updatedAt": "2020-01-01T00:00:00"}
    answer = json.dumps({"data": {"viewer": {"id": "1", "entity": "ada"}, "upsertView": {"view": view}}}).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.send_header("Content-Length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        yield received
        server.shutdown()


def test_a_run_holds_config_curves_metrics_and_replies(tmp_path, home, requests, capfd):
    run, environment = make_run(tmp_path / "job", text="嗨"), dict(os.environ)
    hooks = sys.exit, sys.excepthook
    with Tracker(OFFLINE | {"posts": 2}, {"task": "train", "size": {"hidden": 8}}, run.folder, "one", "sweep") as t:
        t.log_run(run)
        t.log_table(Table("T", ["Model", "s", "BLEU", "Average"], [["a", "1", "-1.5", "1 ± 2"]], keys=2))
    logged = Logged(run.folder)
    [record] = logged.of("run")[:1]
    assert (record.project, record.display_name, record.run_group) == ("dfgen", "one", "sweep")
    assert {item.key: json.loads(item.value_json) for item in record.config.update}["size"] == {"hidden": 8}
    assert logged.curve("dev_perplexity") == [210, 120.5, 131]
    assert logged.curve("best_dev_perplexity") == [210, 120.5, 120.5]
    assert logged.curve("s") == LEVELS
    assert logged.curve("by_s/bleu_1") == [row["bleu_1"] for row in run.metrics["results"]]
    assert logged.summary()["control/spearman"] == 0.97
    assert [row[1:3] for row in logged.table("replies")] == [[f"{s:g}", "嗨"] for s in LEVELS] * 2
    assert logged.table("table") == [["a", "1", -1.5, "1 ± 2"]]
    assert capfd.readouterr() == ("", "")
    assert dict(os.environ) == environment and (sys.exit, sys.excepthook) == hooks
    assert not requests and not list(home.iterdir())


def test_each_job_has_its_own_finished_run_even_after_a_failure(tmp_path):
    with pytest.raises(KeyboardInterrupt), Tracker(OFFLINE, {}, tmp_path / "0", "zero", "sweep"):
        raise KeyboardInterrupt
    run = make_run(tmp_path / "1", "dfgen_d")
    with Tracker(OFFLINE | {"posts": 0}, {}, run.folder, "one", "sweep") as tracker:
        tracker.log_run(run)
    failed, finished = Logged(tmp_path / "0"), Logged(run.folder)
    assert [logged.of("exit")[0].exit_code for logged in (failed, finished)] == [1, 0]
    assert failed.curve("step") == []
    assert finished.summary()["test/accuracy"] == run.metrics["gold"]["accuracy"]
    assert not list(finished.files.glob("media/table/replies*"))


def test_following_logs_each_row_once_while_training_runs(tmp_path, monkeypatch):
    polled, read = threading.Semaphore(0), tracking._rows
    monkeypatch.setattr(tracking, "POLL_SECONDS", 0.005)
    path, run = tmp_path / "later" / "history.jsonl", make_run(tmp_path / "job")

    def wait_for_a_poll():
        monkeypatch.setattr(tracking, "_rows", lambda path: (read(path), polled.release())[0])
        while polled.acquire(blocking=False):
            pass
        assert polled.acquire(timeout=20) and polled.acquire(timeout=20)

    with Tracker(OFFLINE, {}, run.folder, "one", None) as tracker:
        with tracker.following(path):
            wait_for_a_poll()
            live = [{"step": 50, "train_loss": 7.0, "dev_perplexity": None}, *HISTORY]
            for count in (2, 3):
                write_text(path, "".join(json.dumps(row) + "\n" for row in live[:count]))
                wait_for_a_poll()
            path.unlink()
        tracker.log_run(run)
    assert Logged(run.folder).curve("step") == [50, 100, 200, 300]


def test_logger_none_never_imports_wandb(tmp_path):
    make_run(tmp_path / "run", "marm")
    code = "import sys; from dfgen.tasks.cli import main; main(); assert 'wandb' not in sys.modules"
    overrides = ["task=compare", "logger=none", f"compare.runs={tmp_path}", f"output_dir={tmp_path / 'out'}"]
    subprocess.run([sys.executable, "-c", code, *overrides], cwd=ROOT, check=True, capture_output=True)
    assert (tmp_path / "out" / "comparison.md").exists() and not (tmp_path / "out" / "wandb").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [(ONLINE, "wandb login"), (OFFLINE | {"mode": "on"}, "logger.mode=on"), (OFFLINE | {"posts": -1}, "logger.posts")],
)
def test_no_key_or_a_wrong_setting_is_a_short_error(tmp_path, requests, settings, message):
    environment = dict(os.environ)
    with pytest.raises(InputError, match=message), Tracker(settings, {}, tmp_path, "one", None):
        pass
    assert dict(os.environ) == environment and not requests


def run_dashboard(folder, logger):
    pytest.importorskip("wandb_workspaces")
    dashboard.run(Job({"task": "dashboard", "logger": logger, "dashboard": {"name": "mine"}}, folder))
    return json.loads((folder / "workspace.json").read_bytes())


def test_every_plot_of_the_dashboard_shows_a_key_that_runs_log(tmp_path, requests):
    run = make_run(tmp_path / "job")
    for row in run.metrics["results"]:
        row |= {"fluency": 4.0, "relevance": 0.8}
    with Tracker(OFFLINE, {}, run.folder, "one", None) as tracker:
        tracker.log_run(run)
    logged = Logged(run.folder)
    sections = run_dashboard(tmp_path / "out", OFFLINE)["section"]["panelBankConfig"]["sections"]
    keys = [key for section in sections for panel in section["panels"] for key in panel["config"].get("metrics", [])]
    assert len(keys) == 18
    assert [key for key in keys if not (logged.curve(key) or key in logged.summary())] == []
    assert not requests


def test_online_the_dashboard_is_saved_to_the_users_project(tmp_path, requests, monkeypatch, capsys):
    monkeypatch.setenv("WANDB_API_KEY", "0" * 40)
    run_dashboard(tmp_path, ONLINE)
    [saved] = [request["variables"] for request in requests if "upsertView" in request["query"]]
    assert (saved["entityName"], saved["projectName"], saved["displayName"]) == ("ada", "dfgen", "mine")
    assert "/ada/dfgen?nw=abc" in capsys.readouterr().out


def test_the_sweep_file_goes_online_and_minimises_a_logged_key():
    sweep = yaml.safe_load((ROOT / "sweeps/wandb/hyperparameters.yaml").read_text())
    assert sweep["metric"] == {"name": tracking.BEST, "goal": "minimize"}
    assert sweep["command"][-2:] == ["logger.mode=online", "${args_no_hyphens}"]
    assert (ROOT / sweep["program"]).exists()
