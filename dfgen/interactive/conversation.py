"""What the chat answers to each line."""

import random

from dfgen.bot import Bot
from dfgen.errors import InputError
from dfgen.states.labeler import State

RANDOM, ALL = "random", "all"


class Conversation:
    """The model sees one post at a time. Only the choice of s, the strength and the last post are remembered."""

    def __init__(self, bot: Bot, s: object = None, seed: int = 0) -> None:
        self.bot = bot
        self.strength = bot.decode.strength
        self.draws = random.Random(seed)
        self.post = ""
        self.mode: str | None = None  # RANDOM or ALL, which overrule `s`
        self.s = bot.parse(None)
        if s is not None:
            self._choose(str(s))

    @property
    def prompt(self) -> str:
        return f"s={self.mode or self.s}> " if self.bot.state else "> "

    @property
    def commands(self) -> dict[str, str]:
        """Those that mean something to this model, and what they do."""
        commands = {}
        if self.bot.state:
            levels = ", ".join(map(str, self.bot.levels))
            choices = levels if self.bot.state == "discrete" else "any number from 0 to 1"
            commands = {
                f"/s {self.bot.levels[-1]}": f"set s: {choices}",
                "/s random": "draw a new s for each reply",
                "/all": f"reply under each of {levels}",
            }
        if self.bot.responder.evidence is not None:
            commands["/strength 2"] = "how hard the search pushes toward s; 0 is off"
        return commands | {"/help": "this list", "/quit": "leave, as Ctrl-D does"}

    def help(self) -> list[str]:
        return [f"{command:<16} {meaning}" for command, meaning in self.commands.items()]

    def answer(self, line: str) -> list[str]:
        """The lines to print. A change of settings answers the last post again. Raises EOFError on /quit."""
        line = line.strip()
        if not line.startswith("/") or line.startswith("//"):
            replies = self._replies(line.removeprefix("/"))
            self.post = line.removeprefix("/") or self.post
            return replies
        match line.split(maxsplit=1):
            case ["/s", value]:
                self._choose(value)
            case ["/all"]:
                self._choose(ALL, as_mode=True)
            case ["/strength", value]:
                self._set_strength(value)
            case ["/help" | "/s" | "/strength"]:
                return self.help()
            case ["/quit" | "/exit"]:
                raise EOFError
            case _:
                raise InputError(f"{line[:40]} is not a command. /help lists them, and // starts a post with a slash")
        return self._replies(self.post)

    def _choose(self, value: str, as_mode: bool = False) -> None:
        if self.bot.state and (as_mode or (value in (RANDOM, ALL) and value not in self.bot.levels)):
            self.mode = value
        else:
            self.s, self.mode = self.bot.parse(value), None

    def _set_strength(self, value: str) -> None:
        if self.bot.responder.evidence is None:
            raise InputError("Strength changes nothing for this model")
        try:
            number = float(value)
        except ValueError:
            raise InputError(f"The strength is a number, not {value}") from None
        self.strength = self.bot.decode.changed(strength=number).strength

    def _states(self) -> list[State | None]:
        if self.mode == RANDOM:
            continuous = self.bot.state == "continuous"
            return [round(self.draws.random(), 2) if continuous else self.draws.choice(self.bot.levels)]
        return self.bot.levels if self.mode == ALL else [self.s]

    def _replies(self, post: str) -> list[str]:
        if not post:
            return []
        replies = {s: self.bot.reply(post, s, strength=self.strength) for s in self._states()}
        return [f"[{s}] {reply}" if self.mode else reply for s, reply in replies.items()]
