"""What an unfinished model keeps, so that its training can go on exactly where it stopped."""

import json
from dataclasses import asdict
from pathlib import Path
from pickle import UnpicklingError

import torch

from dfgen.errors import InputError
from dfgen.files import replacing, write_text
from dfgen.responder import HISTORY
from dfgen.training.module import ReplyModule
from dfgen.training.plan import Progress
from dfgen.training.store import SCRATCH


def _path(folder: Path) -> Path:
    return folder / SCRATCH / "checkpoint.pt"


def save_checkpoint(module: ReplyModule, folder: Path) -> None:
    write_text(folder / HISTORY, "".join(json.dumps(row) + "\n" for row in module.progress.history))
    contents = {
        "weights": module.model.state_dict(),
        "optimizer": module.trainer.optimizers[0].state_dict(),
        "progress": asdict(module.progress),
    }
    with replacing(_path(folder)) as draft, draft.open("wb") as file:
        try:
            torch.save(contents, file)
        except RuntimeError as error:  # torch hides a full disk behind its own error
            raise error.__context__ or error from None


def resume(module: ReplyModule, folder: Path) -> None:
    if not (path := _path(folder)).exists():
        return
    try:
        contents = torch.load(path, map_location="cpu", weights_only=True)
    except (EOFError, OSError, RuntimeError, UnpicklingError):
        raise InputError(f"{path}: damaged. Delete it to train this model from the start") from None
    module.model.load_state_dict(contents["weights"])
    module.optimizer_state = contents["optimizer"]
    module.progress = Progress(**contents["progress"])
