"""The work that Eole and dfgen are both given, and what a training run gives back."""

from dataclasses import dataclass
from pathlib import Path

WIDTH = 300
TRAIN_PAIRS = 150_000  # enough for the rarest word to come three times on each side
TRAIN_BATCH = 128
WARM_UP_STEPS = 10  # not timed
DECODE_BATCH = 64
DECODE_WORDS = 10


@dataclass(frozen=True)
class Training:
    tokens_per_s: float  # reply tokens with EOS, after the warm-up
    peak_gb: float
    model_dir: Path
