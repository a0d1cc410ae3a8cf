"""Training and resuming."""

import contextlib
import re
import shlex
import threading
from collections.abc import Iterator
from pathlib import Path

from rlcli.api.composing import composed
from rlcli.base import in_memory
from rlcli.base.errors import Stopped, UsageError
from rlcli.base.settings import validate
from rlcli.base.start_up import load_torch
from rlcli.base.trees import Tree, merge, select
from rlcli.base.trust import granted
from rlcli.config.commands import ResumeConfig
from rlcli.config.reading import read_yaml
from rlcli.tracking.tracker import expecting

# Runs share torch's threads and the global random streams, so those of several threads take turns.
_turn = threading.RLock()


def train(*overrides: str, trust: bool = False, **keys: object) -> Tree:
    """As `rlcli train`. Returns the content of `result.json`, with the run's `folder`."""
    with python_call(trust):
        return train_from(composed("train", overrides, keys))


def resume(run: str | Path | Tree, *overrides: str, trust: bool = False, **keys: object) -> Tree:
    """As `rlcli resume`. Returns what `train` does. `env` hands back a class or function that the run had."""
    with python_call(trust):
        tree = composed("resume", overrides, keys | {"run": run})
        if callable(keys.get("env")):
            return resume_from(tree | {"env": None}, same_env=tree["env"])
        return resume_from(tree)


@contextlib.contextmanager
def python_call(trust: bool) -> Iterator[None]:
    """The scope of a call that trains inside the user's own program."""
    with _turn, granted(trust):
        try:
            yield
        except Stopped as stop:
            stop.args = _in_python(str(stop)), *stop.args[1:]
            raise


def _in_python(message: str) -> str:
    """The way to go on, as a call in place of a command."""
    found = re.fullmatch(r"(.*)(rlcli resume run=|command continues it, with out=)(.+)", message)
    if found is None:
        return message
    folder = repr(shlex.split(found[3])[0])
    return found[1] + (f"rlcli.resume({folder})" if "resume" in found[2] else f"call continues it, with out={folder}")


def check_lightly(tree: Tree) -> None:
    """The checks that need no torch, so that most mistakes are answered at once."""
    from rlcli.envs.wrappers.stack import layers_of
    from rlcli.run.callbacks import make_callbacks
    from rlcli.run.config import RunConfig
    from rlcli.run.folders import refuse_if_taken

    config = validate(RunConfig, tree)
    layers_of(config.env.wrappers, training=True)
    # A user's own callback may import torch, so only the built-in ones are checked here.
    make_callbacks({name: entry for name, entry in config.callbacks.items() if "_target_" not in entry})
    if config.out:
        refuse_if_taken(Path(config.out).expanduser())


@contextlib.contextmanager
def listing_alternatives() -> Iterator[None]:
    """When an algorithm can't take an env's actions, name those that can."""
    from rlcli.config.catalogue import algorithms
    from rlcli.config.library import Library
    from rlcli.run.setup import UnsupportedActions

    try:
        yield
    except UnsupportedActions as error:
        catalogue = algorithms(Library())
        able = [name for name, (algorithm, _) in catalogue.items() if error.kind in algorithm.supports.actions]
        raise UsageError(f"{error} These can take it: {', '.join(able)}.") from None


def train_from(tree: Tree) -> Tree:
    """`train`, from a composed config."""
    check_lightly(tree)
    with expecting(tree["tracking"]):
        load_torch()
        from rlcli.run.isolation import globals_restored
        from rlcli.run.start import start

        with listing_alternatives(), globals_restored():
            return start(tree)


def resume_from(tree: Tree, same_env: str | None = None) -> Tree:
    """`resume`, from a composed config. `same_env` is the name of what the user has passed as the run's env."""
    config = validate(ResumeConfig, tree)
    from rlcli.run import refs
    from rlcli.run.folders import holds_run

    folder = refs.choose(config.run, config.algo, config.env)
    # A run's last checkpoint stands for the run.
    if folder.parent.name == "checkpoints" and "last" in folder.name:
        folder = folder.parents[1]
    if not holds_run(folder):
        raise UsageError(f"{folder} holds a policy alone. Resuming needs a run's folder.")
    stored = read_yaml(folder / "config.yaml")
    in_memory.recall_callbacks(folder)
    if same_env:
        _require_same_env(same_env, str(select(stored, "env.id")))
    with expecting(merge(stored, config.changes).get("tracking")):
        load_torch()
        from rlcli.run import start
        from rlcli.run.isolation import globals_restored

        with globals_restored():
            return start.resume(folder, stored, config.changes)


def _require_same_env(given: str, stored: str) -> None:
    if given == stored:
        return
    if not in_memory.is_name(stored):
        raise UsageError(f"The run's env is {stored}, not {given}, and a resume can't change it. Leave env out.")
    raise UsageError(
        f"This env is not the run's {in_memory.own_name(stored)}: its code differs, or a value that it reads.\n"
        'Define it as it was. To go on with this one, as another task and not exactly, pass it as env={"id": ...}.'
    )
