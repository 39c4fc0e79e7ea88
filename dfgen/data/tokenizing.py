"""Tokenizing a whole corpus, in chunks, on every core."""

import itertools
import json
import multiprocessing
import os
import signal
import threading
import zlib
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from typing import NamedTuple

import numpy as np

from dfgen.data.pairs import Pair
from dfgen.data.sentences import Sentences
from dfgen.data.tokenizer import Tokenizer

CHUNK = 20_000
SPLITS = ("train", "dev", "test")
UNKNOWN = -1  # a pair's conversation or split, where the corpus does not say


class Numbered(NamedTuple):
    """Sentences with the words that their ids stand for."""

    sentences: Sentences
    words: list[str]


class Chunk(NamedTuple):
    posts: Numbered
    replies: Numbered
    labels: list[str | None]
    conversations: np.ndarray  # a hash for each pair
    splits: np.ndarray  # an index into SPLITS for each pair
    texts: bytes  # a JSON line of [post, reply] for each pair


def numbering() -> defaultdict:
    """A dict that gives each new key the next number."""
    return defaultdict(itertools.count().__next__)


def tokenize_corpus(pairs: Iterator[Pair], tokenizer: Tokenizer) -> Iterator[Chunk]:
    """Chunks in corpus order. Only a few are in flight, so memory does not grow with the corpus."""
    chunks = iter(lambda: list(itertools.islice(pairs, CHUNK)), [])
    first = next(chunks, [])
    if len(first) < CHUNK:
        yield _tokenize(first, tokenizer)
        return
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    workers = min(cores, 16)  # one reader cannot feed more
    with ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _follow_parent) as pool:
        pending: deque[Future[Chunk]] = deque()
        for chunk in itertools.chain([first], chunks):
            pending.append(pool.submit(_tokenize, chunk, tokenizer))
            if len(pending) > workers + 1:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def _tokenize(pairs: list[Pair], tokenizer: Tokenizer) -> Chunk:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    conversations = [UNKNOWN if p.conversation is None else zlib.crc32(p.conversation.encode()) for p in pairs]
    return Chunk(
        posts=_number((pair.post for pair in pairs), tokenizer),
        replies=_number((pair.reply for pair in pairs), tokenizer),
        labels=[pair.label for pair in pairs],
        conversations=np.array(conversations, np.int64),
        splits=np.array([SPLITS.index(pair.split) if pair.split else UNKNOWN for pair in pairs], np.int8),
        texts="".join(f"[{encode(pair.post)},{encode(pair.reply)}]\n" for pair in pairs).encode(errors="replace"),
    )


def _number(texts: Iterable[str], tokenizer: Tokenizer) -> Numbered:
    numbers = numbering()
    sentences = Sentences.of([[numbers[token] for token in tokenizer.split(text)] for text in texts])
    return Numbered(sentences, [word.encode(errors="replace").decode() for word in numbers])
