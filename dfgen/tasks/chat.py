"""A conversation in the terminal."""

import sys
from collections.abc import Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter

from dfgen.errors import InputError
from dfgen.interactive.conversation import Conversation
from dfgen.progress import console
from dfgen.reporting.escaping import printable
from dfgen.tasks.job import Job
from dfgen.tasks.replying import load_bot


def run(job: Job) -> None:
    conversation = Conversation(load_bot(job), job.config["s"], job.config["seed"])
    try:
        for line in _typed(conversation) if sys.stdin.isatty() else _piped():
            try:
                for answer in conversation.answer(line):
                    print(printable(answer), flush=True)
            except InputError as error:
                console.print(printable(str(error)))
    except EOFError:
        return


def _typed(conversation: Conversation) -> Iterator[str]:
    """Lines with editing, completion and a history that is never written to disk."""
    console.print("\n".join(map(printable, ["Type a post, or a command:", *conversation.help()])), style="dim")
    levels = [f"/s {s}" for s in conversation.bot.levels if s is not None]
    completer = WordCompleter(sorted({*levels, *conversation.commands}), sentence=True)
    session: PromptSession[str] = PromptSession(
        completer=completer, complete_while_typing=False, reserve_space_for_menu=0
    )
    while True:
        try:
            yield session.prompt(printable(conversation.prompt))
        except KeyboardInterrupt:  # drops the line, as in a shell; on an empty line it leaves
            if not session.default_buffer.text:
                return


def _piped() -> Iterator[str]:
    for number, line in enumerate(sys.stdin.buffer, 1):
        try:
            yield line.decode("utf-8-sig")
        except UnicodeDecodeError:
            raise InputError(f"stdin, line {number}: not UTF-8 text") from None
