"""Print what was read from a corpus, as one JSON object. The prepared data stays in the store for training."""

import json
from typing import Any

import numpy as np

from dfgen.data.pairs import MAX_CLASSES
from dfgen.tasks.job import Job
from dfgen.tasks.settings import labeler_of, material_of

EXAMPLES = 5


def run(job: Job) -> None:
    material = material_of(job)
    data = material.data
    names, given = data.given_labels()
    counts = sorted(zip(names, np.bincount(given).tolist(), strict=True), key=lambda count: -count[1])
    labels = {name: count for name, count in counts[:MAX_CLASSES] if name is not None}
    rows = np.arange(min(EXAMPLES, len(given)))
    examples = [
        {"post": post, "reply": reply, "label": names[given[row]]}
        | {"post_tokens": data.post_words.decode(post_ids), "reply_tokens": data.reply_words.decode(reply_ids)}
        for row, (post, reply), post_ids, reply_ids in zip(
            rows, data.texts(rows), data.posts, data.replies, strict=False
        )
    ]
    seen: dict[str, Any] = data.summary | {"labels": labels, "examples": examples}
    if job.overrides("labeler") and (labelling := labeler_of(job, material)):
        found = material.labels(*labelling)
        states = found.states[~np.isnan(found.states)]
        histogram = found.labeler.histogram(states)
        seen["labels"] = dict(zip(histogram["names"], histogram["counts"], strict=True))
        if unlabelled := len(found.states) - len(states):
            seen["dropped"]["no label, or a class that train lacks"] = unlabelled
    print(json.dumps(seen, ensure_ascii=False, indent=2))
