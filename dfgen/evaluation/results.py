"""One model's results on the test set: ``metrics.json`` and ``replies.jsonl``."""

import json
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch

from dfgen import __version__
from dfgen.bot import Bot
from dfgen.data.sentences import Sentences
from dfgen.evaluation.examiner import Examiner, Row
from dfgen.evaluation.metrics import Control, Perplexity
from dfgen.files import file_fingerprint, fingerprint, read_json, write_json, write_text
from dfgen.hardware import hand_back_memory
from dfgen.models.scoring import reply_nats
from dfgen.responder import WEIGHTS, read_history
from dfgen.states.labeler import State


def write_results(
    bot: Bot, model_dir: Path, examiner: Examiner, levels: list[State | None], about: Row, output_dir: Path
) -> None:
    """Decode at each of ``levels``. What the store has scored already is not decoded again."""
    responder, material = bot.responder, examiner.material
    words, posts = responder.reply_words, responder.posts_of(material.data, examiner.rows)
    decode = asdict(bot.decode)
    key: Row = {"weights": file_fingerprint(model_dir / WEIGHTS), "decode": decode, "examiner": examiner.fingerprints}
    key |= {"settings": responder.settings, "judge": examiner.judge, "labels": fingerprint(examiner.labels)}

    key["version"] = __version__  # a new release may search differently

    def stored(name: str, work: Callable[[], Any]) -> Any:
        def build(folder: Path) -> None:
            write_json(folder / "result.json", work(), indent=None)
            hand_back_memory()

        described = f"{about['model']}'s {name} on {material.name}"
        return read_json(material.store.obtain("results", key | {"of": name}, build, described) / "result.json")

    def at(s: State | None) -> tuple[Row, list[Row]]:
        return examiner.score(bot.generate(posts, s, bot.decode, progress=f"Replying at s={s}"), words, s)

    def reference_scores() -> tuple[float, Row]:
        references = examiner.references.translate(words.translation(material.data.reply_words))
        perplexity = Perplexity()
        nats = reply_nats(responder.model, posts, references, examiner.states[examiner.rows])
        perplexity.update(torch.from_numpy(nats), len(references.ids) + len(references))
        return float(perplexity.compute()), examiner.score_references()

    perplexity, human = stored("perplexity", reference_scores)
    scored = [stored(f"replies at s={s}", partial(at, s)) for s in levels]
    results, lines = [row for row, _ in scored], dict(zip(levels, (lines for _, lines in scored), strict=True))
    gold = None
    if bot.state == "discrete" and set(levels) >= set(examiner.labels):
        tokens = (lines[label][number]["tokens"] for number, label in enumerate(examiner.labels))
        gold = examiner.score(Sentences.of(list(map(words.encode, tokens))), words, None)[0] | {"s": "gold"}

    history, labeler = read_history(model_dir), examiner.labeler
    train_states = examiner.states[material.data.rows("train")]
    system = fingerprint([responder.settings["system"], decode | {"seed": None, "batch_size": None}])
    metrics = {
        "model_dir": str(model_dir),
        **about,
        "decode": decode,
        "steps": history[-1]["step"] if history else None,
        "perplexity": perplexity,
        "train_tokens_per_s": history[-1]["tokens_per_s"] if history else None,
        "fingerprints": examiner.fingerprints | {"system": system},
        "judge": examiner.judge,
        "control": _control(bot.state, examiner, results, lines),
        "results": results,
        "gold": gold,
        "human": human,
        "labels": labeler.histogram(train_states[~np.isnan(train_states)]) if labeler else None,
        "history": history,
    }
    text = "".join(json.dumps(line, ensure_ascii=False) + "\n" for level in lines.values() for line in level)
    write_text(output_dir / "replies.jsonl", text)
    write_json(output_dir / "metrics.json", metrics)


def _control(state: str | None, examiner: Examiner, results: list[Row], lines: dict[Any, list[Row]]) -> Row:
    if state == "continuous":
        control = Control()
        for level in lines.values():
            control.update(*(torch.tensor([line[name] for line in level]) for name in ("s", "achieved")))
        return control.compute()
    if state == "discrete" and examiner.class_judge:
        classes = examiner.class_judge.classes
        return {
            "accuracy": sum(row["accuracy"] for row in results) / len(results),
            "classes": classes,
            "confusion": [[sum(line["judged"] == c for line in level) for c in classes] for level in lines.values()],
        }
    return {}
