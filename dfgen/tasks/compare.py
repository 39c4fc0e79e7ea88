"""Gather finished runs into one table, with means over seeds and paired tests."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from dfgen.errors import InputError
from dfgen.evaluation.runs import find_runs
from dfgen.files import write_text
from dfgen.progress import log
from dfgen.reporting.columns import COLUMNS
from dfgen.reporting.comparison_report import write_comparison_report
from dfgen.reporting.layouts import EVERYTHING, PAPER_TABLES, Layout
from dfgen.reporting.leaderboard import Leaderboard
from dfgen.reporting.summary import REPORT
from dfgen.reporting.tracking import Tracker
from dfgen.tasks.job import Job, listed


def run(job: Job) -> None:
    settings = job.config["compare"]
    layout, alpha, paths = _layout(settings), settings["alpha"], _texts(settings["runs"])
    if not (isinstance(alpha, float) and 0.001 < alpha < 1):
        raise InputError(f"compare.alpha={alpha} must lie between 0.001, the smallest p that the tests give, and 1")
    if not paths:
        raise InputError("task=compare needs compare.runs=DIR, or a list of folders")
    if (job.output_dir / "metrics.json").exists():
        raise InputError(f"{job.output_dir} holds a run, whose report would be lost. Choose another output_dir")
    board = Leaderboard.of(find_runs([Path(path) for path in paths]), layout, settings["against"], alpha)

    folder = job.open_output_dir()
    table = board.table()
    table.save(folder / "comparison")
    write_text(folder / "scores.csv", board.scores().csv())
    write_comparison_report(board, folder)
    table.print()
    log.info("Tables: %s (also .csv and .tex)\nReport: %s", folder / "comparison.md", folder / REPORT)
    with Tracker(job.config["logger"], job.config, folder, layout.title, job.sweep) as tracker:
        tracker.log_table(table, "comparison")
        tracker.log_table(board.scores(), "scores")


def _layout(settings: dict[str, Any]) -> Layout:
    layouts = {str(number): layout for number, layout in PAPER_TABLES.items()}
    number = settings["table"]
    if number is not None and str(number) not in layouts:
        raise InputError(f"compare.table={number} is unknown. Choose from: {', '.join(layouts)}")
    layout = layouts.get(str(number), EVERYTHING)
    chosen, omitted = _texts(settings["metrics"]), _texts(settings["omit"])
    if unknown := [metric for metric in chosen + omitted if metric not in COLUMNS]:
        raise InputError(f"There is no metric {unknown[0]}. Choose from: {', '.join(COLUMNS)}")
    metrics = tuple(metric for metric in dict.fromkeys(chosen or layout.metrics) if metric not in omitted)
    if not metrics:
        raise InputError("compare.omit leaves no column")
    return replace(layout, metrics=metrics)


def _texts(value: Any) -> list[str]:
    return [str(item) for item in listed(value) if item is not None]
