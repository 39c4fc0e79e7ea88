"""What happens between steps: checks on dev, checkpoints, stopping, and the progress bar."""

import math
import signal
import time
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch

from dfgen.errors import InputError
from dfgen.hardware import hand_back_memory
from dfgen.progress import log, progress_bar, show_log
from dfgen.responder import WEIGHTS, write_tensors
from dfgen.training.checkpoint import save_checkpoint
from dfgen.training.module import ReplyModule

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
POLL = 10  # steps between looks at the loss, each of which waits for the device and the other ranks
HOPELESS = 100  # nats a token; guessing blindly among a million words costs 14


class Keeper(pl.Callback):
    """Keeps the best weights and the last good checkpoint in ``folder``, and stops on a signal or a diverging loss."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.signal = 0

    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        for number in STOP_SIGNALS:  # replaces Lightning's handler, which saves nothing and exits with 0
            signal.signal(number, lambda number, _: setattr(self, "signal", number))
        self.signal = self.signal or signal.SIGTERM * trainer.received_sigterm
        self.nats, self.tokens = torch.zeros((), device=module.device), 0
        self.clock, self.warm = time.perf_counter(), False

    def on_train_batch_end(self, trainer: pl.Trainer, module: Any, outputs: Any, batch: Any, batch_idx: int) -> None:
        progress, plan = module.progress, module.plan
        progress.step += 1
        self.nats += outputs["nats"]
        self.tokens += batch[1]
        due = progress.step % plan.check_every == 0 or progress.step == plan.steps
        if not (due or progress.step % POLL == 0 or (self.signal and module.ranks == 1)):
            return
        stopping = self._poll(module)
        if due:
            hand_back_memory()
            self._check_dev(module)
        if due or stopping:
            if not all(parameter.sum().isfinite() for parameter in module.parameters()):
                raise self._diverged(module)
            if trainer.is_global_zero:
                save_checkpoint(module, self.folder)
            hand_back_memory()
        if stopping:
            log.info("Stopped at step %d. The same command goes on from there", progress.step)
            trainer.strategy.barrier()
            raise SystemExit(128 + (self.signal or signal.SIGTERM))
        self.clock = time.perf_counter()

    def on_train_end(self, trainer: pl.Trainer, module: Any) -> None:
        if self.signal:
            raise SystemExit(128 + self.signal)
        if description := module.describe():
            log.info(description)

    def _poll(self, module: ReplyModule) -> bool:
        """Book the steps since the last poll. Returns whether any rank was told to stop."""
        progress = module.progress
        nats, signals = module.total(self.nats, self.signal)
        if not abs(nats) / self.tokens < HOPELESS:
            raise self._diverged(module)
        progress.nats += nats
        progress.tokens += self.tokens
        if self.warm or (
            not progress.timed_tokens and progress.step >= min(module.plan.steps, module.plan.check_every)
        ):
            progress.timed_tokens += self.tokens
            progress.timed_seconds += time.perf_counter() - self.clock
        self.nats.zero_()
        self.tokens, self.warm = 0, True
        return signals > 0

    def _check_dev(self, module: ReplyModule) -> None:
        progress, perplexity = module.progress, module.dev_perplexity()
        if not perplexity < math.exp(HOPELESS):
            raise self._diverged(module)
        loss, speed = progress.nats / progress.tokens, progress.timed_tokens / progress.timed_seconds
        progress.history.append(
            {"step": progress.step, "train_loss": loss, "dev_perplexity": perplexity, "tokens_per_s": speed}
        )
        progress.nats, progress.tokens = 0.0, 0
        if perplexity < progress.best or module.plan.keep_last:
            progress.best = perplexity
            if module.trainer.is_global_zero:
                write_tensors(self.folder / WEIGHTS, module.model.state_dict())
        log.info(
            f"Step {progress.step:,} of {module.plan.steps:,}: loss {loss:.2f}, dev perplexity {perplexity:.1f}, "
            f"{speed:,.0f} tokens/s"
        )

    def _diverged(self, module: ReplyModule) -> InputError:
        return InputError(
            f"The loss diverged by step {module.progress.step}. Try a lower optimizer.lr. "
            f"The last good checkpoint, if there was one, stays in {self.folder}"
        )


class Bar(pl.Callback):
    def on_train_start(self, trainer: pl.Trainer, module: Any) -> None:
        show_log(trainer.is_global_zero)  # a spawned rank starts without a handler
        self.bar = progress_bar()
        self.task = self.bar.add_task("Training", total=module.plan.steps, completed=module.progress.step)
        if trainer.is_global_zero:
            self.bar.start()

    def on_train_batch_end(self, *_: Any) -> None:
        self.bar.advance(self.task)

    def on_train_end(self, *_: Any) -> None:
        self.bar.stop()

    def on_exception(self, *_: Any) -> None:
        if hasattr(self, "bar"):
            self.bar.stop()
