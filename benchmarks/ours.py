"""dfgen's command lines, run from this checkout."""

import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.command import Measurement, measure
from dfgen.files import read_json

RUN_PY = Path(__file__).parent.parent / "run.py"


def run(*arguments: str, stdin: Path | None = None) -> Measurement:
    return measure([sys.executable, RUN_PY, *arguments], stdin)


def new_folder(work: Path) -> Path:
    return Path(tempfile.mkdtemp(prefix="dfgen-", dir=work))


def train(data: Path, work: Path, *overrides: str) -> tuple[Measurement, dict[str, Any]]:
    """Train DFGen_c at the paper's size in a new folder, so that nothing is reused. Gives metrics.json too."""
    folder = new_folder(work)
    measurement = run(
        "model=dfgen_c",
        "labeler=niwf",
        "size=paper",
        "dataset=file",
        f"dataset.path={data}",
        "logger=none",
        "s=0.5",
        f"output_dir={folder / 'out'}",
        f"store_dir={folder / 'store'}",
        *overrides,
    )
    return measurement, read_json(folder / "out" / "metrics.json")


def generate(model_dir: Path, posts: Path, *overrides: str) -> Measurement:
    return run("task=generate", f"model_dir={model_dir}", *overrides, stdin=posts)
