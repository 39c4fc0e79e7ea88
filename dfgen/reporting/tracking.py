"""Weights & Biases: one run for each job, kept on this machine unless ``logger.mode=online``."""

import json
import os
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import fmean
from types import TracebackType
from typing import Any, Self

from dfgen.errors import InputError
from dfgen.evaluation.runs import Run
from dfgen.progress import log
from dfgen.reporting.columns import COLUMNS, show_s
from dfgen.reporting.summary import metric_rows, replies_by_post
from dfgen.reporting.tables import MISSING, Table

BEST = "best_dev_perplexity"
CURVES = ("train_loss", "dev_perplexity", "tokens_per_s")
POLL_SECONDS = 1.0


@contextmanager
def session(mode: str, folder: Path | None = None) -> Iterator[Any]:
    """Yield the wandb module: silent, sending no error reports, and logged in if online. W&B takes these settings
    from the environment alone, so they stand there for the length of the block."""
    if mode not in ("offline", "online"):
        raise InputError(f"logger.mode={mode} is unknown. Choose offline or online, or turn W&B off with logger=none")
    wanted = {"WANDB_MODE": mode, "WANDB_SILENT": "true", "WANDB_ERROR_REPORTING": "false"}
    if folder:  # tables would otherwise wait for `wandb sync` in the home folder
        wanted |= {"WANDB_DATA_DIR": str(folder / "wandb"), "WANDB_CACHE_DIR": str(folder / "wandb" / "cache")}
    before = {name: os.environ.get(name) for name in [*wanted, "WANDB_SERVICE"]}
    with ExitStack() as stack:
        stack.callback(_set_environment, before)
        for hook in ("exit", "excepthook"):  # each run wraps them, and never unwraps them
            stack.callback(setattr, sys, hook, getattr(sys, hook))
        os.environ.update(wanted)
        import wandb

        stack.callback(wandb.teardown)
        try:
            if mode == "online" and not wandb.login(prompt=False, verify=False):
                raise InputError("W&B has no API key, so it cannot go online. Run `wandb login`, or set WANDB_API_KEY")
            yield wandb
        except (wandb.errors.CommError, wandb.errors.UsageError) as error:
            raise InputError(f"W&B: {error}") from None


def _set_environment(values: dict[str, str | None]) -> None:
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


