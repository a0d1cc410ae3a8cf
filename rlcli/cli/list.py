"""Show what there is to choose from, or the runs in this folder."""

import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

from rlcli.base.console import note, print_table
from rlcli.base.errors import UsageError
from rlcli.base.files import RUNS, read_json
from rlcli.base.trees import Tree
from rlcli.config.compose import Composer
from rlcli.config.library import summary
from rlcli.config.reading import read_yaml

USAGE = "rlcli list algos|envs|wrappers|callbacks|runs"
SUBJECTS = "algos", "envs", "wrappers", "callbacks", "runs"
NEEDS_COMPOSER = True
Row = tuple[object, ...]


def run(tree: Tree, subject: str, composer: Composer, words: Any) -> None:
    header, *rows = table(subject, composer)
    if rows:
        print_table([str(title) for title in header], rows)
    else:
        print(f"There are no runs under {RUNS}/ yet. Start one: rlcli train algo=ppo env=cartpole")
    if subject == "envs":
        print("\nenv= also takes any Gymnasium or PettingZoo id, or module:name.")


def table(subject: str, composer: Composer) -> Iterator[Row]:
    """A header, then the rows."""
    if subject == "algos":
        yield from _algos(composer)
    elif subject == "envs":
        yield "env", "description"
        yield from ((name, summary(path)) for name, path in composer.library.options("env").items())
    elif subject == "wrappers":
        from rlcli.envs.wrappers.stack import BUILT_IN as WRAPPERS

        yield from _classes("wrapper", WRAPPERS)
    elif subject == "callbacks":
        from rlcli.run.callbacks import BUILT_IN as CALLBACKS

        yield from _classes("callback", CALLBACKS)
    else:
        yield from _runs()


def _algos(composer: Composer) -> Iterator[Row]:
    from rlcli.config.catalogue import algorithms

    yield "algo", "actions", "memory", "native", "description"
    for name, (algorithm, path) in algorithms(composer.library).items():
        supports = algorithm.supports
        flags = ("yes" if flag else "no" for flag in (supports.memory, supports.native))
        yield name, ", ".join(supports.actions), *flags, summary(path)


def _classes(title: str, classes: Mapping[str, Any]) -> Iterator[Row]:
    yield title, "arguments", "description"
    for name, found in sorted(classes.items()):
        fields = sorted(dataclasses.fields(found), key=lambda field: field.kw_only is True)
        arguments = (f.name if f.default in (dataclasses.MISSING, None) else f"{f.name}={f.default}" for f in fields)
        yield name, ", ".join(arguments), found.__doc__


def _runs() -> Iterator[Row]:
    from rlcli.run.folders import find_runs, last_checkpoint

    yield "run", "algo", "env", "seed", "steps", "return", "state"
    for folder in find_runs():
        try:
            config, checkpoint = read_yaml(folder / "config.yaml"), last_checkpoint(folder)
            result = read_json(folder / "result.json") if (folder / "result.json").exists() else None
            steps = read_json(checkpoint / "checkpoint.json")["steps"] if checkpoint.is_dir() else 0
            outcome = (f"{result['return_mean']:.4g}", "finished") if result else ("", "unfinished")
            yield folder, config["algo"]["name"], config["env"]["name"], config["seed"], f"{steps:,}", *outcome
        except (UsageError, KeyError, TypeError) as error:
            note(f"Skipped {folder}, which can't be read: {error}")
