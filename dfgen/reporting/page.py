"""A self-contained HTML page of plots, tables and facts. It runs no script and may load nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from dfgen.files import write_text
from dfgen.reporting.escaping import printable
from dfgen.reporting.tables import Table


@dataclass(frozen=True)
class Plot:
    title: str
    svg: Markup  # from dfgen.reporting.plots
    caption: str = ""


@dataclass(frozen=True)
class Facts:
    title: str
    lines: dict[str, str]
    folded: bool = False  # shown only after a click


Part = Table | Facts | list[Plot]  # the plots of a list stand side by side


def write_page(path: Path, title: str, parts: Sequence[Part]) -> None:
    environment = Environment(
        loader=PackageLoader("dfgen.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: value if isinstance(value, Markup) else printable(str(value)),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["table"] = lambda part: isinstance(part, Table)
    environment.tests["facts"] = lambda part: isinstance(part, Facts)
    write_text(path, environment.get_template("page.html").render(title=title, parts=parts))
