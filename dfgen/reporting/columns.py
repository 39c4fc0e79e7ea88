"""How each metric is headed, rounded and explained, wherever it is shown."""

from dataclasses import dataclass

from dfgen.reporting.tables import MISSING


@dataclass(frozen=True)
class Column:
    key: str  # in a row of metrics.json
    heading: str
    digits: int
    meaning: str

    @property
    def scale(self) -> int:
        return 100 if self.heading.endswith("%") else 1

    def show(self, value: float | None) -> str:
        return MISSING if value is None else f"{value * self.scale:z.{self.digits}f}"


COLUMNS = {
    column.key: column
    for column in [
        Column("achieved", "Achieved s", 2, "the replies' mean s, as the labeler measures it"),
        Column("mean_error", "Mean error", 3, "mean distance between the requested and the achieved s"),
        Column("accuracy", "Accuracy %", 1, "replies judged to be of the requested class, or else of the reference's"),
        Column("length", "Length", 1, "mean number of words in a reply"),
        Column("distinct_1_count", "Distinct-1 count", 0, "different words in all the replies"),
        Column("distinct_1", "Distinct-1 %", 1, "different words, as a share of all words"),
        Column("distinct_2_count", "Distinct-2 count", 0, "different word pairs in all the replies"),
        Column("distinct_2", "Distinct-2 %", 1, "different word pairs, as a share of all pairs"),
        Column("bleu_1", "BLEU-1 %", 2, "words shared with the references, over the whole test set"),
        Column("bleu_2", "BLEU-2 %", 2, "words and word pairs shared with the references"),
        Column("average", "Average", 3, "cosine between the mean word vectors of reply and reference"),
        Column("extrema", "Extrema", 3, "cosine between the extreme word vector values of reply and reference"),
        Column("fluency", "Fluency nats", 2, "surprise for each word under a plain Seq2Seq; lower is more fluent"),
        Column("relevance", "Relevance", 2, "replies likelier after their own post than after another; 0.5 is chance"),
        Column("blandness", "Blandness %", 1, "share of the commonest reply"),
        Column("unk", "<unk> %", 1, "replies that hold an unknown word"),
    ]
}


def show_s(s: float | str | None) -> str:
    if s is None:
        return MISSING
    return s if isinstance(s, str) else f"{s:g}"
