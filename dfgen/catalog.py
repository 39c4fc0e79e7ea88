"""The options of the config groups, for code that runs without Hydra."""

import functools
import pkgutil
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import Any

import yaml

from dfgen.errors import InputError


def _folder(group: str) -> Traversable:
    return files("dfgen.sweeps") if group == "sweep" else files("dfgen.conf") / group


def options(group: str) -> list[str]:
    return sorted(file.name.removesuffix(".yaml") for file in _folder(group).iterdir() if file.name.endswith(".yaml"))


def help_page() -> str:
    """What Hydra prints for ``--help``. It takes most of a second to list the groups."""
    conf = files("dfgen.conf")
    groups = sorted(entry.name for entry in conf.iterdir() if entry.is_dir() and options(entry.name))
    template: str = yaml.safe_load((conf / "config.yaml").read_bytes())["hydra"]["help"]["template"]
    return template.replace("$APP_CONFIG_GROUPS", "".join(f"{name}: {', '.join(options(name))}\n" for name in groups))


@functools.cache
def _read(group: str, name: str) -> dict[str, Any]:
    if name not in options(group):
        raise InputError(f"{group}={name} is unknown. Choose from: {', '.join(options(group))}")
    own = yaml.safe_load((_folder(group) / f"{name}.yaml").read_bytes())
    inherited = [_read(group, parent) for parent in own.pop("defaults", []) if parent != "_self_"]
    return {key: value for settings in (*inherited, own) for key, value in settings.items()}


def preset(group: str, name: str) -> dict[str, Any]:
    """One option's default settings."""
    return {key: value for key, value in _read(group, name).items() if key != "_target_"}


def target(group: str, name: str) -> Any:
    """The class that this installation has under ``name``. So a model folder can give names, but never code."""
    return pkgutil.resolve_name(_read(group, name)["_target_"])


def build(group: str, settings: dict[str, Any], *arguments: Any) -> Any:
    """Call the class that ``settings["name"]`` names with the other settings."""
    keywords = dict(settings)
    made = target(group, keywords.pop("name"))
    try:
        return made(*arguments, **keywords)
    except TypeError as error:
        raise InputError(f"{group}={settings['name']}: {error}") from None
