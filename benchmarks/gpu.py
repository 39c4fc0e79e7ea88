"""The CUDA path: its losses against the CPU's, and the time of an epoch as large as EC's."""

from pathlib import Path

import torch

from benchmarks import corpus, ours
from benchmarks.command import BenchmarkError
from benchmarks.table import print_table
from benchmarks.workload import TRAIN_PAIRS

CHECKED_STEPS = 12
TOLERANCE = 1e-3  # relative, between fp32 losses
EC_PAIRS = 1_100_000


def run(work: Path, only: str | None) -> None:
    if not torch.cuda.is_available():
        print("\nNo CUDA device, so the GPU is unmeasured.")
        return
    print(f"GPU: {torch.cuda.get_device_name()}, CUDA {torch.version.cuda}.")
    if only != "epoch":
        check_losses(work)
    if only != "check":
        time_epoch(work)


def check_losses(work: Path) -> None:
    data = corpus.write_splits(work / "spaced", corpus.spaced_pairs(TRAIN_PAIRS))
    cpu, gpu = _losses(data, work, "cpu"), _losses(data, work, "gpu")
    if not cpu or cpu.keys() != gpu.keys():
        raise BenchmarkError(f"The CPU's history has steps {list(cpu)} and the GPU's {list(gpu)}")
    gaps = {step: abs(gpu[step] / cpu[step] - 1) for step in cpu}
    print_table(
        "Training loss in fp32, from the same seed.",
        ["Step", "CPU", "GPU", "Relative difference"],
        ([str(step), f"{cpu[step]:.5f}", f"{gpu[step]:.5f}", f"{gap:.1e}"] for step, gap in gaps.items()),
    )
    if max(gaps.values()) > TOLERANCE:
        raise BenchmarkError(f"The GPU's losses differ from the CPU's by more than {TOLERANCE:.1%}")


def _losses(data: Path, work: Path, accelerator: str) -> dict[int, float]:
    _, metrics = ours.train(
        data,
        work,
        f"trainer.accelerator={accelerator}",
        f"trainer.max_steps={CHECKED_STEPS}",
        "trainer.precision=32",
        "model.dropout=0",
        "optimizer.lazy=false",
        "loss.negatives=null",  # each device would draw its own sample
        "seed=0",
    )
    return {entry["step"]: entry["train_loss"] for entry in metrics["history"]}


def time_epoch(work: Path) -> None:
    pairs = corpus.spaced_pairs(EC_PAIRS)
    tokens = sum(len(reply.split()) + 1 for _, reply in pairs)
    data = corpus.write_splits(work / "ec-sized", pairs)
    result, metrics = ours.train(data, work, "trainer.accelerator=gpu", "trainer.max_epochs=1")
    rate = metrics["train_tokens_per_s"]
    print_table(
        "One epoch at the paper's size. The whole command also prepares the data and evaluates the model.",
        ["Pairs", "Steps", "Reply tokens/s", "Epoch at that rate, s", "Whole command, s", "Peak host memory, GB"],
        [
            [
                f"{EC_PAIRS:,}",
                f"{metrics['steps']:,}",
                f"{rate:,.0f}",
                f"{tokens / rate:.1f}",
                f"{result.seconds:.1f}",
                f"{result.peak_gb:.2f}",
            ]
        ],
    )
