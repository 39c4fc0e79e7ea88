"""How long a training runs, and where it has got to."""

import math
from dataclasses import dataclass, field
from typing import Any, Self

from dfgen.errors import InputError

PLANNED = ("max_epochs", "max_steps", "val_check_interval", "gradient_clip_val")  # trainer keys that a Plan takes
AUTO_EPOCHS = 3
AUTO_MIN_STEPS = 500
AUTO_MAX_EPOCHS = 60


@dataclass(frozen=True)
class Plan:
    """Lightning sees one run of ``steps`` batches. Epochs, checks on dev and the learning rate follow from the step."""

    steps: int
    check_every: int
    lr: float
    weight_decay: float
    decay: bool
    max_norm: float | None
    keep_last: bool = False  # for a stage that does not aim at perplexity

    @classmethod
    def of(cls, trainer: dict[str, Any], optimizer: dict[str, Any], per_epoch: int) -> Self:
        limits = [trainer["max_steps"]] if (trainer["max_steps"] or -1) > 0 else []
        if (trainer["max_epochs"] or -1) > 0:
            limits.append(trainer["max_epochs"] * per_epoch)
        if 0 in (trainer["max_steps"], trainer["max_epochs"]):
            raise InputError("trainer.max_steps and trainer.max_epochs are at least 1, or null")
        automatic = min(max(AUTO_EPOCHS * per_epoch, AUTO_MIN_STEPS), AUTO_MAX_EPOCHS * per_epoch)
        steps = min(limits, default=automatic)
        interval = trainer["val_check_interval"]
        if interval is None:
            interval = max(25, min(math.ceil(steps / 6), per_epoch, 2000))
        elif isinstance(interval, float):
            interval = math.ceil(interval * per_epoch)
        return cls(
            steps,
            interval,
            optimizer["lr"],
            optimizer["weight_decay"],
            optimizer["decay"],
            trainer["gradient_clip_val"],
        )

    def rate(self, step: int) -> float:
        """A short warm-up, a plateau, then a straight line down to zero."""
        if not self.decay:
            return self.lr
        return self.lr * min(1, (step + 1) / min(50, 0.1 * self.steps), (self.steps - step) / (0.7 * self.steps))


@dataclass
class Progress:
    """What a checkpoint holds beside the weights and the optimizer."""

    step: int = 0
    best: float = math.inf
    nats: float = 0.0  # training loss and tokens since the last check
    tokens: int = 0
    timed_tokens: int = 0
    timed_seconds: float = 0.0
    history: list[dict[str, float]] = field(default_factory=list)
