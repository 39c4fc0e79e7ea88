"""The report.html of a comparison."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from dfgen.evaluation.runs import GOLD, Run
from dfgen.reporting import plots
from dfgen.reporting.columns import show_s
from dfgen.reporting.leaderboard import Entry, Leaderboard
from dfgen.reporting.page import Plot, write_page
from dfgen.reporting.report import confusion_plot, curve, glossary, labels_plot
from dfgen.reporting.summary import REPORT, facts
from dfgen.reporting.tables import MISSING, Table

AGAINST_S = ("achieved", "length", "distinct_1_count", "bleu_1")
AS_BARS = ("accuracy", "bleu_1", "distinct_2", "fluency")
POSTS = 8
POSTS_ABREAST = 4


def write_comparison_report(board: Leaderboard, folder: Path) -> None:
    table = board.table()
    write_page(
        folder / REPORT,
        board.title,
        [
            replace(table, title="Metrics"),
            glossary(table.header),
            list(_bars(board)),
            list(_against_s(board)),
            [*_confusions(board), *_learning(board), *_labels(board)],
            *_replies(board),
            _runs(board),
        ],
    )


def _bars(board: Leaderboard) -> Iterator[Plot]:
    for column in (column for column in board.columns if column.key in AS_BARS):
        scores = {entry.label: entry.scores[column.key] for entry in board.entries if column.key in entry.scores}
        means = [score.mean * column.scale for score in scores.values()]
        spreads = [(score.spread or 0) * column.scale for score in scores.values()]
        svg = plots.bar(list(scores), means, column.heading, errors=spreads, digits=column.digits)
        yield Plot(column.heading, svg, "Whiskers are one standard deviation over seeds." if any(spreads) else "")


def _against_s(board: Leaderboard) -> Iterator[Plot]:
    for column in (column for column in board.columns if column.key in AGAINST_S):
        points = defaultdict(list)
        for entry in board.entries:
            if isinstance(entry.row.s, int | float) and (score := entry.scores.get(column.key)):
                points[entry.name].append((float(entry.row.s), score.mean * column.scale))
        if any(len(line) > 1 for line in points.values()):
            series = [plots.Series(name, [s for s, _ in line], [y for _, y in line]) for name, line in points.items()]
            svg = plots.line(series, "requested s", column.heading, diagonal=column.key == "achieved")
            yield Plot(f"{column.heading} against requested s", svg)


def _first_seeds(entries: list[Entry]) -> dict[str, Run]:
    return {entry.name: entry.row.run for entry in entries}


def _confusions(board: Leaderboard) -> Iterator[Plot]:
    for name, run in _first_seeds([entry for entry in board.entries if entry.row.s == GOLD]).items():
        for plot in confusion_plot(run):
            yield replace(plot, title=f"{name}, seed {run.metrics['seed']}")


def _learning(board: Leaderboard) -> Iterator[Plot]:
    curves = [curve(run, "dev_perplexity", name) for name, run in _first_seeds(board.entries).items()]
    if drawn := [series for series in curves if series.x]:
        yield Plot("Dev perplexity", plots.line(drawn, "step", "dev perplexity"), "The first seed of each system.")


def _labels(board: Leaderboard) -> Iterator[Plot]:
    for labeler, run in {entry.row.run.metrics.get("labeler"): entry.row.run for entry in board.entries}.items():
        for plot in labels_plot(run):
            yield replace(plot, title=f"{plot.title}: {labeler}")


def _replies(board: Leaderboard) -> Iterator[Table]:
    """Found by post, since a gold row lacks the posts that have no class."""
    references = _by_post(board.reference, "reference")
    replies = [_by_post(entry, "reply") for entry in board.entries]
    shown = list(references)[:POSTS]
    for start in range(0, len(shown), POSTS_ABREAST):
        posts = shown[start : start + POSTS_ABREAST]
        rows = [
            [entry.name, show_s(entry.row.s), *(own.get(post, MISSING) for post in posts)]
            for entry, own in zip(board.entries, replies, strict=True)
        ]
        rows.append(["Human", MISSING, *(references[post] for post in posts)])
        title = f"Replies to test posts {start + 1} to {start + len(posts)}"
        yield Table(title, ["Model", "s", *posts], rows, "Unpicked, from each system's first seed.", keys=2)


def _by_post(entry: Entry, field: str) -> dict[str, str]:
    """A post with several references keeps its first."""
    texts: dict[str, str] = {}
    for row in entry.row.run.replies(entry.row.s):
        texts.setdefault(row["post"], row[field])
    return texts


def _runs(board: Leaderboard) -> Table:
    runs = {result.run.folder: (entry.name, result.run) for entry in board.entries for result in entry.row.results}
    shown = ["Training", "Perplexity", "Control"]
    rows = [[name, *(facts(run).get(fact, MISSING) for fact in shown), str(run.folder)] for name, run in runs.values()]
    return Table("Runs", ["Model", *shown, "Folder"], rows)
