"""The test set, and all that scores replies to it."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from dfgen import catalog
from dfgen.data.sentences import Sentences, spread
from dfgen.data.vocabulary import Vocabulary
from dfgen.errors import InputError
from dfgen.evaluation.guards import Scorer
from dfgen.evaluation.judges import Judge, judge_of, open_judge
from dfgen.evaluation.metrics import score_text
from dfgen.evaluation.vectors import WordVectors, fit_vectors, read_word2vec
from dfgen.files import file_fingerprint, fingerprint
from dfgen.states.labeler import Labeler, State
from dfgen.training.material import Material, labelled

Row = dict[str, Any]


class Examiner:
    """``labeler`` is the one behind s, with its ``name`` and the ``states`` it gave. ``settings`` is ``evaluation``.

    Making one reads all of the user's files, so that a wrong one is refused before any training.
    """

    def __init__(
        self, material: Material, labeler: Labeler | None, name: str, states: np.ndarray | None, settings: Row
    ) -> None:
        self.material, self.labeler = material, labeler
        data = material.data
        self.states = np.zeros(len(data.replies), np.float32) if states is None else states
        self.rows = labelled(data.rows(settings["split"]), self.states)[: settings["posts"]]
        if not len(self.rows):
            raise InputError(f"No pair of the {settings['split']} set has a label that the training set has")
        self.texts = list(data.texts(self.rows))
        self.references = data.replies.take(self.rows)
        self.reference_tokens = [data.reply_words.decode(reply) for reply in self.references]
        self.vectors = self._vectors(settings["vectors"])
        self.scorer: Scorer | None = None

        self.level_judge: Judge | None = None
        self.class_judge: Judge | None = None
        self.labels: list[str | None] = [None] * len(self.rows)
        if labeler and not labeler.classes:
            self.level_judge = judge_of(labeler, name, self.states, material)
        if labeler and labeler.classes:
            self._judge_classes(labeler, name, self.states, settings["judge"])
        elif settings["judge"]:
            name = material.class_labeler()
            labels = material.labels({"name": name} | catalog.preset("labeler", name), "discrete")
            self._judge_classes(labels.labeler, name, labels.states, settings["judge"])

    def _judge_classes(self, labeler: Labeler, name: str, states: np.ndarray, judge: str | None) -> None:
        self.labels = [None if np.isnan(state) else labeler.classes[int(state)] for state in states[self.rows]]
        if judge in (None, "corpus"):
            self.class_judge = judge_of(labeler, name, states, self.material)
        else:
            self.class_judge = open_judge(Path(str(judge)).expanduser(), labeler, self.material)

    def _vectors(self, path: str | None) -> WordVectors:
        material, data = self.material, self.material.data
        file = Path(path).expanduser() if path else None

        def build(folder: Path) -> None:
            if file:
                read_word2vec(file).save(folder)
            else:
                replies = data.replies.take(spread(data.rows("train")))
                fit_vectors(replies.ids, replies.offsets, data.reply_words.words).save(folder)

        key = {"file": file_fingerprint(file)} if file else {"data": data.folder.name}
        about = f"the word vectors of {file.name if file else material.name}"
        return WordVectors.load(material.store.obtain("vectors", key, build, about))

    @property
    def judge(self) -> Row | None:
        judge = self.class_judge or self.level_judge
        return judge.describe() if judge else None

    @functools.cached_property
    def fingerprints(self) -> Row:
        """Two scores can be compared where these are equal."""
        return {
            "test_set": fingerprint([self.texts, self.reference_tokens]),
            "vectors": self.vectors.fingerprint,
            "judge": self.class_judge.describe()["fingerprint"] if self.class_judge else None,
            "scorer": self.scorer.fingerprint if self.scorer else None,
        }

    def score(self, replies: Sentences, words: Vocabulary, s: State | None) -> tuple[Row, list[Row]]:
        """A row of ``metrics.json``, and the lines of ``replies.jsonl``."""
        tokens = [words.decode(reply) for reply in replies]
        scores, each = score_text(tokens, self.reference_tokens, self.vectors)
        columns: dict[str, list] = {
            "post": [post for post, _ in self.texts],
            "reference": [reference for _, reference in self.texts],
            "s": [s] * len(tokens),
            "reply": list(map(words.write, tokens)),
            "tokens": tokens,
            "reference_tokens": self.reference_tokens,
            "label": self.labels,
            **each,
        }
        row: Row = {"s": s, **scores, "fluency": None, "relevance": None}
        if self.scorer:
            means, each = self.scorer.score(replies, words)
            row |= means
            columns |= each
        if self.level_judge:
            achieved = self.level_judge.states(replies, words).astype(float)
            columns["achieved"] = achieved.tolist()
            row["achieved"] = float(achieved.mean())
            row["mean_error"] = float(np.abs(achieved - s).mean()) if isinstance(s, float) else None
        if self.class_judge:
            names = dict(enumerate(self.class_judge.classes))
            columns["judged"] = [names.get(number) for number in self.class_judge.states(replies, words).tolist()]
            wanted = columns["s"] if isinstance(s, str) else self.labels
            hits = [judged == name for judged, name in zip(columns["judged"], wanted, strict=True) if name]
            row["accuracy"] = sum(hits) / max(1, len(hits))
        return row, [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]

    def score_references(self) -> Row:
        row, _ = self.score(self.references, self.material.data.reply_words, None)
        against_themselves = ("bleu_1", "bleu_2", "average", "extrema")
        return {name: value for name, value in row.items() if name not in against_themselves} | {"s": "human"}
