"""Posts and replies in two line-aligned files, as the Short Text Conversation corpus comes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest
from pathlib import Path

from dfgen.data.pairs import Pair, SplitName
from dfgen.data.readers.checks import Found, checked
from dfgen.data.readers.folders import split_of, visible_files
from dfgen.data.readers.lines import error_at, existing, read_lines, suffix
from dfgen.data.readers.segments import with_characters_joined
from dfgen.errors import InputError

_POSTS = re.compile(r"(?<![a-z])(?:posts?|src|source|questions?|query)(?![a-z])")
_REPLIES = re.compile(r"(?<![a-z])(?:responses?|reply|replies|cmnt|comments?|tgt|target|answers?)(?![a-z])")
_NOT_LINES = {".csv", ".json", ".jsonl", ".xlsx", ".parquet"}
_WANTED = "a folder with two line-aligned files, such as stc_weibo_train_post and stc_weibo_train_response"


class Stc:
    def __init__(self, path: str | Path | None = None, encoding: str = "utf-8") -> None:
        path = existing(path, _WANTED)
        self.encoding = encoding
        self.aligned = aligned_files(path)
        if not self.aligned:
            raise InputError(f"{path}: not {_WANTED}")

    def files(self) -> list[Path]:
        return [path for both in self.aligned for path in both]

    def pairs(self, dropped: Counter[str]) -> Iterator[Pair]:
        for posts, replies in self.aligned:
            split = (split_of(posts) or "train") if len(self.aligned) > 1 else None
            yield from with_characters_joined(checked(posts.parent, self._found(posts, replies, split), dropped))

    def _found(self, posts: Path, replies: Path, split: SplitName | None) -> Iterator[Found]:
        numbered = self._has_ids(posts) and self._has_ids(replies)
        lines = enumerate(zip_longest(read_lines(posts, self.encoding), read_lines(replies, self.encoding)), 1)
        for number, (post, reply) in lines:
            if post is None or reply is None:
                if (post or reply).strip():
                    counts = [sum(1 for _ in read_lines(path, self.encoding)) for path in (posts, replies)]
                    raise InputError(f"{posts} has {counts[0]:,} lines, but {replies.name} has {counts[1]:,}")
            elif post.isspace() and reply.isspace():
                continue
            elif numbered:
                (name, post), (_, reply) = _without_id(posts, number, post), _without_id(replies, number, reply)
                yield number, post, reply, "", name, split
            else:
                yield number, post, reply, "", None, split

    def _has_ids(self, path: Path) -> bool:
        """In NTCIR's release, each line is an id, a TAB and the text."""
        lines = [line for line in islice(read_lines(path, self.encoding), 100) if line.strip()]
        return sum(bool(re.match(r"[!-~]*\d[!-~]*\t", line)) for line in lines) > len(lines) / 2


def aligned_files(path: Path) -> list[tuple[Path, Path]]:
    """Files of posts, each with the file of replies whose name differs in that one word. ``path`` may be either."""
    if not path.is_dir():
        named = _POSTS.search(path.name.lower()) or _REPLIES.search(path.name.lower())
        return [both for both in aligned_files(path.parent) if path in both] if named else []
    files = {file.name.lower(): file for file in visible_files(path) if suffix(file) not in _NOT_LINES}
    posts = {_POSTS.sub("*", name): file for name, file in files.items() if _POSTS.search(name)}
    replies = {_REPLIES.sub("*", name): file for name, file in files.items() if _REPLIES.search(name)}
    return [(file, replies[name]) for name, file in posts.items() if name in replies]


def _without_id(path: Path, number: int, line: str) -> tuple[str, str]:
    name, tab, text = line.partition("\t")
    if not tab:
        raise error_at(path, number, "no TAB between id and text, unlike the other lines")
    return name, text
