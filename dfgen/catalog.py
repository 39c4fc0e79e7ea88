"""The options of the config groups, for code that runs without Hydra."""

import functools
import pkgutil
from importlib.resources import files
from typing import Any

import yaml

from dfgen.errors import InputError


def options(group: str) -> list[str]:
    names = (file.name for file in (files("dfgen.conf") / group).iterdir())
    return sorted(name.removesuffix(".yaml") for name in names if name.endswith(".yaml"))


@functools.cache
def _read(group: str, name: str) -> dict[str, Any]:
    if name not in options(group):
        raise InputError(f"{group}={name} is unknown. Choose from: {', '.join(options(group))}")
    return yaml.safe_load((files("dfgen.conf") / group / f"{name}.yaml").read_bytes())


def preset(group: str, name: str) -> dict[str, Any]:
    """The settings that one option's own file holds."""
    return dict(_read(group, name))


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