class Tracker:
    """The W&B run of one job. With ``logger=none`` every method does nothing, and wandb is never imported."""

    def __init__(
        self, settings: dict[str, Any], config: dict[str, Any], folder: Path, name: str, group: str | None = None
    ) -> None:
        posts = settings.get("posts", 0)
        if type(posts) is not int or posts < 0:
            raise InputError(f"logger.posts={posts} must be a whole number, 0 or more")
        self._settings, self._config, self._folder, self._name, self._group = settings, config, folder, name, group
        self._wandb: Any = None
        self._run: Any = None
        self._logged: set[str] = set()
        self._best = float("inf")
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        if self._settings["mode"] != "disabled":
            with ExitStack() as stack:
                self._wandb = stack.enter_context(session(self._settings["mode"], self._folder))
                self._run = self._start()
                stack.push(lambda failure, *_: self._run.finish(exit_code=int(failure is not None)))
                self._stack = stack.pop_all()
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, at: TracebackType | None) -> None:
        try:
            self._stack.__exit__(kind, error, at)
        finally:
            self._run = None

    @contextmanager
    def following(self, path: Path) -> Iterator[None]:
        """Log the rows of a JSON-lines history as they appear. Another process may write, replace or remove it."""
        if self._run is None:
            yield
            return
        done = threading.Event()

        def follow() -> None:
            while not done.wait(POLL_SECONDS):
                self._log_history(_rows(path))

        thread = threading.Thread(target=follow, name="dfgen-tracker", daemon=True)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
            self._log_history(_rows(path))

    def log_run(self, run: Run) -> None:
        """Log what is left of the history, the metrics for each s, and the replies to the first test posts."""
        if self._run is None:
            return
        metrics = run.metrics
        self._log_history(metrics.get("history") or [])
        if metrics.get("state") == "continuous":
            for row in sorted(metrics["results"], key=lambda row: row["s"]):
                self._run.log({"s": row["s"]} | {f"by_s/{key}": row[key] for key in _scored([row])})
        self._run.config.update({"system": " ".join(filter(None, [metrics["model"], metrics.get("labeler")]))})
        self._run.summary.update(_headline(metrics))

        rows = metric_rows(run)
        keys = _scored(rows)
        self._log_rows("metrics", ["s", *keys], [[show_s(row["s"]), *map(row.get, keys)] for row in rows])
        replies = [
            [row["post"], show_s(row["s"]), row["reply"], row["reference"]]
            for rows_of_post in replies_by_post(run, self._settings["posts"])
            for row in rows_of_post
        ]
        self._log_rows("replies", ["post", "s", "reply", "reference"], replies)

    def log_table(self, table: Table, key: str = "table") -> None:
        """Columns of plain numbers go in as numbers, so that W&B can sort and plot them."""
        if self._run is None:
            return
        columns: list[list[Any]] = [list(column) for column in zip(*table.rows, strict=True)]
        for column, numeric in zip(columns, table.numeric, strict=False):
            if numeric:
                with suppress(ValueError):
                    column[:] = [None if cell in ("", MISSING) else float(cell) for cell in column]
        self._log_rows(key, table.header, [list(row) for row in zip(*columns, strict=True)])

    def _start(self) -> Any:
        online = self._settings["mode"] == "online"
        self._folder.mkdir(parents=True, exist_ok=True)
        run = self._wandb.init(
            mode=self._settings["mode"],
            project=str(self._settings["project"]),
            entity=self._settings["entity"],
            dir=self._folder,
            name=self._name,
            group=self._group,
            job_type=self._config.get("task"),
            config=self._config,
            settings=self._wandb.Settings(
                console="off",
                disable_git=True,
                save_code=False,
                x_save_requirements=False,
                x_disable_meta=True,
                x_disable_stats=not online,
            ),
        )
        for curve in (*CURVES, BEST):
            run.define_metric(curve, step_metric="step")
        run.define_metric("by_s/*", step_metric="s", summary="none")
        if online:
            log.info("W&B run: %s", run.url)
        return run

    def _log_history(self, rows: Iterable[dict[str, Any]]) -> None:
        for row in rows:
            if (text := json.dumps(row, sort_keys=True)) in self._logged:
                continue
            self._logged.add(text)
            values = {key: value for key, value in row.items() if value is not None}
            if "dev_perplexity" in values:
                values[BEST] = self._best = min(self._best, values["dev_perplexity"])
            self._run.log(values)

    def _log_rows(self, key: str, columns: list[str], rows: list[list[Any]]) -> None:
        if rows:
            self._run.log({key: self._wandb.Table(columns=columns, data=rows)})


def _rows(path: Path) -> list[dict[str, Any]]:
    """What cannot be read now is read at the next poll, or comes with the finished run."""
    try:
        return [json.loads(line) for line in path.read_bytes().splitlines()]
    except (OSError, ValueError):
        return []


def _scored(rows: list[dict[str, Any]]) -> list[str]:
    return [key for key in COLUMNS if any(row.get(key) is not None for row in rows)]


def _headline(metrics: dict[str, Any]) -> dict[str, float]:
    """One figure a metric, to set runs side by side: the gold row's, or else the mean over s."""
    rows = [metrics["gold"]] if metrics.get("gold") else metrics["results"]
    control = metrics.get("control") or {}
    figures = {
        **{f"test/{key}": fmean(row[key] for row in rows if row.get(key) is not None) for key in _scored(rows)},
        **{f"control/{key}": control.get(key) for key in ("spearman", "mean_error", "accuracy")},
        "test/perplexity": metrics.get("perplexity"),
        "train_tokens_per_s": metrics.get("train_tokens_per_s"),
    }
    return {key: value for key, value in figures.items() if value is not None}
