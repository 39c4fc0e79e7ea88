"""A small task that a model can really learn, and ways to run jobs on it.

A post names an animal. The reply names the same animal in the mood of its label, and sometimes adds a rare place.
"""

import random
import subprocess
import sys
from pathlib import Path

import torch
from hydra import compose, initialize_config_module
from omegaconf import OmegaConf

from dfgen import catalog
from dfgen.data.batches import Batch, pad
from dfgen.data.prepared import PreparedData
from dfgen.data.preparing import prepare
from dfgen.data.sentences import Sentences
from dfgen.models.seq2seq import Shape
from dfgen.tasks.cli import run_job
from dfgen.tasks.job import Job
from dfgen.tasks.overrides import quote

RUN = Path(__file__).parent.parent / "run.py"
MODELS = catalog.options("model")
ANIMALS = ["cat", "dog", "fox", "owl", "hen", "pig"]
MOODS = {"happy": "love the {} !", "sad": "miss the {} .", "curious": "why the {} ?"}
FILLERS = ["look", "a", "there", "is", "my", "your", "old", "new", "big", "small"]
TINY = [
    "dataset=file",
    "logger=none",
    "size.embedding=24",
    "size.hidden=24",
    "size.usage=8",
    "size.batch_size=32",
    "loss.negatives=8",
    "optimizer.lr=0.02",
    "trainer.max_steps=300",
    "trainer.accelerator=cpu",
    "trainer.precision=32",
    "evaluation.scorer=false",
    "classifier.epochs=1",
]


def write_corpus(folder, sizes=(900, 40, 40)):
    draw = random.Random(0)
    folder.mkdir(exist_ok=True)
    for split, size in zip(("train", "dev", "test"), sizes, strict=True):
        lines = ["post\treply\temotion\tscore"]
        for _ in range(size):
            animal, mood = draw.choice(ANIMALS), draw.choice(list(MOODS))
            post = [*draw.sample(FILLERS, draw.randint(1, 4)), animal]
            draw.shuffle(post)
            place = f" in town{int(40 * draw.random() ** 2)}" if draw.random() < 0.6 else ""
            score = list(MOODS).index(mood) + draw.random() / 2
            lines.append(f"{' '.join(post)}\t{MOODS[mood].format(animal + place)}\t{mood}\t{score:.3f}")
        (folder / f"{split}.tsv").write_text("\n".join(lines) + "\n")
    return folder


class Listed(list):
    """Pairs as a corpus."""

    def files(self):
        return [Path("listed")]

    def pairs(self, dropped):
        return iter(self)


def prepared(folder, pairs, max_words=50):
    prepare(Listed(pairs), folder, "rjieba", max_words, 0)
    return PreparedData(folder)


def random_model(name, words=20, **options):
    """Untrained, with weights large enough that every part matters."""
    torch.manual_seed(0)
    model = catalog.build(
        "model", {"name": name} | catalog.preset("model", name) | options, Shape(20, words, 3, 6, 5, 4)
    )
    for parameter in model.parameters():
        parameter.data.normal_(std=0.7)
    if name == "ecm":
        model.lexicon[0, 3:8] = model.lexicon[1, 6:12] = True  # the third class's list is empty
    model.freeze()
    return model


def random_batch(model, pairs=6):
    draw = random.Random(1)
    sides = ([draw.choices(range(3, 20), k=draw.randint(1, 5)) for _ in range(pairs)] for _ in range(2))
    states = {"continuous": torch.linspace(0, 1, pairs), "discrete": torch.arange(pairs) % 3.0}
    return Batch.of(*(pad(Sentences.of(side)) for side in sides), states.get(model.state, torch.zeros(pairs)))


def job_of(*overrides):
    overrides = quote([str(override) for override in overrides])
    with initialize_config_module("dfgen.conf", version_base="1.3"):
        composed = compose("config", overrides, return_hydra_config=True)
    choices = dict(composed.hydra.runtime.choices)
    config = OmegaConf.to_container(OmegaConf.masked_copy(composed, list(composed.keys() - {"hydra"})), resolve=True)
    return Job(config, Path(config["output_dir"]), None, choices, tuple(overrides))


def run_task(*overrides):
    run_job(job_of(*overrides))


def command(*arguments, cwd, stdin=b"", **options):
    """The real command line, in a new process."""
    line = [sys.executable, RUN, *map(str, arguments)]
    done = subprocess.run(line, cwd=cwd, input=stdin, capture_output=True, timeout=300, check=False, **options)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    return done
