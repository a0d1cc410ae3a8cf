"""Show what there is to choose from, or the runs in this folder."""

import dataclasses
from collections.abc import Iterator, Mapping
from pathlib import Path

from rlcli.base.console import note, plain, print_table
from rlcli.base.errors import UsageError
from rlcli.base.files import RUNS, read_json
from rlcli.base.settings import validate
from rlcli.cli.command import Command, Invocation
from rlcli.config.commands import ListConfig
from rlcli.config.compose import Composer
from rlcli.config.library import Library, summary
from rlcli.config.reading import read_yaml

Row = tuple[object, ...]


def run(invocation: Invocation) -> None:
    validate(ListConfig, invocation.tree)
    header, *rows = table(invocation.subject, invocation.composer)
    if rows:
        print_table([str(title) for title in header], rows)
    else:
        print(f"There are no runs under {RUNS}/ yet. Start one: rlcli train algo=ppo env=cartpole")
    if invocation.subject == "envs":
        print("\nenv= also takes any Gymnasium or PettingZoo id, or module:name.")


def table(subject: str, composer: Composer) -> Iterator[Row]:
    """A header, then the rows."""
    if subject == "algos":
        yield from _algos(composer.library)
    elif subject == "envs":
        yield from _envs(composer.library)
    elif subject == "wrappers":
        from rlcli.envs.wrappers.stack import BUILT_IN as WRAPPERS

        yield from _dataclasses("wrapper", WRAPPERS)
    elif subject == "callbacks":
        from rlcli.run.callbacks import BUILT_IN as CALLBACKS

        yield from _dataclasses("callback", CALLBACKS)
    else:
        yield from _runs()


def _algos(library: Library) -> Iterator[Row]:
    from rlcli.config.catalogue import algorithms

    yield "algo", "actions", "memory", "native", "description"
    for name, (algorithm, path) in algorithms(library).items():
        supports = algorithm.supports
        yield name, ", ".join(supports.actions), _yes_or_no(supports.memory), _yes_or_no(supports.native), summary(path)


def _yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"


def _envs(library: Library) -> Iterator[Row]:
    yield "env", "description"
    for name, path in library.options("env").items():
        yield name, summary(path)


def _dataclasses(title: str, classes: Mapping[str, type]) -> Iterator[Row]:
    yield title, "arguments", "description"
    for name, dataclass in sorted(classes.items()):
        yield name, ", ".join(_arguments(dataclass)), dataclass.__doc__


def _arguments(dataclass: type) -> Iterator[str]:
    """Each as `name` or `name=default`, with the keyword-only ones last."""
    for field in sorted(dataclasses.fields(dataclass), key=lambda field: field.kw_only is True):
        if field.default in (dataclasses.MISSING, None):
            yield field.name
        else:
            yield f"{field.name}={field.default}"


def _runs() -> Iterator[Row]:
    from rlcli.run.folders import find_runs, last_checkpoint

    yield "run", "algo", "env", "seed", "steps", "return", "state"
    for folder in find_runs():
        try:
            yield _run_row(folder, last_checkpoint(folder))
        except (UsageError, KeyError, TypeError) as error:
            note(f"Skipped {folder}, which can't be read: {error}")


def _run_row(folder: Path, checkpoint: Path) -> Row:
    config = read_yaml(folder / "config.yaml")
    result = read_json(folder / "result.json") if (folder / "result.json").exists() else None
    steps = read_json(checkpoint / "checkpoint.json")["steps"] if checkpoint.is_dir() else 0
    if result:
        mean_return, state = plain(result["return_mean"], 4), "finished"
    else:
        mean_return, state = "", "unfinished"
    return folder, config["algo"]["name"], config["env"]["name"], config["seed"], f"{steps:,}", mean_return, state


COMMAND = Command(
    usage="rlcli list algos|envs|wrappers|callbacks|runs",
    description=__doc__,
    run=run,
    subjects=("algos", "envs", "wrappers", "callbacks", "runs"),
)
