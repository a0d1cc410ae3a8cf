"""Scoring one policy, or several on the same episodes of some scenarios."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.api.composing import as_ref, composed
from rlcli.api.playing import evaluator_for, title_of
from rlcli.base.console import note
from rlcli.base.errors import UsageError
from rlcli.base.files import write_json
from rlcli.base.settings import validate
from rlcli.base.trees import Tree, flatten
from rlcli.base.trust import granted
from rlcli.config.commands import EvaluateConfig

if TYPE_CHECKING:
    from rlcli.run.evaluation import Evaluator
    from rlcli.run.players import Player

Ref = str | Path | Tree | Callable[..., object]


def evaluate(run: Ref | Sequence[Ref], *overrides: str, trust: bool = False, **keys: object) -> Tree:
    """As `rlcli eval`, where a list stands for `runs`. Returns what that writes."""
    if not isinstance(run, list | tuple):
        keys = keys | {"run": run}
    elif run:
        keys = keys | {"runs": list(map(as_ref, run))}
    else:
        raise UsageError("The list of policies is empty.")
    with granted(trust):
        return evaluate_from(composed("eval", overrides, keys))


def evaluate_from(tree: Tree) -> Tree:
    """`evaluate`, from a composed config."""
    config = validate(EvaluateConfig, tree)
    if not config.is_table:
        return evaluate_one(config)
    from rlcli.api.scenarios import evaluate_all

    table, folder = evaluate_all(config, (), makes_a_folder=False)
    return table.as_tree() | {"folder": folder and str(folder)}


def evaluate_one(config: EvaluateConfig, config_dirs: Sequence[str] = ()) -> Tree:
    out = None if config.out is None else Path(config.out).expanduser()
    if out and out.suffix.lower() != ".json":
        raise UsageError(f"out={out} should be a .json file. For a folder with a page, give runs=[...] for run=.")
    trace = config.trace_path
    evaluator = evaluator_for(config, config_dirs)
    from rlcli.run.agent import StoredAgent

    if evaluator.config.cases and config.episodes:
        note("eval.cases lists the episodes, so episodes has no effect.")
    agent = evaluator.agent
    result = (play_traced(evaluator, trace) if trace else evaluator.play()) | {
        "steps": agent.steps if isinstance(agent, StoredAgent) else 0,
        "seed": evaluator.seed,
        "deterministic": evaluator.config.deterministic,
        "run": config.run or str(agent.folder if isinstance(agent, StoredAgent) else None),
        "overrides": flatten(config.changes),
    }
    if out:
        write_json(out, result)
    return result


def play_traced(evaluator: "Evaluator[Player]", path: Path) -> Tree:
    from rlcli.data.traces.tracer import Tracer
    from rlcli.report.traces import write_trace

    tracer = Tracer()
    result = evaluator.play(listener=tracer)
    write_trace(path, tracer.rows, title_of(evaluator))
    return result
