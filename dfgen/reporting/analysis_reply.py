"""One reply, word by word: where the model looked, and what s did."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from dfgen.bot import Bot
from dfgen.data.batches import pad
from dfgen.data.sentences import Sentences
from dfgen.data.vocabulary import EOS, UNK
from dfgen.decoding.steering import Steering
from dfgen.models.dfgen import DFGen
from dfgen.models.seq2seq import Seq2Seq, shifted
from dfgen.reporting.analysis_words import level_numbers, state_terms
from dfgen.states.labeler import State

END = "(end)"


@dataclass(frozen=True)
class Trace:
    """Log-probabilities are the model's own, given the words before. The search's guidance is not in them."""

    reply: str
    read: list[str]  # the T places that the encoder read
    written: list[str]  # the L words of the reply, and its end
    attention: np.ndarray  # (L, T)
    log_probs: np.ndarray  # (L,)
    without_term: np.ndarray | None  # (L,) with DFGen's state term taken out of every word's logit
    under_any_s: np.ndarray | None  # (L,) the log of the mean probability over all levels or classes


@torch.no_grad()
def trace(bot: Bot, post: str, s: State | None) -> Trace:
    responder, model = bot.responder, bot.responder.model
    ids = bot.read(post)
    steering = Steering(responder, s, bot.decode)
    posts = pad(Sentences.of([ids])).to(responder.device)
    (reply,) = steering.best(posts)
    words = torch.tensor([*reply, EOS], device=responder.device)
    conditions = torch.cat(model.conditions(posts, torch.tensor([float(steering.state)], device=responder.device)))

    logits, attention = _replay(model, posts, words, conditions)
    each_level = _replay(model, posts, words, level_numbers(responder))[0] if responder.labeler else None
    log_probs = _log_probs(logits, words)
    best = int(log_probs.sum(1).argmax())  # of MARM's mechanisms; other models have one condition
    without_term = under_any_s = None
    if isinstance(model, DFGen):
        without_term = _log_probs(logits - state_terms(model, conditions).T[:, None], words)[best].numpy()
    if each_level is not None:
        under_any_s = (_log_probs(each_level, words).logsumexp(0) - math.log(len(each_level))).numpy()
    tokens = zip(responder.tokenizer.split(post), ids, strict=False)
    read = [*(f"{token} (unknown)" if number == UNK else token for token, number in tokens), END]
    read = [f"(s={s})"] * (attention.shape[-1] - len(read)) + read  # Enc-bef's class token
    written = responder.reply_words.decode(reply)
    text = responder.reply_words.write(written)
    return Trace(
        text, read, [*written, END], attention[best].numpy(), log_probs[best].numpy(), without_term, under_any_s
    )


def _replay(model: Seq2Seq, posts: Tensor, words: Tensor, states: Tensor) -> tuple[Tensor, Tensor]:
    """Write ``words`` under each of N ``states``. Returns the logits (N, L, V) and the attention (N, L, T)."""
    state = model.encode(posts.expand(len(states), -1), states)
    logits, attention = [], []
    for before in shifted(words.expand(len(states), -1)).unbind(1):
        attention.append(model.decoder.attention(state)[:, 0])
        scores, state = model.step(before, state)
        logits.append(scores.float())
    return torch.stack(logits, 1), torch.stack(attention, 1).float().cpu()


def _log_probs(logits: Tensor, words: Tensor) -> Tensor:
    return logits.log_softmax(-1)[:, torch.arange(len(words)), words].cpu()  # (N, L)
