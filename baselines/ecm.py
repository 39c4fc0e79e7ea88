"""ECM (Zhou et al. 2018): a class embedding, an internal memory that the reply uses up, and class word lists."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from dfgen.data.batches import Batch, Examples
from dfgen.data.sentences import spread
from dfgen.data.vocabulary import EOS, PAD, SPECIALS
from dfgen.errors import InputError
from dfgen.models.decoder import Decoder, DecoderState
from dfgen.models.recurrence import Cell
from dfgen.models.seq2seq import Seq2Seq, Shape
from dfgen.models.softmax import side_by_side, token_nats, weighted_nats

if TYPE_CHECKING:
    from dfgen.responder import Responder
    from dfgen.training.workshop import Workshop

SHUT = -1e4  # the logit of what cannot be


class MemoryDecoder(Decoder):
    """Reads a gated share of the internal memory at each word, and then lets the memory fade."""

    def __init__(self, embedding: int, hidden: int, width: int) -> None:
        super().__init__(embedding, hidden, extra_inputs=2 * width)
        self.read_gate = nn.Linear(embedding + 3 * hidden + width, width)
        self.write_gate = nn.Linear(hidden, width)

    def advance(self, cell: Cell, embedded: Tensor, state: DecoderState) -> DecoderState:
        inputs = [embedded, self.context(state), state["class"]]
        read = self.read_gate(torch.cat([*inputs, state["hidden"]], -1)).sigmoid() * state["internal"]
        hidden = cell(torch.cat([*inputs, read], -1), state["hidden"])
        return state | {"hidden": hidden, "internal": self.write_gate(hidden).sigmoid() * state["internal"]}


class ECM(Seq2Seq):
    """A gate chooses between a softmax over the class's word list and one over all other words."""

    state = "discrete"
    lexicon: Tensor  # (K, V) whether a word is on a class's list

    def __init__(self, shape: Shape, lexicon_path: str | None = None, lexicon_size: int = 200, **backbone: Any) -> None:
        super().__init__(shape, **backbone)
        self.lexicon_path, self.lexicon_size = lexicon_path, lexicon_size
        self.decoder = MemoryDecoder(shape.embedding, shape.hidden, shape.usage)
        self.class_vectors = nn.Parameter(0.5 * torch.randn(shape.classes, shape.usage))
        self.first_memories = nn.Parameter(0.5 * torch.randn(shape.classes, shape.usage))
        self.gate = nn.Linear(self.width, 1)
        self.register_buffer("lexicon", torch.zeros(shape.classes, shape.reply_words, dtype=torch.bool))

    def encode(self, posts: Tensor, states: Tensor) -> DecoderState:
        state, classes = super().encode(posts, states), states.long()
        vectors = {"class": self.class_vectors, "internal": self.first_memories}
        return state | {name: v[classes].to(state["hidden"].dtype) for name, v in vectors.items()} | {"s": classes}

    def gate_logits(self, features: Tensor, classes: Tensor) -> Tensor:
        """(B, L) log-odds that the next word is on the class's list. With an empty list it is not."""
        logits = self.gate(features[..., : self.width]).squeeze(-1).float()
        return logits.masked_fill(~self.lexicon.any(1)[classes, None], SHUT)

    def partitioned(self, batch: Batch, table: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Features and table that confine each word's softmax to its own side of the list; the gate's nats for
        choosing that side (B, L); and the internal memory at each reply's own EOS."""
        features, states = self.teach(batch)
        classes, present = batch.states.long(), batch.replies != PAD
        listed = self.lexicon[classes[:, None], batch.replies]  # (B, L)
        sides = (2 * classes[:, None] + listed)[..., None] == torch.arange(2 * len(self.lexicon), device=table.device)
        lexicon = self.lexicon if batch.candidates is None else self.lexicon[:, batch.candidates]
        barred = torch.stack([lexicon, ~lexicon], 1).flatten(0, 1).T * SHUT  # (C, 2K)
        gate = F.binary_cross_entropy_with_logits(self.gate_logits(features, classes), listed.float(), reduction="none")
        internal = torch.stack([state["internal"] for state in states], 1)
        left = (internal * (batch.replies == EOS)[..., None]).sum(1)
        return side_by_side([features, sides]), side_by_side([table, barred]), gate * present, left

    def loss(self, batch: Batch) -> Tensor:
        features, table, gate, left = self.partitioned(batch, self.table(batch.candidates))
        words = weighted_nats(features, table, batch.targets, (batch.replies != PAD).float(), batch.corrections)
        likelihood = words + gate.sum()
        return likelihood + gate.sum() + left.float().square().sum()

    def reply_nats(self, batch: Batch, table: Tensor) -> Tensor:
        features, table, gate, _ = self.partitioned(batch, table)
        return (token_nats(features, table, batch.targets) * (batch.replies != PAD) + gate).sum(1)

    def step(self, words: Tensor, state: DecoderState, among: Tensor | None = None) -> tuple[Tensor, DecoderState]:
        features, (state,) = self.read(words[:, None], state)
        logits, listed = self.frozen.logits(features[:, 0]).float(), self.lexicon[state["s"]]
        gate, off_list = self.gate_logits(features, state["s"]), ~listed * SHUT
        on = (logits + off_list).log_softmax(-1) + F.logsigmoid(gate)
        off = (logits + (SHUT - off_list)).log_softmax(-1) + F.logsigmoid(-gate)
        log_probs = torch.where(listed, on, off)
        return log_probs if among is None else log_probs.gather(1, among), state

    def stages(self, workshop: Workshop, folder: Path) -> None:
        if self.lexicon_path:
            self.lexicon[:] = read_lexicon(Path(self.lexicon_path), workshop.responder(self))
        else:
            self.lexicon[:] = induce_lexicon(workshop.examples("train"), self.shape, self.lexicon_size)
        workshop.fit(self, folder)


def induce_lexicon(train: Examples, shape: Shape, size: int) -> Tensor:
    """For each class, up to ``size`` words whose smoothed log-odds favour it most surely, by 1 nat or more."""
    train = train.subset(spread(np.arange(len(train)), 1_000_000))
    _, replies = train.sentences()
    members = [np.flatnonzero(train.states == number) for number in range(shape.classes)]
    inside = np.stack([replies.frequencies(shape.reply_words, rows) for rows in members])  # (K, V)
    outside, sizes = inside.sum(0) - inside, np.array([[len(rows)] for rows in members])
    cells = np.stack([inside, sizes - inside, outside, len(train) - sizes - outside]) + 0.5
    log_odds = np.log(cells[0] * cells[3] / (cells[1] * cells[2]))
    sureness = np.where(log_odds > 1, log_odds / np.sqrt((1 / cells).sum(0)), 0)
    sureness[:, : len(SPECIALS)] = 0
    return torch.from_numpy((np.argsort(np.argsort(-sureness, 1, "stable"), 1) < size) & (sureness > 2))


def read_lexicon(path: Path, responder: Responder) -> Tensor:
    """A table with the columns ``text`` and ``label``. Words that the vocabulary lacks cannot be written anyway."""
    from dfgen.data.readers.sentences import read_sentences

    assert responder.labeler
    classes, index = responder.labeler.classes, responder.reply_words.index
    lexicon = torch.zeros(len(classes), len(index), dtype=torch.bool)
    for word, name in read_sentences(path):
        if name not in classes:
            raise InputError(f"{path}: {word} has the class {name}, and the corpus has {', '.join(classes)}")
        if (number := index.get(word.strip().lower(), 0)) >= len(SPECIALS):
            lexicon[classes.index(name), number] = True
    if not lexicon.any():
        raise InputError(f"{path}: none of its words is in the training replies")
    return lexicon
