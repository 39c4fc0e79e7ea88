"""A reply on stdout for each line of stdin."""

import gc
import sys
from collections.abc import Iterator

from dfgen.data.pairs import MAX_CHARACTERS
from dfgen.errors import InputError
from dfgen.tasks.job import Job
from dfgen.tasks.replying import load_bot


def run(job: Job) -> None:
    bot = load_bot(job)
    s = bot.parse(job.config["s"])
    gc.freeze()  # a full collection would go through all of torch's objects, with every lane waiting
    number = 0
    for lines in _arrivals():
        posts = []
        try:
            for line in lines:
                number += 1
                posts.append(_post(line, number))
        finally:  # the lines before a bad one still get their replies
            print("".join(reply + "\n" for reply in bot.reply(posts, s)), end="", flush=True)


def _arrivals() -> Iterator[list[bytes]]:
    """Whatever whole lines have come. A file is read in large batches, and a pipe gets each answer at once."""
    rest = b""
    while block := sys.stdin.buffer.read1(1 << 18):  # type: ignore[union-attr]
        *lines, rest = (rest + block).split(b"\n")
        yield _split_at_lone_cr(lines)
        if len(rest) > 4 * MAX_CHARACTERS:
            break
    if rest:
        yield _split_at_lone_cr([rest])


def _split_at_lone_cr(lines: list[bytes]) -> list[bytes]:
    return [part for line in lines for part in line.splitlines() or [b""]]


def _post(line: bytes, number: int) -> str:
    try:
        post = line.decode() if len(line) <= 4 * MAX_CHARACTERS else None
    except UnicodeDecodeError:
        raise InputError(f"stdin, line {number}: not UTF-8 text") from None
    if post is None or len(post) > MAX_CHARACTERS:
        raise InputError(f"stdin, line {number}: over the limit of {MAX_CHARACTERS:,} characters")
    return post
