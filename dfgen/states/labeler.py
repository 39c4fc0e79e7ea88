"""What every labeler offers."""

from collections.abc import Iterable
from typing import Any, ClassVar, Literal

import numpy as np

from dfgen.data.prepared import PreparedData
from dfgen.data.readers.labels import plain_label
from dfgen.data.sentences import Sentences
from dfgen.data.vocabulary import Vocabulary
from dfgen.errors import InputError

LEVELS = [0.0, 0.2, 0.5, 0.8, 1.0]  # the paper's five
KNOTS = 4_000

State = float | str


class Labeler:
    """Gives each reply a state: a number in [0, 1], or the number of a class.

    A subclass writes ``score``. If it has ``classes``, a score is a class's number. If not, a score is any number, and
    is put on ``scale``: ``rank`` is the share of training replies that score lower (ties count half), and ``minmax``
    is the paper's equations 11 and 14. All that fitting learns goes into ``statistics``, as JSON values.
    """

    kinds: ClassVar[tuple[str, ...]] = ("continuous",)
    has_rule: ClassVar[bool] = True  # `score` works on any reply, so the labeler can also measure control
    steered_by: ClassVar[Literal["rarest word", "length", "evidence"] | None] = "evidence"  # how the search can help

    def __init__(self, scale: str = "rank") -> None:
        if scale not in ("rank", "minmax"):
            raise InputError(f"labeler.scale is rank or minmax, not {scale}")
        self.scale = scale
        self.statistics: dict[str, Any] = {}

    @property
    def classes(self) -> list[str]:
        return self.statistics.get("classes", [])

    def study(self, data: PreparedData, vocabulary: Vocabulary, kind: str) -> None:
        """Learn what ``score`` needs from the training replies."""

    def score(self, replies: Sentences, words: list[str]) -> np.ndarray:
        """A score for each reply. Their ids index ``words``."""
        raise NotImplementedError

    def score_corpus(self, data: PreparedData) -> np.ndarray:
        """A score for each row, NaN where there is none."""
        return np.concatenate([self.score(block, data.reply_words.words) for block in data.replies.blocks()])

    def fit(self, data: PreparedData, vocabulary: Vocabulary, kind: str) -> np.ndarray:
        """Fit on the training replies, and return every row's state."""
        self.study(data, vocabulary, kind)
        scores = self.score_corpus(data).astype(float)
        known = scores[data.rows("train")]
        values, counts = np.unique(known[~np.isnan(known)], return_counts=True)
        if len(values) < 2:
            raise InputError("Every training reply has the same label, so there is nothing to steer by")
        if self.classes:
            self.statistics["classes"] = [self.classes[int(number)] for number in values]
            self.statistics["shares"] = (counts / counts.sum()).tolist()
            self.statistics["scores"] = values.tolist()
        else:
            ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
            levels = ranks if self.scale == "rank" else (values - values[0]) / (values[-1] - values[0])
            knots = np.unique(np.linspace(0, len(values) - 1, KNOTS).round().astype(int))
            self.statistics |= {"scores": values[knots].tolist(), "levels": levels[knots].tolist()}
        return self.to_states(scores)

    def to_states(self, scores: np.ndarray) -> np.ndarray:
        """NaN stands for no label, or for a class that no training reply has."""
        fitted = self.statistics["scores"]
        if self.classes:
            return np.where(np.isin(scores, fitted), np.searchsorted(fitted, scores), np.nan).astype(np.float32)
        return np.interp(scores, fitted, self.statistics["levels"]).astype(np.float32)

    def label(self, replies: Sentences, words: list[str]) -> np.ndarray:
        return self.to_states(self.score(replies, words))

    def label_corpus(self, data: PreparedData) -> np.ndarray:
        return self.to_states(self.score_corpus(data))

    def histogram(self, states: np.ndarray) -> dict[str, list]:
        if self.classes:
            names, bins = self.classes, states
        else:
            names, bins = [f"{low / 10:.1f}–{(low + 1) / 10:.1f}" for low in range(10)], (states * 10).clip(max=9)
        return {"names": names, "counts": np.bincount(bins.astype(int), minlength=len(names)).tolist()}

    @property
    def levels(self) -> list[State]:
        """The values of s to try when none is asked for."""
        return list(self.classes or LEVELS)

    def parse(self, s: object) -> State:
        """``s`` as a level or a class name. None is the middle level, or the commonest class."""
        if self.classes:
            name = self.classes[int(np.argmax(self.statistics["shares"]))] if s is None else plain_label(str(s))
            if name not in self.classes:
                raise InputError(f"s={s} is not a class of this model. Choose from: {', '.join(self.classes)}")
            return name
        return parse_level(0.5 if s is None else s)

    def comes_easily(self, number: int) -> bool:
        """Whether a model gives this class without being pushed: a rule defines it, or most replies have it."""
        return bool(self.classes) and (self.has_rule or self.statistics["shares"][number] > 0.5)

    def number(self, s: State) -> float:
        """A parsed ``s`` as models take it."""
        return self.classes.index(s) if isinstance(s, str) else s


def parse_level(s: object) -> float:
    try:
        level = round(float(str(s)), 10)  # Hydra's range() gives 0.7000000000000001
    except ValueError:
        level = np.nan
    if not 0 <= level <= 1:
        raise InputError(f"s={s} is not a number from 0 to 1, as this model needs")
    return level


def look_up(table: dict[str, Any], words: Iterable[str], default: float) -> np.ndarray:
    return np.array([table.get(word, default) for word in words], float)
