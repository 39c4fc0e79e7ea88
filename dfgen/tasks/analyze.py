"""What a model has learned about words, and how it came to one reply."""

from typing import Any

import regex

from dfgen.bot import Bot
from dfgen.errors import InputError
from dfgen.files import write_text
from dfgen.progress import log
from dfgen.reporting import analysis
from dfgen.reporting.analysis_reply import trace
from dfgen.reporting.analysis_words import Words
from dfgen.reporting.names import MODELS
from dfgen.reporting.page import Facts, Part, write_page
from dfgen.reporting.tables import Table
from dfgen.tasks.job import Job
from dfgen.tasks.replying import load_bot, requested

LIMITS = {"top": (1, 100), "min_count": (0, 10**9), "map_words": (10, 5000)}


def run(job: Job) -> None:
    settings = job.config["analyze"]
    for key, (low, high) in LIMITS.items():
        if type(settings[key]) is not int or not low <= settings[key] <= high:
            raise InputError(f"analyze.{key}={settings[key]} must be a whole number from {low} to {high}")
    bot, top = load_bot(job), settings["top"]
    words = Words(bot.responder, settings["min_count"])
    targets = list(dict.fromkeys(map(words.find, _listed(settings["words"])))) or words.examples()
    post = _post(settings["post"], bot)
    traces = {s: trace(bot, post, s) for s in map(bot.parse, requested(job) or [None])}

    maps = analysis.maps(words, targets, bot.levels, top, settings["map_words"], job.config["seed"])
    parts: dict[str, Part | None] = {
        "neighbours": analysis.neighbours_table(words, targets, top),
        "tsne": maps,
        "favoured": analysis.favoured_table(words, bot.levels, top),
        "replies": analysis.replies_table(bot, post),
    }
    for number, (s, steps) in enumerate(traces.items(), 1):
        parts |= {f"reply{number}": analysis.steps_table(steps, s), f"plots{number}": analysis.steps_plots(steps)}

    folder = job.open_output_dir()
    for name, part in parts.items():
        if isinstance(part, Table):
            part.print()
            part.save(folder / name)
    for space, plot in zip(words.spaces, maps, strict=True):
        write_text(folder / f"tsne_{space}.svg", plot.svg)
    model = bot.responder.settings["model"]["name"]
    facts = Facts("", {"Model": str(job.model_dir), "Reply words": f"{bot.responder.model.shape.reply_words:,}"})
    write_page(folder / "report.html", f"Inside {MODELS.get(model, model)}", [facts, *filter(None, parts.values())])
    log.info(f"The maps and plots are in {folder / 'report.html'}")


def _listed(words: Any) -> list[str]:
    if isinstance(words, list):
        return list(map(str, words))
    return [] if words is None else regex.findall(r"[^\s,，、]+", str(words)) or [str(words)]


def _post(post: Any, bot: Bot) -> str:
    if post is None:
        chinese = sum(bool(regex.search(r"\p{Han}", word)) for word in bot.responder.post_words.words[:100]) > 20
        return "今天下雨了" if chinese else "What did you do this weekend?"
    if isinstance(post, list | dict) or not str(post).strip():
        raise InputError("analyze.post is one text. If it is all in brackets, quote it twice: \"analyze.post='[笑]'\"")
    return str(post)
