"""Running Lightning: in this process, in spawned ones, or in those that torchrun or SLURM started."""

import logging
import multiprocessing
import os
import signal
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pytorch_lightning as pl
import torch
from lightning_fabric.utilities.exceptions import MisconfigurationException
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from torch.multiprocessing import ProcessExitedException, ProcessRaisedException

from dfgen.errors import InputError
from dfgen.hardware import keep_freed_memory
from dfgen.progress import log
from dfgen.training.callbacks import STOP_SIGNALS, Bar, Keeper
from dfgen.training.checkpoint import resume
from dfgen.training.module import ReplyModule
from dfgen.training.plan import PLANNED


class Quiet(pl.Callback):
    """Sets up each process: no advice from Lightning, and its own share of the cores."""

    def __init__(self) -> None:
        self.threads = torch.get_num_threads()
        self.hush()

    def hush(self) -> None:
        for name in ("pytorch_lightning", "lightning_fabric", "lightning.pytorch"):
            logging.getLogger(name).setLevel(logging.ERROR)
        warnings.filterwarnings("ignore", module="pytorch_lightning|lightning_fabric")

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Runs in a spawned rank, before Lightning says anything there."""
        self.__dict__ = state
        self.hush()

    def setup(self, trainer: pl.Trainer, module: pl.LightningModule, stage: str) -> None:
        keep_freed_memory(any_size=True)
        if multiprocessing.parent_process() and trainer.num_devices > 1:
            torch.set_num_threads(max(1, self.threads // trainer.num_devices))


def fit(module: ReplyModule, settings: dict[str, Any], folder: Path) -> None:
    """Train on from ``folder``'s checkpoint, and leave the best weights there. ``settings`` is the trainer's config."""
    resume(module, folder)
    if module.progress.step:
        log.info("Resuming at step %d", module.progress.step)
    if module.progress.step == module.plan.steps:
        return
    trainer = _trainer(settings, folder)
    if trainer.world_size > module.batches.size:
        raise InputError(f"A batch of {module.batches.size} pairs cannot be shared among {trainer.world_size} ranks")
    port_was_given = "MASTER_PORT" in os.environ
    try:
        with _forwarding_signals():
            trainer.fit(module)
    except ProcessExitedException as error:
        raise SystemExit(error.exit_code if error.exit_code > 0 else 128 - error.exit_code) from None
    except ProcessRaisedException as error:
        kind, _, message = str(error).strip().splitlines()[-1].partition(": ")
        if kind.endswith(("InputError", "OSError")):
            raise InputError(message) from None
        raise
    finally:
        if not port_was_given:  # Lightning leaves its pick behind, and the next training would use it, free or not
            os.environ.pop("MASTER_PORT", None)


def _trainer(settings: dict[str, Any], folder: Path) -> pl.Trainer:
    arguments = {key: value for key, value in settings.items() if key not in PLANNED}
    launched = int(os.environ.get("WORLD_SIZE", os.environ.get("SLURM_NTASKS", "1"))) > 1
    if not launched:
        arguments["plugins"] = [LightningEnvironment()]
    if launched or arguments["devices"] != 1 or arguments["strategy"] != "auto":
        # Lightning's plain `ddp` reruns the command line, and with it a whole sweep, in each rank.
        arguments["strategy"] = DDPStrategy(start_method="popen" if launched else "spawn", broadcast_buffers=False)
    callbacks = [Quiet(), Bar(), Keeper(folder)]
    try:
        return pl.Trainer(
            **arguments,
            callbacks=callbacks,
            max_epochs=1,
            default_root_dir=folder,
            logger=False,
            enable_checkpointing=False,
            enable_model_summary=False,
            enable_progress_bar=False,
            use_distributed_sampler=False,
        )
    except (MisconfigurationException, TypeError, ValueError) as error:
        raise InputError(f"trainer: {error}") from None


@contextmanager
def _forwarding_signals() -> Iterator[None]:
    """Pass signals on to spawned ranks, which save and exit. Where this process trains, ``Keeper`` takes over."""

    def forward(number: int, _: object) -> None:
        ranks = multiprocessing.active_children()
        for rank in ranks:
            rank.terminate()
        if not ranks:
            raise SystemExit(128 + number)

    before = {number: signal.signal(number, forward) for number in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
