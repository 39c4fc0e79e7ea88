"""``task=human_eval``: export blind rating sheets from finished runs, or tabulate the returned ones."""

import shlex
from pathlib import Path
from typing import Any

from dfgen.errors import InputError
from dfgen.evaluation.agreement import summarise
from dfgen.evaluation.entrants import pick_entrants
from dfgen.evaluation.rating_tables import rating_tables
from dfgen.evaluation.ratings import RESULT_PREFIX, find_key, find_sheets, read_ratings
from dfgen.evaluation.runs import find_runs
from dfgen.evaluation.sheets import KEY, SHEETS, export
from dfgen.evaluation.study import Study
from dfgen.files import write_json
from dfgen.progress import log
from dfgen.reporting.escaping import printable
from dfgen.tasks.job import Job, listed


def run(job: Job) -> None:
    settings = job.config["human_eval"]
    if bool(settings["runs"]) == bool(settings["sheets"]):
        raise InputError("Give either human_eval.runs=DIR, to export sheets, or human_eval.sheets=DIR, to read them")
    if settings["runs"]:
        _export(job, settings)
    else:
        _tabulate(job, settings)


def _export(job: Job, settings: dict[str, Any]) -> None:
    for key in ("posts", "raters"):
        if type(settings[key]) is not int or settings[key] < 1:
            raise InputError(f"human_eval.{key}={settings[key]} must be a whole number above 0")
    wanted = None if settings["s"] is None else listed(settings["s"])
    entrants = pick_entrants(find_runs(_paths(settings["runs"])), wanted)
    study = Study.draw(entrants, settings["posts"], job.config["seed"])
    export(study, job.output_dir, settings["raters"], settings["format"], job.config["seed"])
    folder = job.open_output_dir()
    log.info("Systems: %s", ", ".join(printable(system.name) for system in study.systems))
    log.info("Each rater has %d replies to %d posts", len(study.items), len(study.systems[0].items))
    log.info("Hand out the files in %s, and keep %s to yourself", folder / SHEETS, folder / KEY)
    log.info("Put the returned sheets back, then: dfgen task=human_eval human_eval.sheets=%s", shlex.quote(str(folder)))


def _tabulate(job: Job, settings: dict[str, Any]) -> None:
    paths = _paths(settings["sheets"])
    files = find_sheets(paths)
    study = Study.load(_paths(settings["key_path"])[0] if settings["key_path"] else find_key(paths[0]))
    result = summarise(study, read_ratings(files, study, settings["encoding"]))
    folder = job.open_output_dir()
    write_json(folder / f"{RESULT_PREFIX}.json", result)
    tables = rating_tables(result)
    for name, table in tables.items():
        table.save(folder / f"{RESULT_PREFIX}-{name}")
    for table in tables.values():
        table.print()
    log.info("The tables are in %s", folder)


def _paths(value: Any) -> list[Path]:
    return [Path(str(path)).expanduser().resolve() for path in listed(value)]
