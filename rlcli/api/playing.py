"""Loading a policy, and scoring it."""

from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.api.composing import composed
from rlcli.base.errors import UsageError
from rlcli.base.files import write_json
from rlcli.base.settings import validate
from rlcli.base.start_up import load_torch
from rlcli.base.trees import Tree, flatten, merge
from rlcli.base.trust import granted
from rlcli.config.commands import EvaluateConfig, PlayConfig, RefConfig

if TYPE_CHECKING:
    from rlcli.run.agent import Agent, StoredAgent
    from rlcli.run.evaluation import Evaluator


def evaluate(run: str | Path, *overrides: str, trust: bool = False, **keys: object) -> Tree:
    """As `rlcli eval`. Returns what that writes."""
    with granted(trust):
        return evaluate_from(composed("eval", overrides, keys | {"run": run}))


def load(run: str | Path, *, trust: bool = False) -> "Agent":
    """The agent at any REF."""
    from rlcli.run.agent import StoredAgent

    with granted(trust):
        return StoredAgent.at(str(run))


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


def evaluator_for(config: PlayConfig) -> "Evaluator[StoredAgent]":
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
