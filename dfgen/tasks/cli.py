"""The command line: compose the config, run its task, and turn failures into short messages."""

import importlib
import io
import os
import signal
import sys
from pathlib import Path
from typing import Any, NoReturn, cast

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dfgen.catalog import help_page
from dfgen.errors import InputError
from dfgen.progress import console, log, show_log
from dfgen.tasks.job import Job
from dfgen.tasks.overrides import quote
from dfgen.tasks.sweep import command_lines
from dfgen.training.store import is_leader

TASKS = "train inspect evaluate generate chat serve compare analyze classifier human_eval dashboard store"


def run_job(job: Job) -> None:
    task = job.config["task"]
    if task not in TASKS.split():
        raise InputError(f"task={task} is unknown. Choose from: {', '.join(TASKS.split())}")
    show_log(is_leader())
    try:
        importlib.import_module(f"dfgen.tasks.{task}").run(job)
    finally:
        for handler in log.handlers[:]:
            log.removeHandler(handler)
            handler.close()


@hydra.main(config_path="pkg://dfgen.conf", config_name="config", version_base="1.3")
def _compose_and_run(composed: DictConfig) -> None:
    config = cast(dict[str, Any], OmegaConf.to_container(composed, resolve=True))
    runtime = HydraConfig.get()
    sweeping = runtime.mode == RunMode.MULTIRUN
    folder = runtime.runtime.output_dir if sweeping or runtime.run.dir != "." else config["output_dir"]
    output_dir = Path(folder).expanduser().resolve()
    try:
        sweep = "/".join(output_dir.parts[-3:-1]) if sweeping else None
        run_job(Job(config, output_dir, sweep, dict(runtime.runtime.choices), tuple(runtime.overrides.task)))
    except (InputError, OSError) as error:
        _fail(error)  # at once: Hydra would carry on with the sweep's other jobs


def _fail(error: Exception) -> NoReturn:
    if isinstance(error, BrokenPipeError):  # the reader has all it wants, as in `dfgen ... | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    if isinstance(error, OSError) and error.filename:
        error = InputError(f"{error.filename}: {error.strerror}")
    console.print(f"Error: {error}")
    sys.exit(2)


def main() -> None:
    cast(io.TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")
    arguments = [argument.replace("_dir=~/", f"_dir={Path.home()}/", 1) for argument in sys.argv[1:]]
    if arguments in (["--help"], ["-h"]):
        print(help_page())
        return
    os.environ["HYDRA_FULL_ERROR"] = "1"  # Hydra then leaves exceptions to us
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch then asks for huge pages, which fault in far faster
    try:
        for line in command_lines(arguments):
            sys.argv[1:] = quote(line)
            _compose_and_run()
    except InputError as error:
        _fail(error)
    except (HydraException, OmegaConfBaseException) as error:
        _fail(InputError(str(error).split("\nConfig search path")[0].strip() or repr(error.__cause__)))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
