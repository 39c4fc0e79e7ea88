"""From the published recipe to ours, a step at a time, and the plots of docs/results.md."""

from pathlib import Path
from statistics import fmean
from typing import Any

from benchmarks import ours
from benchmarks.table import print_table
from dfgen.files import read_json, write_text
from dfgen.reporting.plots import Series, line

Metrics = dict[str, Any]

SAME_BUDGET = "size=small trainer.max_epochs=3 trainer.precision=auto"
SPECIFICITY = {
    "As published": f"experiment=paper_stc {SAME_BUDGET}",
    "+ rank labels, σ, γ and our training": "model=dfgen_c model.feed_state=false decode=paper",
    "+ s fed to the decoder": "model=dfgen_c decode=paper",
    "+ beam of 3, no `<unk>`, no loops": "model=dfgen_c decode=plain",
    "+ band": "model=dfgen_c decode.relevance=0 decode.echo=0",
    "+ relevance and echo (the default)": "model=dfgen_c",
}
EMOTION = {
    "As published": f"experiment=paper_ec {SAME_BUDGET}",
    "+ γ, s fed to the decoder, and our training": "model=dfgen_d decode=paper",
    "+ beam of 3, no `<unk>`, no loops": "model=dfgen_d decode=plain",
    "+ strength": "model=dfgen_d decode.relevance=0 decode.echo=0",
    "+ relevance and echo (the default)": "model=dfgen_d",
}
STRENGTHS = (0, 1, 2, 3, 5, 8)
POSTS = 1000


def run(work: Path, data: Path, judge: Path) -> None:
    def job(overrides: str, *more: str) -> Metrics:
        folder = ours.new_folder(work)
        places = (f"dataset.path={data}", f"store_dir={work / 'store'}", f"output_dir={folder}")
        ours.run(*overrides.split(), "dataset=file", "logger=none", f"evaluation.posts={POSTS}", *places, *more)
        return read_json(folder / "metrics.json")

    scorer = f"evaluation.scorer={job('model=seq2seq_att seed=1')['model_dir']}"
    levels = {name: job(overrides, scorer) for name, overrides in SPECIFICITY.items()}
    print_table(
        f"Specificity, on the first {POSTS:,} test posts. The guards are the worst over s from 0.2 up.",
        ["Recipe", "Spearman", "Mean error", "Fluency", "Relevance", "Blandness", "`<unk>`"],
        (
            [name, f"{m['control']['spearman']:.2f}", f"{m['control']['mean_error']:.3f}", *_guards(m["results"][1:])]
            for name, m in levels.items()
        ),
    )
    judged = (scorer, f"evaluation.judge={judge}")
    classes = {name: job(overrides, *judged) for name, overrides in EMOTION.items()}
    dial = {f"strength={strength}": job(f"model=dfgen_d strength={strength}", *judged) for strength in STRENGTHS}
    print_table(
        "Emotion, each class forced on each of those posts. The guards are the worst over the classes.",
        ["Recipe", "Accuracy", "Worst class", "Fluency", "Relevance", "Blandness", "`<unk>`"],
        (
            [name, f"{m['control']['accuracy']:.1%}", f"{min(_each(m, 'accuracy')):.1%}", *_guards(m["results"])]
            for name, m in (classes | dial).items()
        ),
    )
    _plot(work, levels, list(dial.values()))


def _each(metrics: Metrics, key: str) -> list[float]:
    return [row[key] for row in metrics["results"]]


def _guards(rows: list[Metrics]) -> list[str]:
    fluency, blandness, unk = (max(row[key] for row in rows) for key in ("fluency", "blandness", "unk"))
    return [f"{fluency:.2f}", f"{min(row['relevance'] for row in rows):.2f}", f"{blandness:.0%}", f"{unk:.0%}"]


def _plot(work: Path, levels: dict[str, Metrics], dial: list[Metrics]) -> None:
    published, *_, default = levels.values()
    curves = [
        Series(name, _each(m, "s"), _each(m, "achieved"))
        for name, m in (("dfgen", default), ("As published", published))
    ]
    write_text(work / "control.svg", line(curves, "Requested s", "Achieved s", diagonal=True))
    fluencies = [fmean(_each(m, "fluency")) for m in dial]
    accuracies = [100 * m["control"]["accuracy"] for m in dial]
    human = dial[0]["human"]["fluency"]
    curves = [
        Series("DFGen_d, by strength", fluencies, accuracies, labels=[str(strength) for strength in STRENGTHS]),
        Series("The human replies' fluency", [human, human], [min(accuracies), 100]),
    ]
    write_text(work / "strength.svg", line(curves, "Nats a token (lower is more fluent)", "Accuracy, %"))
