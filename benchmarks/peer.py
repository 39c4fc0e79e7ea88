"""dfgen against Eole: the same data, batch sizes and widths, one command at a time."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from statistics import median
from typing import TypeVar

from safetensors import safe_open

from benchmarks import corpus, ours
from benchmarks.command import BenchmarkError, Measurement
from benchmarks.eole import Eole
from benchmarks.table import print_table
from benchmarks.workload import DECODE_BATCH, DECODE_WORDS, TRAIN_BATCH, TRAIN_PAIRS, WARM_UP_STEPS, WIDTH, Training
from dfgen.files import read_json, write_json

EOLE_STEPS, EXACT_STEPS, SAMPLED_STEPS = 60, 150, 400  # about half a minute each
TIMED_BATCHES = {1: 160, 10: 16}  # by beam: several seconds' work for the faster side, since start-up varies

Result = TypeVar("Result")


def run(work: Path, executable: Path, only: str | None, rounds: int) -> None:
    peers = [Eole(executable), Eole(executable, huge_pages=True)]
    record = work / "models.json"
    if only != "decode":
        write_json(record, _compare_training(work, peers, rounds))
    elif not record.exists():
        write_json(record, _train_briefly(work, peers[-1]))
    if only != "train":
        their_model, our_model = map(Path, read_json(record))
        for beam in TIMED_BATCHES:
            _compare_decoding(work, peers, their_model, our_model, beam, rounds)


def _in_turn(systems: Mapping[str, Callable[[], Result]], rounds: int) -> dict[str, list[Result]]:
    """Every system once in each round, so that a slow spell of the machine falls on all of them."""
    results = [[system() for system in systems.values()] for _ in range(rounds)]
    return {name: [row[place] for row in results] for place, name in enumerate(systems)}


def _print(title: str, unit: str, peers: list[Eole], results: dict[str, list[tuple[float, float]]]) -> None:
    """``results`` hold each round's rate and peak memory. A ratio is one of medians."""
    rates = {name: [rate for rate, _ in runs] for name, runs in results.items()}
    print_table(
        title,
        ["System", unit, "Range", *(f"Against {peer.name}" for peer in peers), "Peak memory, GB"],
        (
            [
                name,
                f"{median(own):,.0f}",
                f"{min(own):,.0f} to {max(own):,.0f}",
                *(f"{median(own) / median(rates[peer.name]):.2f}x" for peer in peers),
                f"{max(peak for _, peak in results[name]):.2f}",
            ]
            for name, own in rates.items()
        ),
    )


def _compare_training(work: Path, peers: list[Eole], rounds: int) -> list[str]:
    """Print the table, and return Eole's model folder and ours."""
    pairs = corpus.spaced_pairs(TRAIN_PAIRS)
    data = corpus.write_splits(work / "spaced", pairs)
    systems = {peer.name: partial(peer.train, pairs, EOLE_STEPS, work / "eole") for peer in peers} | {
        "dfgen, exact softmax": partial(_train, data, work, f"trainer.max_steps={EXACT_STEPS}", "loss.negatives=null"),
        "dfgen, default": partial(_train, data, work, f"trainer.max_steps={SAMPLED_STEPS}"),
    }
    results = _in_turn(systems, rounds)
    _print(
        f"Training: {corpus.VOCABULARY:,} words a side, {WIDTH} wide, batches of {TRAIN_BATCH} pairs, Adam.",
        "Reply tokens/s",
        peers,
        {name: [(run.tokens_per_s, run.peak_gb) for run in runs] for name, runs in results.items()},
    )
    return [str(results[name][-1].model_dir) for name in (peers[-1].name, "dfgen, default")]


def _train_briefly(work: Path, peer: Eole) -> list[str]:
    """Models of the right size to decode with. Replies have a fixed length, so the weights matter little."""
    pairs = corpus.spaced_pairs(TRAIN_PAIRS)
    steps = WARM_UP_STEPS + 2
    sampled = _train(corpus.write_splits(work / "spaced", pairs), work, f"trainer.max_steps={steps}")
    return [str(peer.train(pairs, steps, work / "eole").model_dir), str(sampled.model_dir)]


def _train(data: Path, work: Path, *overrides: str) -> Training:
    measurement, metrics = ours.train(data, work, *overrides)
    model_dir = Path(metrics["model_dir"])
    _check_vocabulary(model_dir)
    return Training(metrics["train_tokens_per_s"], measurement.peak_gb, model_dir)


def _check_vocabulary(model_dir: Path) -> None:
    """A vocabulary that the data left short would make dfgen's work lighter than Eole's."""
    sides = [0]
    for path in model_dir.glob("*.safetensors"):
        with safe_open(path, "numpy") as weights:
            sides += [side for name in weights.keys() for side in weights.get_slice(name).get_shape()]  # noqa: SIM118
    smallest = min((side for side in sides if side > 20 * WIDTH), default=0)  # no layer is this wide: it counts words
    if smallest < 0.99 * corpus.VOCABULARY:
        raise BenchmarkError(f"{model_dir} has a vocabulary of {smallest:,} words, not {corpus.VOCABULARY:,}")


def _compare_decoding(
    work: Path, peers: list[Eole], their_model: Path, our_model: Path, beam: int, rounds: int
) -> None:
    posts = [post for post, _ in corpus.spaced_pairs((1 + TIMED_BATCHES[beam]) * DECODE_BATCH, seed=3)]
    settings = [
        "s=0.5",
        f"decode.beam={beam}",
        f"decode.min_words={DECODE_WORDS}",
        f"decode.max_words={DECODE_WORDS}",
        f"decode.batch_size={DECODE_BATCH}",
    ]
    commands: dict[str, Callable[[Path], Measurement]] = {
        **{peer.name: partial(peer.decode, their_model, beam) for peer in peers},
        "dfgen, plain": lambda path: ours.generate(our_model, path, "decode=plain", *settings),
        "dfgen, band and guidance": lambda path: ours.generate(our_model, path, *settings),
    }
    _print(
        f"Decoding, {'greedy' if beam == 1 else f'beam {beam}'}: {len(posts):,} posts in batches of {DECODE_BATCH}, "
        f"replies of {DECODE_WORDS} words.",
        "Replies/s",
        peers,
        _in_turn({name: partial(_time_decoding, command, posts, work) for name, command in commands.items()}, rounds),
    )


def _time_decoding(decode: Callable[[Path], Measurement], posts: list[str], work: Path) -> tuple[float, float]:
    """Replies a second, and peak memory.

    Start-up and the first batch drop out of the difference between all the posts and one batch of them. The long run
    goes first, so that a cold disk cache can only lower the rate.
    """
    long, short = (_decode_checked(decode, some, work) for some in (posts, posts[:DECODE_BATCH]))
    if long.seconds <= short.seconds:
        raise BenchmarkError("One batch took as long as all the posts: the machine is too busy to time anything")
    return (len(posts) - DECODE_BATCH) / (long.seconds - short.seconds), long.peak_gb


def _decode_checked(decode: Callable[[Path], Measurement], posts: list[str], work: Path) -> Measurement:
    measurement = decode(corpus.write_lines(work / "posts.txt", posts))
    lengths = [len(reply.split()) for reply in measurement.stdout.splitlines()]
    if lengths != [DECODE_WORDS] * len(posts):
        raise BenchmarkError(
            f"Wanted {len(posts)} replies of {DECODE_WORDS} words; got {len(lengths)}, of {sorted(set(lengths))} words"
        )
    return measurement
