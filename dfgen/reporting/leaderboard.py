"""A comparison's rows, named, tested against a reference row, and set as tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from dfgen.errors import InputError
from dfgen.evaluation.comparison import Row, Score, gather, system
from dfgen.evaluation.runs import GOLD, Run
from dfgen.progress import log, track
from dfgen.reporting.columns import COLUMNS, Column, show_s
from dfgen.reporting.layouts import Layout
from dfgen.reporting.names import MODELS, name_systems
from dfgen.reporting.tables import MISSING, Table


@dataclass(frozen=True)
class Entry:
    name: str  # the system's
    row: Row
    scores: dict[str, Score]

    @property
    def label(self) -> str:
        return _label(self.name, self.row)


@dataclass(frozen=True)
class Leaderboard:
    title: str
    columns: list[Column]
    entries: list[Entry]
    reference: Entry
    alpha: float

    @classmethod
    def of(cls, runs: list[Run], layout: Layout, against: str | int | None = None, alpha: float = 0.01) -> Self:
        order = {model: place for place, model in enumerate(MODELS)}
        runs = sorted(runs, key=lambda run: order.get(run.metrics.get("model", ""), len(order)))
        rows = gather(runs, layout.metrics, layout.picks)
        named = name_systems([row.run for row in rows])
        names = [named[system(row.run)] for row in rows]
        place = _reference(rows, names, against)
        entries = []
        for name, row in track(zip(names, rows, strict=True), "Testing differences", len(rows)):
            scores = {metric: score for metric in layout.metrics if (score := row.score(metric, rows[place]))}
            entries.append(Entry(name, row, scores))
        columns = [COLUMNS[metric] for metric in layout.metrics if any(metric in entry.scores for entry in entries)]
        if not columns:
            raise InputError(f"These runs have no scores for {', '.join(layout.metrics)}")
        if layout.picks and (absent := [metric for metric in layout.metrics if COLUMNS[metric] not in columns]):
            log.info("Left out, since no run has it: %s", ", ".join(absent))
        return cls(f"{layout.title}, on {rows[0].run.metrics.get('dataset')}", columns, entries, entries[place], alpha)

    def table(self) -> Table:
        rows = [
            [entry.name, show_s(entry.row.s), str(len(entry.row.results))]
            + [self._cell(entry, column) for column in self.columns]
            for entry in self.entries
        ]
        header = ["Model", "s", "Seeds", *(column.heading for column in self.columns)]
        return Table(self.title, header, rows, self._note(), keys=2)

    def scores(self) -> Table:
        """Every figure unscaled and in a cell of its own, for programs and spreadsheets."""
        rows = [
            [entry.name, "" if entry.row.s is None else show_s(entry.row.s), metric]
            + ["" if value is None else f"{value:.8g}" for value in (score.mean, score.spread, score.seeds, score.p)]
            for entry in self.entries
            for metric, score in entry.scores.items()
        ]
        return Table(self.title, ["model", "s", "metric", "mean", "sd", "seeds", "p"], rows, keys=3)

    def _cell(self, entry: Entry, column: Column) -> str:
        if not (score := entry.scores.get(column.key)):
            return MISSING
        cell = column.show(score.mean)
        if score.spread is not None:
            cell += f" ± {column.show(score.spread)}"
        if score.seeds < len(entry.row.results):
            cell += f" ({score.seeds})"
        if score.p is not None and score.p < self.alpha:
            cell += "↑" if score.mean > self.reference.scores[column.key].mean else "↓"
        return cell

    def _note(self) -> str:
        scores = [(score, entry.row) for entry in self.entries for score in entry.scores.values()]
        protocols = {entry.row.forced for entry in self.entries if "accuracy" in entry.scores}
        recipes = dict.fromkeys(str(entry.row.run.metrics.get("recipe")) for entry in self.entries)
        sentences = {
            "Mean ± standard deviation over seeds.": any(score.spread is not None for score, _ in scores),
            "(n): only n seeds have this score.": any(score.seeds < len(row.results) for score, row in scores),
            f"↑ ↓: higher or lower than {self.reference.label} at p<{self.alpha:g}, paired by post.": any(
                score.p is not None for score, _ in scores
            ),
            "gold: each post with its reference's class.": any(entry.row.s == GOLD for entry in self.entries),
            "Accuracy is against s where s is a class, else against the reference's class.": len(protocols) > 1,
            f"Recipe: {', '.join(recipes)}.": True,
        }
        return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _label(name: str, row: Row) -> str:
    return name if row.s is None else f"{name} s={show_s(row.s)}"


def _reference(rows: list[Row], names: Sequence[str], against: str | int | None) -> int:
    """The place of the row that ``against`` names: by number, or by words such as ``dfgen_c:niwf:0.5``."""
    if against is None:
        return next((place for place, row in enumerate(rows) if row.run.metrics["model"] == "seq2seq_att"), 0)
    if type(against) is int and 1 <= against <= len(rows):
        return against - 1
    wanted = set(str(against).lower().split(":"))
    found = [place for place, row in enumerate(rows) if wanted <= _words(names[place], row)]
    for places in (found, [place for place in found if rows[place].s == GOLD]):
        if len(places) == 1:
            return places[0]
    choices = "".join(f"\n  {place + 1}: {_label(names[place], rows[place])}" for place in found or range(len(rows)))
    raise InputError(f"compare.against={against} names {len(found)} rows. Give the number of one:{choices}")


def _words(name: str, row: Row) -> set[str]:
    words = [*name.split(), row.run.metrics["model"], row.run.metrics.get("labeler"), show_s(row.s), row.s]
    return {str(word).lower() for word in words if word is not None}
