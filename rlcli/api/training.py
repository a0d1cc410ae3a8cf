"""Training and resuming."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from rlcli.api.composing import composed
from rlcli.base.errors import UsageError
from rlcli.base.settings import validate
from rlcli.base.start_up import load_torch
from rlcli.base.trees import Tree, merge
from rlcli.base.trust import granted
from rlcli.config.commands import ResumeConfig
from rlcli.config.reading import read_yaml
from rlcli.tracking.tracker import expecting


def train(*overrides: str, trust: bool = False, **keys: object) -> Tree:
    """As `rlcli train`. Returns the content of `result.json`, with the run's `folder`."""
    with granted(trust):
        return train_from(composed("train", overrides, keys))


def resume(run: str | Path, *overrides: str, trust: bool = False, **keys: object) -> Tree:
    """As `rlcli resume`. Returns what `train` does."""
    with granted(trust):
        return resume_from(composed("resume", overrides, keys | {"run": run}))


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
        from rlcli.run.start import start

        with listing_alternatives():
            return start(tree)


def resume_from(tree: Tree) -> Tree:
    """`resume`, from a composed config."""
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
    with expecting(merge(stored, config.changes).get("tracking")):
        load_torch()
        from rlcli.run import start

        return start.resume(folder, stored, config.changes)
