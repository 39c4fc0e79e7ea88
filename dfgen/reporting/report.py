"""The report.html of one run."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from dfgen.evaluation.runs import Run
from dfgen.reporting import plots
from dfgen.reporting.columns import COLUMNS, show_s
from dfgen.reporting.page import Facts, Plot, write_page
from dfgen.reporting.summary import REPORT, facts, metrics_table, replies_by_post, show_settings, title
from dfgen.reporting.tables import Table

POSTS = 30
CURVES = {"train_loss": "Training loss", "dev_perplexity": "Dev perplexity"}


def write_report(run: Run) -> None:
    metrics = metrics_table(run)
    provenance = {
        "Model folder": run.metrics["model_dir"],
        "Decoding": show_settings(run.metrics.get("decode") or {}),
        "Fingerprints": show_settings(run.metrics.get("fingerprints") or {}),
    }
    write_page(
        run.folder / REPORT,
        title(run),
        [
            Facts("", facts(run)),
            replace(metrics, title="Metrics"),
            glossary(metrics.header),
            [*_control(run), *confusion_plot(run), *labels_plot(run)],
            list(_curves(run)),
            _replies(run),
            Facts("Provenance", provenance),
        ],
    )


def glossary(headings: Iterable[str]) -> Facts:
    meanings = {column.heading: column.meaning for column in COLUMNS.values() if column.heading in headings}
    return Facts("What the columns mean", meanings, folded=True)


def _control(run: Run) -> Iterator[Plot]:
    rows = [row for row in run.metrics["results"] if row.get("achieved") is not None]
    if not rows or run.metrics.get("state") != "continuous":
        return
    requested, achieved = zip(*sorted((row["s"], row["achieved"]) for row in rows), strict=True)
    low, high = zip(*(np.percentile([r["achieved"] for r in run.replies(s)], [10, 90]) for s in requested), strict=True)
    yield Plot(
        "Requested against achieved s",
        plots.line([plots.Series("", requested, achieved, (low, high))], "requested s", "achieved s", diagonal=True),
        "The mean, and a band that holds the middle 80% of replies. Perfect control follows the dashed line.",
    )


def confusion_plot(run: Run) -> Iterator[Plot]:
    control = run.metrics.get("control") or {}
    if not control.get("confusion"):
        return
    shares = [[100 * count / max(sum(row), 1) for count in row] for row in control["confusion"]]
    requested = [show_s(row["s"]) for row in run.metrics["results"]]
    yield Plot(
        "Requested against judged class",
        plots.heatmap(shares, requested, control["classes"], "judged", "requested", top=100, digits=0),
        "Percent of each row's replies.",
    )


def labels_plot(run: Run) -> Iterator[Plot]:
    if labels := run.metrics.get("labels"):
        yield Plot("Training labels", plots.bar(labels["names"], labels["counts"], "training replies"))


def curve(run: Run, key: str, name: str = "") -> plots.Series:
    rows = [row for row in run.metrics.get("history") or [] if row.get(key) is not None]
    return plots.Series(name, [row["step"] for row in rows], [row[key] for row in rows])


def _curves(run: Run) -> Iterator[Plot]:
    for key, name in CURVES.items():
        if (series := curve(run, key)).x:
            lowest, step = min(zip(series.y, series.x, strict=True))
            yield Plot(name, plots.line([series], "step", name.lower()), f"Lowest: {lowest:,.2f}, at step {step:,}.")


def _replies(run: Run) -> Table:
    states = ["Reply" if row["s"] is None else f"s = {show_s(row['s'])}" for row in run.metrics["results"]]
    return Table(
        "Replies",
        ["Post", *states, "Human"],
        [
            [replies[0]["post"], *(row["reply"] for row in replies), replies[0]["reference"]]
            for replies in replies_by_post(run, POSTS)
        ],
        "The first test posts, unpicked. All replies are in replies.jsonl.",
    )
