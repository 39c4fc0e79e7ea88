"""Build the W&B workspace, and publish it if ``logger.mode=online``."""

from importlib.util import find_spec

from dfgen.errors import InputError
from dfgen.files import write_text
from dfgen.progress import log
from dfgen.reporting.tables import Table
from dfgen.reporting.tracking import session
from dfgen.tasks.job import Job


def run(job: Job) -> None:
    if not find_spec("wandb_workspaces"):
        raise InputError("task=dashboard needs the dashboard extra: pip install 'dfgen[dashboard]'")
    logger = job.config["logger"]
    if logger["mode"] == "disabled":
        raise InputError("task=dashboard needs W&B, which is turned off. Leave out logger=none")
    with session(logger["mode"]) as wandb:
        from dfgen.reporting.workspace import as_json, build_workspace

        online = logger["mode"] == "online"
        entity = logger["entity"] or (wandb.Api().default_entity if online else "")
        workspace = build_workspace(str(entity), str(logger["project"]), str(job.config["dashboard"]["name"]))
        path = job.open_output_dir() / "workspace.json"
        write_text(path, as_json(workspace))
        rows = [[section.name, str(len(section.panels))] for section in workspace.sections]
        Table(f"Workspace {workspace.name}", ["Section", "Panels"], rows).print()
        if online:
            print(workspace.save().url)
        else:
            log.info("Written to %s. To publish it, run `wandb login` and add logger.mode=online", path)
