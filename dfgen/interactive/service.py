"""A bot behind limits. The playground and the API both ask this."""

import threading
from dataclasses import dataclass, field

from dfgen.bot import Bot
from dfgen.errors import InputError
from dfgen.states.labeler import State


@dataclass(frozen=True)
class Service:
    """Requests take turns and never share a batch, so no client's replies depend on another's."""

    bot: Bot
    s: State | None  # for a request that names none
    max_characters: int
    max_posts: int
    _turn: threading.Lock = field(default_factory=threading.Lock)

    @property
    def model(self) -> str:
        return self.bot.responder.settings["model"]["name"]

    @property
    def strength(self) -> float | None:
        """The default strength, or None for a model that it does not affect."""
        return None if self.bot.responder.evidence is None else self.bot.decode.strength

    def parse(self, s: object) -> State | None:
        return self.s if s is None else self.bot.parse(s)

    def replies(self, posts: list[str], s: object, strength: float | None) -> list[str]:
        if not 1 <= len(posts) <= self.max_posts:
            raise InputError(f"A request takes 1 to {self.max_posts} posts, not {len(posts)}")
        for number, post in enumerate(posts, 1):
            name = f"Post {number}" if len(posts) > 1 else "The post"
            if not post.strip():
                raise InputError(f"{name} is empty")
            if len(post) > self.max_characters:
                raise InputError(f"{name} has {len(post):,} characters, and the limit is {self.max_characters:,}")
        with self._turn:
            return self.bot.reply(posts, self.parse(s), strength=strength)

    def across(self, post: str, strength: float | None) -> list[tuple[State | None, str]]:
        """The reply under each level or class."""
        return [(s, self.replies([post], s, strength)[0]) for s in self.bot.levels]
