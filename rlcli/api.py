"""The public Python API. Overrides are the command line's words, or keyword arguments for top-level keys."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.base.errors import UsageError
from rlcli.base.files import write_json
from rlcli.base.machine import prepare_process
from rlcli.base.settings import validate
from rlcli.base.start_up import load_torch
from rlcli.base.trees import Tree, flatten, merge
from rlcli.base.trust import granted
from rlcli.config import overrides as grammar
from rlcli.config.commands import EvaluateConfig, PlayConfig, RefConfig, ResumeConfig
from rlcli.config.compose import Composer
from rlcli.config.reading import read_yaml
from rlcli.tracking.tracker import expecting

if TYPE_CHECKING:
    from rlcli.run.agent import Agent, StoredAgent
    from rlcli.run.evaluation import Evaluator


def train(*overrides: str, trust: bool = False, **keys: object) -> Tree:
    """As `rlcli train`. Returns the content of `result.json`, with the run's `folder`."""
    with granted(trust):
        return train_from(_composed("train", overrides, keys))


def resume(run: str | Path, *overrides: str, trust: bool = False, **keys: object) -> Tree:
    """As `rlcli resume`. Returns what `train` does."""
    with granted(trust):
        return resume_from(_composed("resume", overrides, keys | {"run": run}))


def evaluate(run: str | Path, *overrides: str, trust: bool = False, **keys: object) -> Tree:
    """As `rlcli eval`. Returns what that writes."""
    with granted(trust):
        return evaluate_from(_composed("eval", overrides, keys | {"run": run}))


def load(run: str | Path, *, trust: bool = False) -> "Agent":
    """The agent at any REF."""
    from rlcli.run.agent import StoredAgent

    with granted(trust):
        return StoredAgent.at(str(run))


def _composed(command: str, overrides: tuple[str, ...], keys: dict[str, object]) -> Tree:
    prepare_process()
    return Composer(command)([*overrides, *grammar.words(keys)])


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


def evaluate_from(tree: Tree) -> Tree:
    """`evaluate`, from a composed config."""
    return evaluate_with(validate(EvaluateConfig, tree))


def evaluate_with(config: EvaluateConfig) -> Tree:
    out = None if config.out is None else Path(config.out).expanduser()
    if out and out.suffix.lower() != ".json":
        raise UsageError(f"out={out} should be a .json file.")
    evaluator = evaluator_for(config)
    result = evaluator.play() | {
        "steps": evaluator.agent.steps,
        "seed": evaluator.seed,
        "deterministic": evaluator.config.deterministic,
        "run": config.run or str(evaluator.agent.folder),
        "overrides": flatten(config.changes),
    }
    if out:
        write_json(out, result)
    return result


def agent_for(config: RefConfig) -> "StoredAgent":
    load_torch()
    from rlcli.run import refs
    from rlcli.run.agent import StoredAgent

    folder = refs.choose(config.run, config.algo, config.env)
    return StoredAgent.load(refs.checkpoint_in(folder))


def evaluator_for(config: PlayConfig) -> "Evaluator":
    """Plays the agent as its run evaluated it, apart from what the command changes."""
    agent = agent_for(config)
    from rlcli.run.config import RunConfig
    from rlcli.run.evaluation import Evaluator

    # The run's `eval.env` is folded into `env` first, so that an `env.*` override wins over it.
    stored = agent.config | {"env": agent.run_config.evaluation_env().model_dump()}
    stored["eval"]["env"] = {}

    # `episodes` and `seed` are short for `eval.episodes` and `eval.seed`.
    eval_changes = dict(config.changes.get("eval", {}))
    if config.episodes is not None:
        eval_changes["episodes"] = config.episodes
    if config.seed is not None:
        eval_changes["seed"] = config.seed
    changed = merge(stored, config.changes | {"eval": eval_changes})
    return Evaluator(agent, validate(RunConfig, changed))
