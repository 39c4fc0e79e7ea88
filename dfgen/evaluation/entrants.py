"""The systems that enter a human evaluation, picked from finished runs."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from dfgen.errors import InputError
from dfgen.evaluation.runs import GOLD, Reply, Run, State
from dfgen.progress import log


@dataclass(frozen=True)
class Entrant:
    name: str
    forced: str | None  # the class that was requested for every post
    replies: list[Reply]  # in test order
    classes: list[str | None]  # the class that each reply should express; None throughout if only content is rated


def pick_entrants(runs: list[Run], wanted: list[State] | None = None) -> list[Entrant]:
    """One for each model and each ``wanted`` s (None: all). Of runs that differ only in seed, the lowest enters."""
    _check_test_set(runs)
    models: dict[str, list[Run]] = defaultdict(list)
    for run in sorted(runs, key=lambda run: run.metrics["seed"]):
        models[run.metrics["fingerprints"]["system"]].append(run)
    names = _names([group[0] for group in models.values()])
    outputs = {name: _outputs(name, group) for name, group in zip(names, models.values(), strict=True)}
    asked = None if wanted is None else [_show(s) for s in wanted]
    offered = dict.fromkeys(_show(s) for by_state in outputs.values() for s in by_state if s is not None)
    if unknown := [s for s in asked or [] if s not in offered]:
        raise InputError(f"No run has replies for s={unknown[0]}. They have: {', '.join(offered) or 'no s'}")
    labels = _reference_classes(outputs)
    entrants = []
    for name, by_state in outputs.items():
        for s, replies in by_state.items():
            if s is None or asked is None or _show(s) in asked:
                forced = s if isinstance(s, str) and replies[0]["s"] == s else None  # gold is no class
                title = name if s is None else f"{name} s={_show(s)}"
                entrants.append(Entrant(title, forced, replies, [forced or label for label in labels]))
    if not entrants:
        raise InputError("human_eval.s leaves nothing to rate")
    return entrants


def _show(s: State) -> str:
    return f"{s:g}" if isinstance(s, float) else str(s)


def _check_test_set(runs: list[Run]) -> None:
    for run in runs:
        if run.metrics["fingerprints"]["test_set"] != runs[0].metrics["fingerprints"]["test_set"]:
            raise InputError(f"{runs[0].folder} and {run.folder} answer different test sets. Rate them apart")


def _outputs(name: str, runs: list[Run]) -> dict[State, list[Reply]]:
    """One model's replies by s. A sweep spreads them over several runs, so the gold ones are gathered here."""
    seed = runs[0].metrics["seed"]
    if runs[-1].metrics["seed"] != seed:
        log.info("%s has several seeds; taking seed %s", name, seed)
    runs = [run for run in runs if run.metrics["seed"] == seed]
    outputs = {row["s"]: run.replies(row["s"]) for run in runs for row in run.metrics["results"]}
    if runs[0].metrics["state"] == "continuous":
        return dict(sorted(outputs.items()))
    labels = [row.get("label") for row in next(iter(outputs.values()))]
    if runs[0].metrics["state"] == "discrete" and all(label in outputs for label in labels):
        outputs.setdefault(GOLD, [outputs[label][post] for post, label in enumerate(labels)])
    return outputs


def _reference_classes(outputs: dict[str, dict[State, list[Reply]]]) -> list[str | None]:
    """The class of each post's reference, if a model with classes enters. All systems are then held to it."""
    every = [(name, s, replies) for name, by_state in outputs.items() for s, replies in by_state.items()]
    if len({tuple(row["post"] for row in replies) for _, _, replies in every}) > 1:
        raise InputError(f"The replies of {', '.join(outputs)} are not to the same posts. Evaluate them again")
    labels = {tuple(row.get("label") for row in replies): name for name, s, replies in every if isinstance(s, str)}
    if len(labels) > 1:
        raise InputError(f"{' and '.join(labels.values())} give the references different classes. Rate them apart")
    return list(next(iter(labels), [None] * len(every[0][2])))


def _names(runs: list[Run]) -> list[str]:
    """The model's name, and the settings that tell it from its namesakes."""
    names = []
    for run in runs:
        own = _settings(run)
        namesakes = [_settings(other) for other in runs if other.metrics["model"] == run.metrics["model"]]
        differing = [key for key in own if any(other.get(key) != own[key] for other in namesakes)]
        shown = ["recipe"] if "recipe" in differing and len(namesakes) == 2 else differing
        names.append(" ".join([run.metrics["model"], *(f"{key}={own[key]}" for key in shown)]))
    uses = Counter(names)
    return [name if uses[name] == 1 else f"{name} ({run.folder})" for name, run in zip(names, runs, strict=True)]


def _settings(run: Run) -> dict[str, Any]:
    decode = {f"decode.{key}": value for key, value in run.metrics.get("decode", {}).items()}
    return {key: run.metrics.get(key) for key in ("labeler", "recipe")} | run.metrics.get("departures", {}) | decode
