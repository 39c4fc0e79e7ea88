"""Eole's command lines, at the fastest settings found for version 0.6.4 on a CPU with bf16."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks import corpus
from benchmarks.command import BenchmarkError, Measurement, measure
from benchmarks.workload import DECODE_BATCH, DECODE_WORDS, TRAIN_BATCH, WARM_UP_STEPS, WIDTH, Training
from dfgen.files import write_json

MODEL = {
    "architecture": "custom",  # "rnn" would make the encoder one-directional
    "hidden_size": WIDTH,  # the encoder's two directions share this width, and the output layer has no more
    "embeddings": {"word_vec_size": WIDTH, "position_encoding_type": None},
    "encoder": {"encoder_type": "brnn", "rnn_type": "GRU", "layers": 1},
    "decoder": {"decoder_type": "rnn", "rnn_type": "GRU", "layers": 1, "global_attention": "general"},
    "input_feed": 0,  # runs the decoder's GRU over a whole reply in one call
}
TRAINING = {
    "batch_size": TRAIN_BATCH,
    "optim": "adam",
    "learning_rate": 0.001,
    "compute_dtype": "bf16",
    "use_amp": False,
    "num_workers": 0,  # the one bucket is read and sorted before the timed steps
    "dropout": [0.0],
    "log_attention_entropy": False,
}
STEP_REPORT = re.compile(r"bsz: *\d+/ *(\d+)/ *\d+; *\d+/ *(\d+) tok/s")


@dataclass(frozen=True)
class Eole:
    executable: Path
    huge_pages: bool = False  # a switch of torch's, not of Eole's, that spares large temporaries their page faults

    @property
    def name(self) -> str:
        return "Eole, huge pages" if self.huge_pages else "Eole"

    def train(self, pairs: list[corpus.Pair], steps: int, folder: Path) -> Training:
        words = corpus.write_lines(folder / "words.txt", corpus.spaced_words())
        posts = corpus.write_lines(folder / "posts.txt", (post for post, _ in pairs))
        replies = corpus.write_lines(folder / "replies.txt", (reply for _, reply in pairs))
        model_dir = folder / "model"
        config = {
            "data": {"corpus": {"path_src": str(posts), "path_tgt": str(replies)}},
            "src_vocab": str(words),
            "tgt_vocab": str(words),
            "src_vocab_size": corpus.VOCABULARY,
            "tgt_vocab_size": corpus.VOCABULARY,
            "seed": 1,
            "report_every": 1,
            "model": MODEL,
            "training": {**TRAINING, "bucket_size": len(pairs), "train_steps": steps, "model_path": str(model_dir)},
        }
        run = self._run("train", config, folder)
        return Training(tokens_per_s(run.stderr), run.peak_gb, model_dir)

    def decode(self, model_dir: Path, beam: int, posts: Path) -> Measurement:
        """The measurement's ``stdout`` holds the replies, as dfgen's does."""
        replies = model_dir.with_name("predicted.txt")
        config = {
            "model_path": str(model_dir),
            "src": str(posts),
            "output": str(replies),
            "compute_dtype": "bf16",  # int8 fails Eole's own check of its config
            "batch_size": DECODE_BATCH,
            "beam_size": beam,
            "top_k": 1 if beam == 1 else 0,  # picks the greedy search over a beam of one
            "min_length": DECODE_WORDS,
            "max_length": DECODE_WORDS,
            "max_length_ratio": 0,
        }
        run = self._run("predict", config, model_dir.parent)
        return replace(run, stdout=replies.read_text(encoding="utf-8"))

    def _run(self, command: str, config: Mapping[str, object], folder: Path) -> Measurement:
        path = folder / f"{command}.yaml"
        write_json(path, config)  # JSON is YAML
        environment = {"THP_MEM_ALLOC_ENABLE": str(int(self.huge_pages))}
        return measure([self.executable, command, "--config", path], environment=environment)


def tokens_per_s(log: str) -> float:
    """Eole logs each step's reply tokens (with EOS, without padding) and their rate by the wall clock."""
    steps = [(int(tokens), int(rate)) for tokens, rate in STEP_REPORT.findall(log)][WARM_UP_STEPS:]
    if not steps:
        raise BenchmarkError(f"Eole's log reports no step after the first {WARM_UP_STEPS}:\n{log[-3000:]}")
    return sum(tokens for tokens, _ in steps) / sum(tokens / rate for tokens, rate in steps)
