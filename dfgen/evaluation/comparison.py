"""Finished runs gathered into rows, one for each system and s, whose scores may be set side by side."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean, stdev
from typing import Any

from dfgen.errors import InputError
from dfgen.evaluation.runs import GOLD, Run, State
from dfgen.evaluation.significance import p_value

EACH = "each"  # in place of states: every s that was decoded

# What a score is measured with, by its key among a run's fingerprints: its name, and the metrics that depend on it.
_INSTRUMENTS = {
    "vectors": ("word vectors", ("average", "extrema")),
    "judge": ("judges", ("accuracy",)),
    "scorer": ("scorers", ("fluency", "relevance")),
}
_RUNS_NAMED = 3  # for each side of a refusal


def system(run: Run) -> str:
    """The same for runs that differ only in seed and s."""
    return run.metrics["fingerprints"]["system"]


@dataclass(frozen=True)
class Result:
    """One run's scores at one s."""

    run: Run
    scores: dict[str, Any]

    def has(self, metric: str) -> bool:
        return self.scores.get(metric) is not None


@dataclass(frozen=True)
class Pick:
    """Some rows of a table: a model's, at the given states, with the metrics in ``blank`` left out."""

    model: str
    labeler: str | None = None  # None: any
    states: tuple[State, ...] = (EACH,)
    blank: tuple[str, ...] = ()


@dataclass(frozen=True)
class Score:
    mean: float
    spread: float | None  # the sample standard deviation over seeds
    seeds: int
    p: float | None  # against the reference row


@dataclass(frozen=True)
class Row:
    s: State
    results: list[Result] = field(repr=False)  # one for each seed

    @property
    def run(self) -> Run:
        """The first seed's, which stands for the system."""
        return self.results[0].run

    @property
    def forced(self) -> bool:
        """Whether one class was requested for every post. Accuracy is then not about the references' classes."""
        return isinstance(self.s, str) and self.s != GOLD

    def score(self, metric: str, reference: "Row | None" = None) -> Score | None:
        values = [result.scores[metric] for result in self.results if result.has(metric)]
        if not values:
            return None
        p = None
        if reference and reference is not self and (metric != "accuracy" or self.forced == reference.forced):
            p = p_value(metric, self._replies(metric), reference._replies(metric))
        return Score(fmean(values), stdev(values) if len(values) > 1 else None, len(values), p)

    def _replies(self, metric: str) -> list[list[dict[str, Any]]]:
        return [result.run.replies(self.s) for result in self.results if result.has(metric)]


def gather(runs: list[Run], metrics: Sequence[str], picks: Sequence[Pick] = ()) -> list[Row]:
    """The rows that ``picks`` name, in their order, or else all. Refuses ``metrics`` that were not measured alike."""
    results = [result for run in runs for result in _results(run)]
    if picks:
        results = _picked(results, picks)
    _check_alike(results, metrics)

    systems: dict[str, dict[State, dict[int, Result]]] = defaultdict(lambda: defaultdict(dict))
    for result in results:
        seeds, seed = systems[system(result.run)][result.scores["s"]], result.run.metrics["seed"]
        seeds[seed] = max(seeds.get(seed, result), result, key=lambda one: sum(map(one.has, metrics)))
    return [
        Row(s, [states[s][seed] for seed in sorted(states[s])])
        for states in systems.values()
        for s in sorted(states, key=lambda s: (s == GOLD, s if isinstance(s, int | float) else 0))
    ]


def _results(run: Run) -> Iterator[Result]:
    metrics = run.metrics
    if not ({"model", "seed"} <= metrics.keys() and {"system", "test_set"} <= set(metrics.get("fingerprints") or ())):
        raise InputError(f"{run.folder / 'metrics.json'}: does not say what made it. Evaluate the model again")
    for scores in filter(None, [*metrics["results"], metrics.get(GOLD)]):
        yield Result(run, scores)


def _picked(results: list[Result], picks: Sequence[Pick]) -> list[Result]:
    picked, missing = [], []
    for pick in picks:
        for s in pick.states:
            found = [result for result in results if _matches(result, pick, s)]
            picked += [Result(result.run, result.scores | dict.fromkeys(pick.blank)) for result in found]
            if not found:
                labeler = f" labeler={pick.labeler}" if pick.labeler else ""
                state = {EACH: "", GOLD: " (with s unset, which gives the gold row)"}.get(str(s), f" s={s}")
                missing.append(f"\n  model={pick.model}{labeler}{state}")
    if missing:
        raise InputError(f"This table needs runs that are not in compare.runs:{''.join(missing)}")
    return picked


def _matches(result: Result, pick: Pick, s: State) -> bool:
    metrics, own = result.run.metrics, result.scores["s"]
    at_state = own != GOLD if s == EACH else own == s
    return at_state and metrics["model"] == pick.model and pick.labeler in (None, metrics.get("labeler"))


def _check_alike(results: list[Result], metrics: Sequence[str]) -> None:
    choose = "Name the runs of one group in compare.runs=[DIR,DIR]"
    if groups := _differing(results, "test_set"):
        raise InputError(
            f"These runs were scored on different test sets, so they cannot share a table:{groups}\n"
            f"{choose}, or evaluate the models on one dataset with task=evaluate."
        )
    for key, (name, dependent) in _INSTRUMENTS.items():
        shown = [metric for metric in metrics if metric in dependent]
        if groups := _differing([result for result in results if any(map(result.has, shown))], key):
            raise InputError(
                f"These runs were scored with different {name}, so they cannot share a column:{groups}\n"
                f"{choose}, evaluate them alike with task=evaluate, "
                f"or leave the column out with compare.omit=[{','.join(shown)}]."
            )


def _differing(results: list[Result], key: str) -> str:
    """The runs' folders, grouped by their fingerprint under ``key``. Empty if they all agree."""
    groups: dict[str | None, dict[str, None]] = defaultdict(dict)
    for result in results:
        groups[result.run.metrics["fingerprints"].get(key)][str(result.run.folder)] = None
    lines = []
    for fingerprint, folders in groups.items():
        lines += [f"\n  {key} {fingerprint}:", *(f"\n    {folder}" for folder in list(folders)[:_RUNS_NAMED])]
        if len(folders) > _RUNS_NAMED:
            lines.append(f"\n    and {len(folders) - _RUNS_NAMED} more")
    return "".join(lines) if len(groups) > 1 else ""
