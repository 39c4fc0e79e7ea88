"""`nox` lints and tests. `nox -s benchmark` compares dfgen with Eole; `nox -s benchmark -- --help` lists the rest."""

import sys
from pathlib import Path

import nox

TORCH = "torch==2.13.0"
EOLE = ["eole==0.6.4", "aiohttp"]  # Eole imports aiohttp without requiring it

nox.options.sessions = ["tests"]
nox.options.reuse_venv = "yes"


def install(session: nox.Session) -> None:
    session.install(TORCH)
    session.install("--editable", ".[dev]")


@nox.session
def tests(session: nox.Session) -> None:
    """Lint, check types and run the tests. Arguments after `--` go to pytest."""
    install(session)
    session.run("ruff", "check", ".")
    session.run("ruff", "format", "--check", ".")
    session.run("mypy")
    session.run("pytest", *session.posargs)


@nox.session
def benchmark(session: nox.Session) -> None:
    """Measure speed and memory. Arguments after `--` go to `python -m benchmarks`; the default is `peer`."""
    install(session)
    arguments = session.posargs or ["peer"]
    if arguments[0] == "peer" and not any(argument.startswith("--eole") for argument in arguments):
        arguments = [*arguments, "--eole", str(install_eole(session))]
    session.run("python", "-m", "benchmarks", *arguments)


def install_eole(session: nox.Session) -> Path:
    """Give Eole an environment of its own, with the same torch as ours, and return its command."""
    environment = session.cache_dir / "eole"
    session.run_install(sys.executable, "-m", "venv", str(environment), external=True)
    session.run_install(str(environment / "bin" / "pip"), "install", TORCH, *EOLE, external=True, silent=True)
    return environment / "bin" / "eole"
