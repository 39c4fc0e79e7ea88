"""``sweep=NAME``: a file of ``sweeps/`` holds the overrides of a Hydra multirun, and a comparison follows it."""

from datetime import datetime

from dfgen import catalog

COMPARISON_KEYS = ("compare.", "logger")


def command_lines(arguments: list[str]) -> list[list[str]]:
    """What to hand Hydra, one run after another. What the user typed wins over the sweep's file."""
    typed = dict(argument.split("=", 1) for argument in arguments if "=" in argument)
    if "sweep" not in typed:
        return [arguments]
    flags = [argument for argument in arguments if "=" not in argument]
    folder = {"output_dir": f"outputs/{datetime.now():%Y-%m-%d/%H-%M-%S}-{typed['sweep']}"}
    settings = folder | catalog.preset("sweep", typed.pop("sweep")) | typed
    comparison = {key: value for key, value in settings.items() if key.startswith(COMPARISON_KEYS)}
    comparison |= {"task": "compare", "compare.runs": settings["output_dir"], "output_dir": settings["output_dir"]}
    runs, table = ([f"{key}={value}" for key, value in overrides.items()] for overrides in (settings, comparison))
    return [[*flags, "--multirun", *runs]] if {*flags} - {"-m", "--multirun"} else [["--multirun", *runs], table]
