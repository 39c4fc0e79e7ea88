"""Labels that come with the corpus: classes, or numbers."""

import math

import numpy as np

from dfgen.data.pairs import MAX_CLASSES
from dfgen.data.prepared import PreparedData
from dfgen.data.vocabulary import Vocabulary
from dfgen.errors import InputError
from dfgen.states.labeler import Labeler, look_up


class Given(Labeler):
    kinds = ("discrete", "continuous")
    has_rule = False

    def study(self, data: PreparedData, vocabulary: Vocabulary, kind: str) -> None:
        names = sorted(name for name in data.given_labels()[0] if name is not None)
        if not names:
            raise InputError("labeler=given needs labels, and this corpus has none. dataset.label=NAME names a column")
        if kind == "discrete":
            if len(names) > MAX_CLASSES:
                raise InputError(
                    f"The corpus has {len(names):,} classes and the limit is {MAX_CLASSES}. "
                    "If the labels are numbers on a scale, use model=dfgen_c labeler=given"
                )
            self.statistics["classes"] = self.statistics["names"] = names

    def score_corpus(self, data: PreparedData) -> np.ndarray:
        names, rows = data.given_labels()
        if self.classes:
            numbers = {name: number for number, name in enumerate(self.statistics["names"])}
            return look_up(numbers, (name or "" for name in names), math.nan)[rows]
        return np.array([math.nan if name is None else _number(name) for name in names])[rows]


def _number(label: str) -> float:
    try:
        number = float(label)
    except ValueError:
        number = math.inf
    if math.isinf(number):
        raise InputError(f"A continuous state needs numbers, and one label is {label!r}. For classes use model=dfgen_d")
    return number
