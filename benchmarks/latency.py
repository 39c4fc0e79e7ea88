"""How long a person waits: for help, for a command's first reply, and for each reply of a loaded model."""

from functools import partial
from itertools import cycle, islice, product
from pathlib import Path
from random import Random
from timeit import timeit

import numpy as np

import dfgen
from benchmarks import corpus, ours
from benchmarks.table import print_table

STARTS = 5
WARM_UP_REPLIES, REPLIES = 5, 200
OPENINGS = ["", "Hi! ", "Sorry, I was away for a while. ", "That is a really good question, and I am not sure. "]
REMARKS = [
    "How are you?",
    "What are you studying?",
    "It rained all day today.",
    "Do you have any plans for the weekend?",
    "I just failed my chemistry exam",
    "My sister is getting married in June, so the whole family is flying home.",
    "What kind of music do you listen to when you work?",
    "lol",
    "I have never been to Japan, but I would love to go some day and try all the food.",
    "Which film did you see last, and was it any good?",
]


def run(work: Path, model_dir: Path, posts_file: Path | None) -> None:
    if posts_file:
        posts = [line for line in posts_file.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
        if not posts:
            raise dfgen.InputError(f"{posts_file}: no posts")
    else:
        posts = [opening + remark for opening in OPENINGS for remark in REMARKS]
    first_post = corpus.write_lines(work / "post.txt", posts[:1])
    bot = dfgen.load(model_dir)
    levels = list(bot.levels) or [None]
    middle = levels[len(levels) // 2]
    steering = [] if middle is None else [f"s={middle}"]
    requests = list(product(posts, levels))
    Random(0).shuffle(requests)
    replies = [
        timeit(partial(bot.reply, post, s=s), "gc.enable()", number=1)
        for post, s in islice(cycle(requests), WARM_UP_REPLIES + REPLIES)
    ]
    waits = {
        "`--help`": [ours.run("--help").seconds for _ in range(STARTS)],
        "`task=generate`, first reply": [
            ours.generate(model_dir, first_post, *steering).first_line_seconds for _ in range(STARTS)
        ],
        "`bot.reply(post, s)`": replies[WARM_UP_REPLIES:],
    }
    print_table(
        "Latency.",
        ["Wait", "Runs", "Median, ms", "95th percentile, ms"],
        (
            [name, str(len(seconds)), *(f"{1000 * wait:,.1f}" for wait in np.percentile(seconds, [50, 95]))]
            for name, seconds in waits.items()
        ),
    )
