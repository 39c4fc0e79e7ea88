"""Measure dfgen's speed and memory. Tables go to stdout as Markdown, and the commands behind them to stderr."""

import argparse
import importlib
import shutil
import sys
import tempfile
from contextlib import nullcontext
from pathlib import Path

from benchmarks.command import BenchmarkError
from benchmarks.table import hardware
from dfgen.errors import InputError


def path(text: str) -> Path:
    return Path(text).expanduser().absolute()


def program(text: str) -> Path:
    if not (found := shutil.which(text)):
        raise argparse.ArgumentTypeError(f"{text} is not an executable; `nox -s benchmark` installs Eole")
    return path(found)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not a positive number")
    return int(text)


def parser() -> argparse.ArgumentParser:
    """Each part is a module whose ``run`` takes the part's options."""
    top = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parts = top.add_subparsers(dest="part", required=True)

    peer = parts.add_parser("peer", help="training and decoding, against Eole")
    peer.add_argument("--eole", dest="executable", type=program, required=True, help="the `eole` command")
    peer.add_argument("--only", choices=["train", "decode"], help="decode reuses the models in --work, if any")
    peer.add_argument("--rounds", type=count, default=3, help="how often each system runs; tables give the median")

    prepare = parts.add_parser("prepare", help="preparing a large Chinese corpus")
    prepare.add_argument("--pairs", dest="sizes", type=count, nargs="+", default=[400_000, 3_800_000], metavar="N")

    latency = parts.add_parser("latency", help="--help, a first reply, and a loaded model's replies")
    latency.add_argument("--model-dir", type=path, required=True)
    latency.add_argument("--posts", dest="posts_file", type=path, help="a post a line (default: English small talk)")

    gpu = parts.add_parser("gpu", help="CUDA's losses against the CPU's, an epoch of 1.1M pairs, and replying")
    gpu.add_argument("--only", choices=["check", "speed"])

    ablation = parts.add_parser("ablation", help="control and guards, from the published recipe to ours")
    ablation.add_argument("--data", type=path, required=True, help="a corpus with emotion labels")
    ablation.add_argument("--judge", type=path, required=True, help="sentences with those labels, or a classifier")

    parts.add_parser("kills", help="twenty stops at random moments, against an unbroken run")

    for part in parts.choices.values():
        part.add_argument("--work", type=path, help="keep data and models here (default: a temporary folder)")
    return top


def main() -> None:
    options = vars(parser().parse_args())
    part, kept = importlib.import_module(f"benchmarks.{options.pop('part')}"), options.pop("work")
    print(hardware(), flush=True)
    try:
        with nullcontext(kept) if kept else tempfile.TemporaryDirectory(prefix="dfgen-benchmarks-") as work:
            Path(work).mkdir(parents=True, exist_ok=True)
            part.run(Path(work), **options)
    except (BenchmarkError, InputError, OSError) as error:
        sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main()
