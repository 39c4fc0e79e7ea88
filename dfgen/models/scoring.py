"""How likely a model finds given replies, under the full softmax."""

import numpy as np
import torch

from dfgen.data.batches import Batch, pad
from dfgen.data.sentences import Sentences
from dfgen.models.seq2seq import Seq2Seq

PAIRS_AT_ONCE = 128


@torch.no_grad()
def reply_nats(model: Seq2Seq, posts: Sentences, replies: Sentences, states: np.ndarray) -> np.ndarray:
    """Minus the log-probability of each reply, its EOS included."""
    table = model.table()
    order = np.lexsort((posts.lengths, replies.lengths))
    nats = torch.zeros(len(order), device=table.device)
    for start in range(0, len(order), PAIRS_AT_ONCE):
        rows = order[start : start + PAIRS_AT_ONCE]
        batch = Batch.of(pad(posts.take(rows)), pad(replies.take(rows)), torch.from_numpy(states[rows]))
        nats[rows] = model.reply_nats(batch.to(table.device), table).float()
    return nats.cpu().numpy()
