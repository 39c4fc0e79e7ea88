"""Which recipe made a result, and where it departs from the published one."""

from typing import Any

PUBLISHED = {
    "data.tokenizer": "jieba",
    "labeler.scale": "minmax",
    "labeler.unknown_words": True,
    "model.tied": False,
    "model.dropout": 0,
    "model.init": "uniform",
    "model.sigma": 1,
    "model.gamma": 1,
    "model.feed_state": False,
    "loss.negatives": None,
    "loss.blank_posts": 0,
    "loss.hide_rare": 0,
    "optimizer.lr": 0.001,
    "optimizer.weight_decay": 0,
    "optimizer.decay": False,
    "optimizer.lazy": False,
    "trainer.precision": 32,
    "decode.beam": 1,
    "decode.temperature": 0,
    "decode.allow_unk": True,
    "decode.no_loops": False,
    "decode.brackets": False,
    "decode.band": 0,
    "decode.strength": 0,
    "decode.relevance": 0,
    "decode.echo": 0,
}


def value_at(config: dict[str, Any], key: str) -> Any:
    group, _, name = key.rpartition(".")
    return (config[group] or {}).get(name) if group else config[name]


def recipe(settings: dict[str, Any], experiment: str | None) -> dict[str, Any]:
    """``settings`` are a model's own, with ``decode``. A preset keeps its name only while nothing departs from it."""
    departures = {
        key: value
        for key, published in PUBLISHED.items()
        if (value := value_at(settings, key)) is not None and value != published
    }
    name = "dfgen" if experiment is None else f"{experiment}, changed" if departures else experiment
    return {"recipe": name, "departures": departures}
