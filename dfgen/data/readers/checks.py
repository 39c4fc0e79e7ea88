"""What every reader does to a pair before it yields it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from dfgen.data.pairs import MAX_CHARACTERS, Pair, SplitName
from dfgen.data.readers.labels import Labels
from dfgen.data.readers.lines import error_at

# A pair as a layout has it: the line number, post, reply, label ("" for none), conversation and split.
Found = tuple[int, str, str, str, str | None, SplitName | None]


def checked(path: Path, found: Iterable[Found], dropped: Counter[str], labels: Labels | None = None) -> Iterator[Pair]:
    """Strip the texts, count and drop the pairs that have none, and refuse any that are too long."""
    for number, post, reply, label, conversation, split in found:
        post, reply = post.strip(), reply.strip()
        if len(post) > MAX_CHARACTERS or len(reply) > MAX_CHARACTERS:
            check_length(path, number, max(post, reply, key=len))
        if not post or not reply:
            dropped["empty post or reply"] += 1
        elif not (is_unicode(post) and is_unicode(reply)):
            dropped["half of an emoji"] += 1
        else:
            name = labels.clean(label, path, number) if labels and label else label or None
            yield Pair(post, reply, name, conversation, split)


def check_length(path: Path, number: int, text: str) -> None:
    if len(text) > MAX_CHARACTERS:
        raise error_at(path, number, f"a text of {len(text):,} characters; the limit is {MAX_CHARACTERS:,}")


def is_unicode(text: str) -> bool:
    """JSON can hold half of a surrogate pair, where a program cut an emoji in two. No UTF-8 file can."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
