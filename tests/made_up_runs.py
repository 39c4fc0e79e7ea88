"""Run folders with made-up replies and scores, in the layout that a train job leaves."""

import json
import random
from statistics import fmean

from dfgen.evaluation.runs import Run

LEVELS = [0.0, 0.2, 0.5, 0.8, 1.0]
CLASSES = ["anger", "喜欢", "sadness"]
POSTS = ["今天下雨了，我没带伞", "what are you doing this weekend?", "终于考完试了！"]
WORDS = ["是的", "哈哈", "我", "也", "喜欢", "下雨天", "well", "maybe", "hiking", "tomorrow"]
HISTORY = [
    {"step": 100, "train_loss": 6.1, "dev_perplexity": 210.0, "tokens_per_s": 4000.0},
    {"step": 200, "train_loss": 5.0, "dev_perplexity": 120.5, "tokens_per_s": 4100.0},
    {"step": 300, "train_loss": 4.6, "dev_perplexity": 131.0, "tokens_per_s": 4050.0},
]


def make_run(folder, model="dfgen_c", *, states=None, seed=0, quality=0.5, posts=30, text=None, **changes):
    """``quality`` is the mean of Average. ``text`` replaces every reply. ``changes`` go into metrics.json."""
    state = {"dfgen_c": "continuous", "dfgen_d": "discrete", "enc_bef": "discrete", "ecm": "discrete"}.get(model)
    states = states or {"continuous": LEVELS, "discrete": CLASSES, None: [None]}[state]
    labeler = changes.get("labeler", {"continuous": "niwf", "discrete": "given", None: None}[state])
    replies = [[_reply(model, s, post, seed, quality, text) for post in range(posts)] for s in states]
    gold = [row for rows in replies for row in rows if row["s"] == row["label"]]
    confusion = [[sum(row["judged"] == name for row in rows) for name in CLASSES] for rows in replies]
    fingerprints = {"test_set": "t1", "vectors": "v1", "judge": "j1", "scorer": None, "system": f"{model} {labeler}"}
    metrics = {
        "model_dir": f"store/models/{model}-{seed}",
        "model": model,
        "labeler": labeler,
        "state": state,
        "dataset": "made-up",
        "seed": seed,
        "recipe": "dfgen",
        "departures": {"model.feed_state": True},
        "decode": {"beam": 1},
        "steps": 300,
        "perplexity": 123.4 + seed,
        "train_tokens_per_s": 4050.0,
        "judge": {"source": "judge.tsv", "accuracy": 0.61},
        "control": {
            "continuous": {"spearman": 0.97, "mean_error": 0.04},
            "discrete": {"accuracy": 0.8, "classes": CLASSES, "confusion": confusion},
            None: {},
        }[state],
        "labels": state and {"names": CLASSES, "counts": [1200, 5300, 800]},
        "history": HISTORY,
        "results": [_scores(s, rows) for s, rows in zip(states, replies, strict=True)],
        "gold": _scores("gold", gold) if states == CLASSES else None,
        "human": {"s": "human", "length": 7.5, "distinct_1": 0.3, "distinct_1_count": 70},
        **changes,
        "fingerprints": fingerprints | changes.get("fingerprints", {}),
    }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "metrics.json").write_text(json.dumps(metrics))
    (folder / "replies.jsonl").write_text("".join(json.dumps(row) + "\n" for rows in replies for row in rows))
    return Run.load(folder)


def _reply(model, s, post, seed, quality, text):
    chance = random.Random(f"{model} {s} {post} {seed}")
    tokens = chance.choices(WORDS, k=chance.randint(2, 8))
    return {
        "post": f"{POSTS[post % len(POSTS)]} #{post}",
        "reference": "我也喜欢 hiking",
        "s": s,
        "reply": text or " ".join(tokens),
        "tokens": tokens,
        "reference_tokens": ["我", "也", "喜欢", "hiking"],
        "label": CLASSES[post % len(CLASSES)],
        "achieved": 0.1 + 0.8 * s + chance.uniform(-0.1, 0.1) if isinstance(s, float) else None,
        "judged": s if s in CLASSES and chance.random() < 0.7 else chance.choice(CLASSES),
        "average": quality + (0.05 if post % 2 else -0.05),
        "extrema": chance.uniform(0.2, 0.4),
        "fluency": None,
        "relevance": None,
    }


def _scores(s, rows):
    words = [word for row in rows for word in row["tokens"]]
    pairs = [pair for row in rows for pair in zip(row["tokens"], row["tokens"][1:], strict=False)]
    matched = fmean(word in rows[0]["reference_tokens"] for word in words)
    return {
        "s": s,
        "distinct_1": len(set(words)) / len(words),
        "distinct_1_count": len(set(words)),
        "distinct_2": len(set(pairs)) / len(pairs),
        "distinct_2_count": len(set(pairs)),
        "bleu_1": matched,
        "bleu_2": matched**2,
        "average": fmean(row["average"] for row in rows),
        "extrema": fmean(row["extrema"] for row in rows),
        "length": len(words) / len(rows),
        "blandness": 1 / len(rows),
        "unk": 0.0,
        "fluency": None,
        "achieved": fmean(row["achieved"] for row in rows) if isinstance(s, float) else None,
        "accuracy": fmean(row["judged"] == (s if s in CLASSES else row["label"]) for row in rows),
    }
