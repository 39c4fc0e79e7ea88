"""From a corpus to a folder of prepared data: tokens, splits and counts."""

from collections import Counter
from pathlib import Path

import numpy as np

from dfgen.data.pairs import Corpus
from dfgen.data.sentences import Sentences
from dfgen.data.splitting import DROPPED, TRAIN, complete_splits
from dfgen.data.tokenizer import Tokenizer
from dfgen.data.tokenizing import SPLITS, Numbered, numbering, tokenize_corpus
from dfgen.data.vocabulary import SPECIALS, Vocabulary
from dfgen.errors import InputError
from dfgen.files import write_json
from dfgen.progress import progress_bar


class Side:
    """The posts, or the replies, gathered chunk by chunk under one numbering of their spellings."""

    def __init__(self) -> None:
        self.spellings = numbering()
        self.chunks: list[Sentences] = []

    def add(self, chunk: Numbered) -> None:
        self.chunks.append(chunk.sentences.translate(np.array([self.spellings[w] for w in chunk.words], np.int32)))

    def fold_case(self) -> None:
        """Join the chunks into ``sentences`` of lower-case ``words``, and count how each is spelt inside a sentence."""
        words = numbering()
        lowered = np.array([words[spelling.lower()] for spelling in self.spellings], np.int32)
        continues = np.array([spelling[-1].isalnum() or spelling == "," for spelling in self.spellings])
        self.uses = np.zeros(len(lowered), np.int64)
        for chunk in self.chunks:
            inside = (chunk.positions > 0) & np.roll(continues[chunk.ids], 1)
            self.uses += np.bincount(chunk.ids[inside], minlength=len(lowered))
            chunk.ids[:] = lowered[chunk.ids]
        self.hashes = np.concatenate([chunk.hashes() for chunk in self.chunks])
        self.words = list(words)
        self.sentences = Sentences.from_lengths(
            np.concatenate([chunk.ids for chunk in self.chunks]), np.concatenate([c.lengths for c in self.chunks])
        )
        self.chunks.clear()

    def save(self, folder: Path, name: str, train: np.ndarray) -> None:
        """Number the words by falling count in the rows ``train``. Those that train lacks come last."""
        counts = self.sentences.frequencies(len(self.words), train)
        order = np.argsort(-counts, kind="stable")
        self.sentences.translate((np.argsort(order) + len(SPECIALS)).astype(np.int32)).save(folder, name)
        spellings = list(self.spellings)
        usual = {spellings[i].lower(): spellings[i] for i in np.argsort(self.uses, kind="stable") if self.uses[i]}
        lexicon = Vocabulary(
            words=SPECIALS + [self.words[number] for number in order],
            counts=[0] * len(SPECIALS) + counts[order].tolist(),
            spellings={word: spelling for word, spelling in usual.items() if word != spelling},
        )
        write_json(folder / f"{name}_words.json", lexicon.to_json(), indent=None)


def prepare(corpus: Corpus, folder: Path, tokenizer: str, max_words: int, seed: int) -> None:
    """Write what ``PreparedData`` reads."""
    dropped: Counter[str] = Counter()
    posts, replies, label_names = Side(), Side(), numbering()
    columns = []
    with (folder / "texts.jsonl").open("wb") as texts, progress_bar() as bar:
        reading = bar.add_task("Reading pairs", total=None)
        for chunk in tokenize_corpus(corpus.pairs(dropped), Tokenizer(tokenizer)):
            posts.add(chunk.posts)
            replies.add(chunk.replies)
            texts.write(chunk.texts)
            numbers = np.array([label_names[label] for label in chunk.labels], np.int32)
            columns.append((numbers, chunk.conversations, chunk.splits))
            bar.advance(reading, len(numbers))
    labels, conversations, splits = (np.concatenate(column) for column in zip(*columns, strict=True))
    read = len(labels) + sum(count for reason, count in dropped.items() if not reason.startswith("lines "))
    try:
        if not (posts.spellings and replies.spellings):
            raise InputError("no pairs of a post and a reply")
        posts.fold_case()
        replies.fold_case()
        splits = complete_splits(splits, conversations, posts.hashes, replies.hashes, seed, dropped)
        lengths = replies.sentences.lengths
        for reason, unfit in (
            ("empty reply", (splits != DROPPED) & (lengths == 0)),
            (f"training reply over {max_words} words", (splits == TRAIN) & (lengths > max_words)),
        ):
            dropped[reason] += int(unfit.sum())
            splits[unfit] = DROPPED
        if not np.any(splits == TRAIN):
            raise InputError(f"no training pair with a reply of 1 to {max_words} words (data.max_words)")
    except InputError as error:
        raise InputError(f"{', '.join(map(str, corpus.files()))}: {error}") from None

    for name, side in (("posts", posts), ("replies", replies)):
        side.save(folder, name, np.flatnonzero(splits == TRAIN))
    np.save(folder / "splits.npy", splits)
    np.save(folder / "labels.npy", labels)
    write_json(folder / "label_names.json", list(label_names), indent=None)
    long_posts = int(np.sum((posts.sentences.lengths > max_words) & (splits != DROPPED)))
    summary = {
        "pairs": read,
        "dropped": dict(+dropped),
        "cut": {f"post over {max_words} words": long_posts} if long_posts else {},
        "splits": {name: int(np.sum(splits == split)) for split, name in enumerate(SPLITS)},
    }
    write_json(folder / "summary.json", summary)
