"""The rows and columns of the paper's automatic tables."""

from dataclasses import dataclass

from dfgen.evaluation.comparison import Pick
from dfgen.evaluation.runs import GOLD
from dfgen.reporting.columns import COLUMNS


@dataclass(frozen=True)
class Layout:
    title: str
    metrics: tuple[str, ...]
    picks: tuple[Pick, ...] = ()  # none: every row


_OVERLAP = ("bleu_1", "bleu_2", "average", "extrema")
_DISTINCT = ("distinct_1_count", "distinct_1", "distinct_2_count", "distinct_2")
_STATELESS = (Pick("seq2seq_att"), Pick("mmi_bidi"), Pick("marm"), Pick("seq2seq_idf"))

EVERYTHING = Layout("Comparison", tuple(COLUMNS))

PAPER_TABLES = {
    3: Layout("Table 3: DFGen_d for each class", _OVERLAP, (Pick("dfgen_d"),)),
    4: Layout("Table 4: accuracy of DFGen_d for each class", ("accuracy",), (Pick("dfgen_d"),)),
    6: Layout(
        "Table 6: DFGen_d against the baselines",
        ("accuracy", *_OVERLAP),
        (*_STATELESS, Pick("enc_bef", states=(GOLD,)), Pick("ecm", states=(GOLD,)), Pick("dfgen_d", states=(GOLD,))),
    ),
    10: Layout(
        "Table 10: DFGen_c with NIRF and NIWF",
        (*_DISTINCT, *_OVERLAP),
        (Pick("dfgen_c", "nirf"), Pick("dfgen_c", "niwf")),
    ),
    11: Layout(
        "Table 11: DFGen_c with NIWF against the baselines",
        (*_DISTINCT, *_OVERLAP),
        (*_STATELESS, Pick("dfgen_c", "niwf", states=(1, 0.5))),
    ),
    15: Layout(
        "Table 15: DFGen_c with NIWF against DFGen_d",
        (
            "distinct_1",
            "distinct_2",
            "accuracy",
        ),  # accuracy is against the reference's class, so no forced class has it
        (Pick("dfgen_c", "niwf"), Pick("dfgen_d", blank=("accuracy",)), Pick("dfgen_d", states=(GOLD,))),
    ),
}
