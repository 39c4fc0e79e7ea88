"""The tables and plots of task=analyze. A model gets those that it has the parts for."""

import numpy as np

from dfgen.bot import Bot
from dfgen.reporting import plots
from dfgen.reporting.analysis_reply import Trace
from dfgen.reporting.analysis_words import Words
from dfgen.reporting.page import Plot
from dfgen.reporting.tables import MISSING, Table
from dfgen.states.labeler import State

SPACES = {
    "usage": "Usage vectors decide under which s a word is used.",
    "semantic": "Semantic vectors are the decoder's word embeddings.",
}


def neighbours_table(words: Words, targets: list[int], top: int) -> Table:
    """The paper's Tables 8 and 14."""
    names = words.vocabulary.words
    columns = {
        f"{names[target]}: {space}": [
            f"{names[word]} {cosine:.2f}" for word, cosine in words.neighbours(target, space, top)
        ]
        for target in targets
        for space in words.spaces
    }
    rows = [[str(rank), *row] for rank, row in enumerate(zip(*columns.values(), strict=False), 1)]
    note = " ".join(["Nearest by cosine.", *(SPACES[space] for space in words.spaces)])
    return Table("Nearest neighbours", ["Rank", *columns], rows, note)


def favoured_table(words: Words, levels: list[State | None], top: int) -> Table | None:
    columns = {f"By the {source}": words.favoured(scores, top) for source, scores in words.preferences().items()}
    if not columns:
        return None
    rows = [
        [str(s), *(" · ".join(listed) or MISSING for listed in lists)]
        for s, *lists in zip(levels, *columns.values(), strict=True)
    ]
    return Table("The words that each s favours", ["s", *columns], rows, "The most favoured come first.")


def maps(words: Words, targets: list[int], levels: list[State | None], top: int, others: int, seed: int) -> list[Plot]:
    """The paper's Figure 5: the same words in each space."""
    lists = [words.neighbours(target, space, top) for target in targets for space in words.spaces]
    near = [word for rank in zip(*lists, strict=False) for word, _ in rank]
    shown = list(dict.fromkeys([*targets, *near, *words.spread(others)]))
    groups, names, colours = np.zeros(len(shown), int), [""], ""
    if scores := words.preferences():
        source = next(name for name in scores if name != "word lists" or len(scores) == 1)
        groups, names = scores[source][shown].argmax(1), [f"s={s}" for s in levels]
        colours = f" A word's colour is the s that favours it most, by the {source}."
    labels = words.vocabulary.decode(shown)
    return [
        Plot(
            f"t-SNE of {space} space",
            plots.word_map(words.flatten(shown, space, seed), labels, groups, names, len(targets)),
            f"{len(shown)} words, labelled where there is room: first those in bold and their neighbours.{colours}",
        )
        for space in words.spaces
    ]


def replies_table(bot: Bot, post: str) -> Table:
    rows = [[MISSING if s is None else str(s), bot.reply(post, s)] for s in bot.levels]
    return Table(f"Replies to “{post}”", ["s", "Reply"], rows)


def steps_table(trace: Trace, s: State | None) -> Table:
    columns = {
        "Word": trace.written,
        "Most attention on": [trace.read[place] for place in trace.attention.argmax(1)],
        "Probability": _percentages(trace.log_probs),
    }
    notes = ["The model's own probabilities, before the search's guidance and constraints."]
    if trace.without_term is not None:
        columns["Without the state term"] = _percentages(trace.without_term)
        columns["Moved (nats)"] = [f"{nats:+.2f}" for nats in trace.log_probs - trace.without_term]
    if trace.under_any_s is not None:
        columns["Under any s"] = _percentages(trace.under_any_s)
        notes.append("Under any s: the mean over all levels or classes, after the same words.")
    title = f"“{trace.reply}”" if s is None else f"s={s}: “{trace.reply}”"
    return Table(title, list(columns), [list(row) for row in zip(*columns.values(), strict=True)], " ".join(notes))


def steps_plots(trace: Trace) -> list[Plot]:
    heatmap = plots.heatmap(trace.attention.tolist(), trace.written, trace.read, "post", "reply")
    shown = [Plot("Attention", heatmap, "Where the decoder looked as it chose each word. A row sums to 1.")]
    if trace.without_term is not None:
        title, baseline, than = "How much the state term moved each word", trace.without_term, "without the term"
    elif trace.under_any_s is not None:
        title, baseline, than = "How much s moved each word", trace.under_any_s, "under any s"
    else:
        return shown
    bars = plots.bar(trace.written, (trace.log_probs - baseline).tolist(), "change in log-probability (nats)", digits=2)
    return [*shown, Plot(title, bars, f"Above 0, the word is likelier than {than}. 0.69 is twice as likely.")]


def _percentages(log_probs: np.ndarray) -> list[str]:
    return [f"{share:.2%}" if share >= 1e-4 else f"{100 * share:.0e}%" for share in np.exp(log_probs)]
