"""The W&B workspace, as code. Its panels show the keys that dfgen.reporting.tracking logs."""

import wandb_workspaces.reports.v2 as panels
from wandb_workspaces.workspaces import Section, Workspace, WorkspaceSettings

from dfgen.reporting.columns import COLUMNS
from dfgen.reporting.tracking import BEST, CURVES

AGAINST_S = ("achieved", "length", "distinct_1_count", "bleu_1", "fluency", "relevance")
COMPARED = ("accuracy", "bleu_1", "bleu_2", "distinct_1", "distinct_2", "average", "extrema", "perplexity")
TABLES = ("replies", "metrics", "comparison")


def build_workspace(entity: str, project: str, name: str) -> Workspace:
    system = panels.Config("system")
    sections: dict[str, list] = {
        "Learning curves": [panels.LinePlot(title=curve, x="step", y=[curve]) for curve in (*CURVES, BEST)],
        "Metrics against s": [
            panels.LinePlot(title=f"{key}: {COLUMNS[key].meaning}", x="s", y=[f"by_s/{key}"], groupby=system)
            for key in AGAINST_S
        ],
        "Model comparison": [
            panels.BarPlot(
                title=key, metrics=[f"test/{key}"], groupby=system, groupby_aggfunc="mean", groupby_rangefunc="stddev"
            )
            for key in COMPARED
        ],
        "Replies and tables": [panels.WeavePanelSummaryTable(table_name=table) for table in TABLES],
    }
    return Workspace(
        entity=entity,
        project=project,
        name=name,
        sections=[Section(name=title, panels=shown, is_open=True) for title, shown in sections.items()],
        settings=WorkspaceSettings(x_axis="step", max_runs=50),
    )


def as_json(workspace: Workspace) -> str:
    """The view as W&B stores it. wandb-workspaces has no public call for this."""
    return workspace._to_model().spec.model_dump_json(by_alias=True, exclude_none=True, indent=2) + "\n"
