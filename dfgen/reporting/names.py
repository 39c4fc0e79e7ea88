"""Short names for the systems of a comparison: the model, and only what tells it from its namesakes."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import yaml

from dfgen.evaluation.comparison import system
from dfgen.evaluation.runs import Run

MODELS = {  # as the paper spells and orders them
    "seq2seq_att": "Seq2Seq-att",
    "mmi_bidi": "MMI-bidi",
    "marm": "MARM",
    "seq2seq_idf": "Seq2Seq+IDF",
    "enc_bef": "Enc-bef",
    "ecm": "ECM",
    "dfgen_c": "DFGen_c",
    "dfgen_d": "DFGen_d",
}
_TRAINING_GROUPS = ("size", "model", "labeler", "optimizer", "trainer", "dataset")


def name_systems(runs: list[Run]) -> dict[str, str]:
    """A different name for each system. Where recipes are mixed, every name says its own."""
    examples = {system(run): run for run in runs}
    mixed = len({run.metrics.get("recipe") for run in runs}) > 1
    namesakes = defaultdict(list)
    for run in examples.values():
        model = MODELS.get(run.metrics["model"], run.metrics["model"])
        namesakes[f"{model} {run.metrics.get('recipe')}" if mixed else model].append(run)
    names: dict[str, str] = {}
    for name, group in namesakes.items():
        names |= _tell_apart(name, group)
    return names


def _tell_apart(name: str, runs: list[Run]) -> dict[str, str]:
    """Split the systems by the first trait in which they differ, until each stands alone."""
    if len(runs) == 1:
        return {system(runs[0]): name}
    for traits in _traits(runs):
        groups = defaultdict(list)
        for run, trait in zip(runs, traits, strict=True):
            groups[f"{name} {trait}".strip()].append(run)
        if len(groups) > 1:
            return {key: told for longer, group in groups.items() for key, told in _tell_apart(longer, group).items()}
    return {system(run): f"{name} #{system(run)[:8]}" for run in runs}


def _traits(runs: list[Run]) -> Iterator[list[str]]:
    """Each thing that could tell the runs apart, the most telling first, as each run has it."""
    yield [run.metrics.get("labeler") or "" for run in runs]
    configs = [_training_config(run) for run in runs]
    if all(configs):  # before the departures, since the learning rate follows from the size
        yield from _settings([{"size": config["size"]} for config in configs])
    yield from _settings([run.metrics.get("departures") or {} for run in runs], absent="off")
    yield from _settings([{"decode": run.metrics.get("decode")} for run in runs])
    yield from _settings(configs)


def _settings(configs: list[dict[str, Any]], absent: str | None = None) -> Iterator[list[str]]:
    flat = [dict(_flattened(config)) for config in configs]
    for key in dict.fromkeys(key for config in flat for key in config):
        values = [config.get(key, absent) for config in flat]
        yield ["" if value is None else as_override(key, value) for value in values]


def as_override(key: str, value: Any) -> str:
    """A setting as it would be typed on the command line."""
    return f"{key}={value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)}"


def _flattened(config: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _training_config(run: Run) -> dict[str, Any]:
    """Empty for an evaluate job, whose config does not describe its model."""
    try:
        config = yaml.safe_load((run.folder / "config.yaml").read_bytes())
    except (OSError, yaml.YAMLError):
        return {}
    trained = isinstance(config, dict) and config.get("task") == "train"
    return {group: config.get(group) for group in _TRAINING_GROUPS} if trained else {}
