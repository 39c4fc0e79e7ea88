"""The one training loop, for the Bi-LSTM and for a pretrained encoder."""

import random
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import torch
from torch.nn.functional import cross_entropy

from dfgen.classifier.network import Network, batch_by_length
from dfgen.classifier.settings import Settings
from dfgen.classifier.text import tokenise
from dfgen.errors import InputError
from dfgen.progress import log, track

Sentences = list[tuple[str, str]]  # text, class name

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 2000
MOST_CHECKS = 10  # a tiny set has many epochs, and is scored after every few


def hold_out(sentences: Sentences, seed: int) -> tuple[Sentences, Sentences]:
    """A training part that has every class, and a dev part with the same mix of classes."""
    by_class = defaultdict(list)
    for sentence in random.Random(seed).sample(sentences, len(sentences)):
        by_class[sentence[1]].append(sentence)
    share = min(HELD_OUT_SHARE, MOST_HELD_OUT / len(sentences))
    train, dev = [], []
    for members in by_class.values():
        held = min(max(1, round(share * len(members))), len(members) - 1)
        dev += members[:held]
        train += members[held:]
    return train, unseen(dev, train) or dev


def unseen(sentences: Sentences, train: Sentences) -> Sentences:
    """Those whose text is not in ``train``. Copies would flatter the accuracy."""
    seen = {tuple(tokenise(text)) for text, _ in train}
    return [(text, name) for text, name in sentences if tuple(tokenise(text)) not in seen]


@torch.enable_grad()
def fit(network: Network, classes: list[str], train: Sentences, dev: Sentences, settings: Settings) -> None:
    """Train, and leave the network as it was after the epoch that did best on ``dev``."""
    rows, targets = _encode(network, classes, train)
    dev_rows, dev_targets = _encode(network, classes, dev)
    epoch = len(list(batch_by_length(rows, range(len(rows)), settings.batch_tokens)))
    steps = min(max(settings.epochs * epoch, settings.min_steps), settings.max_steps)
    check_every = epoch * max(1, steps // epoch // MOST_CHECKS)

    rate = settings.learning_rate or network.learning_rate
    optimizer = torch.optim.AdamW(network.parameters(), rate, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: min(20 * (step + 1) / steps, 1 - step / steps))
    best_score, best_weights = (-1.0, 0.0), {}
    batches = islice(_shuffled_batches(rows, settings), steps)
    for step, batch in enumerate(track(batches, "Training the classifier", steps), 1):
        logits = network.train().read([rows[i] for i in batch])
        loss = cross_entropy(logits, targets[batch].to(logits.device), reduction="sum", label_smoothing=0.1)
        # Divided by the mean batch size, so that a sentence weighs the same in a batch of few or of many.
        (loss / (len(rows) / epoch)).backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
        if step % check_every == 0 or step == steps:
            logits = network.logits(dev_rows)
            if not logits.isfinite().all():
                raise InputError(f"The classifier diverged. Set classifier.learning_rate below {rate}")
            score = (logits.argmax(-1) == dev_targets).float().mean().item(), -cross_entropy(logits, dev_targets).item()
            log.info("Classifier step %d of %d: %.1f%% right on held-out sentences", step, steps, 100 * score[0])
            if score > best_score:
                best_score = score
                best_weights = {name: value.to("cpu", copy=True) for name, value in network.state_dict().items()}
    network.load_state_dict(best_weights)


def _encode(network: Network, classes: list[str], sentences: Sentences) -> tuple[list[list[int]], torch.Tensor]:
    numbers = {name: number for number, name in enumerate(classes)}
    return network.encode([text for text, _ in sentences]), torch.tensor([numbers[name] for _, name in sentences])


def _shuffled_batches(rows: list[list[int]], settings: Settings) -> Iterator[list[int]]:
    rng = random.Random(settings.seed)
    while True:
        batches = list(batch_by_length(rows, rng.sample(range(len(rows)), len(rows)), settings.batch_tokens))
        yield from rng.sample(batches, len(batches))
