"""List what the store holds, and what deleting each entry would cost."""

from datetime import datetime

from dfgen.reporting.tables import Table
from dfgen.tasks.job import Job
from dfgen.training.store import Entry

TRAINED = ("models", "classifiers")


def run(job: Job) -> None:
    root = job.store.root
    rows = [
        [
            str(entry.folder.relative_to(root)),
            entry.about,
            f"{entry.size / 1e6:.1f}",
            f"{datetime.fromtimestamp(entry.last_used):%Y-%m-%d %H:%M}",
            _advice(entry),
        ]
        for entry in job.store.entries()
    ]
    note = "No folder needs another. Delete any that no job is using, and it is made again when next wanted."
    Table(str(root), ["Folder", "Holds", "MB", "Last used", "Safe to delete?"], rows, note if rows else "Empty").print()


def _advice(entry: Entry) -> str:
    if entry.status == "running":
        return "no: a job is making it"
    if entry.folder.parent.name not in TRAINED:
        return "yes"
    return "loses a trained model" if entry.status == "finished" else "loses a training that can resume"
