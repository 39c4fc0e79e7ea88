"""A human evaluation's result as tables: the paper's Tables 5, 7 and 12, the sign tests and the raters."""

from typing import Any

from dfgen.evaluation.study import SCALES
from dfgen.reporting.tables import MISSING, Table


def rating_tables(result: dict[str, Any]) -> dict[str, Table]:
    """By file name. ``result`` is what ``agreement.summarise`` gives."""
    forced = [system for system in result["systems"] if system["class"] is not None]
    compared = [system for system in result["systems"] if system["class"] is None]
    tables = {
        "raters": _raters(result),
        "classes": _scores("Human evaluation of each class", forced, result),
        "systems": _scores("Human evaluation", compared, result),
        "sign-tests": _sign_tests(result),
    }
    return {name: table for name, table in tables.items() if table.rows}


def _raters(result: dict[str, Any]) -> Table:
    measures = result["measures"]
    header = ["Sheet", *(f"{measure.title()} {what}" for measure in measures for what in ("rated", "empty"))]
    rows = [
        [rater["sheet"], *(str(n) for measure in measures for n in (rater[measure], result["items"] - rater[measure]))]
        for rater in result["raters"]
    ]
    return Table("Raters", header, rows)


def _scores(title: str, systems: list[dict[str, Any]], result: dict[str, Any]) -> Table:
    header, rows = ["System"], [[system["name"]] for system in systems]
    for measure in result["measures"]:
        columns = [*(f"+{score} %" for score in SCALES[measure]), "mean", "kappa"]
        header += [f"{measure.title()} {column}" for column in columns]
        for row, system in zip(rows, systems, strict=True):
            found = system[measure]
            row += [_figure(share, 2, scale=100) for share in found["shares"].values()]
            row += [_figure(found["mean"], 3), _figure(found["kappa"], 3)]
    note = f"Shares of all ratings, on {result['posts']} posts. Kappa is Fleiss'."
    fewest = min((system[measure]["kappa_replies"] for system in systems for measure in result["measures"]), default=0)
    if len(result["raters"]) < 2:
        note += " It needs two raters."
    elif fewest < result["posts"]:
        note += f" It counts the replies with the usual number of ratings: at least {fewest} in each row."
    return Table(title, header, rows, note)


def _sign_tests(result: dict[str, Any]) -> Table:
    rows = []
    for measure in result["measures"]:
        for pair in result["sign_tests"]:
            test = pair[measure]
            p = "<0.001" if test["p"] is not None and test["p"] < 0.001 else _figure(test["p"], 3)
            counts = [str(test[outcome]) for outcome in ("wins", "ties", "losses")]
            rows.append([measure.title(), pair["first"], pair["second"], *counts, p])
    note = "Posts on which the raters' mean score for the system is higher, equal or lower. Two-sided, without ties."
    return Table("Sign tests", ["Measure", "System", "Against", "Wins", "Ties", "Losses", "p"], rows, note, keys=3)


def _figure(value: float | None, digits: int, scale: int = 1) -> str:
    return MISSING if value is None else f"{value * scale:z.{digits}f}"
