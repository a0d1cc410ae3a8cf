"""Policies by scenarios. All that is to be played is set up and checked before any of it plays."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from rlcli.api.playing import changes_in, named_env, player_for
from rlcli.base.console import note, note_once
from rlcli.base.errors import RlcliError, UsageError
from rlcli.base.start_up import load_torch
from rlcli.base.trees import Tree, flatten, merge, select
from rlcli.config.commands import EvaluateConfig
from rlcli.config.library import Library
from rlcli.config.scenarios import env_alone, read_scenario
from rlcli.data.traces.tracer import Row, Tracer
from rlcli.envs.config import EnvConfig
from rlcli.envs.layout import Layout
from rlcli.envs.wrappers.stack import layers_of
from rlcli.report.scenarios import output
from rlcli.report.scenarios.table import Game, Scenario, Table
from rlcli.report.traces import write_trace
from rlcli.run import refs
from rlcli.run.agent import StoredAgent
from rlcli.run.common_task import Entrant, changed, departures, on_one_task
from rlcli.run.config import RunConfig
from rlcli.run.evaluation import Evaluator, Played, return_in, score_in
from rlcli.run.folders import find_runs, new_folder
from rlcli.run.players import Player, player_at

# The scenario that changes nothing, unless a file has this name.
DEFAULT = "default"
_NOT_THE_SAME = (
    "An episode of {} went otherwise when it was played again, so the policies may not have had the same episodes. "
    "Either the env doesn't follow its seed, which rlcli check tests, or a function has randomness of its own."
)


def evaluate_all(config: EvaluateConfig, config_dirs: Sequence[str], makes_a_folder: bool) -> tuple[Table, Path | None]:
    """Returns the table, and the folder that it was written to. Without `out`, that needs `makes_a_folder`."""
    folder, trace = _out_folder(config), config.trace_path
    if select(config.changes, "eval.baseline"):
        raise UsageError("With runs=, the first policy is the baseline. Put it there, and leave eval.baseline out.")
    players = _players(config)
    task, rules_env = _task(config, players, config_dirs)
    entrants = [Entrant.of(name, player, rules_env) for name, player in players.items()]

    library, typed = Library(config_dirs), changes_in(config)
    table, evaluators = Table(), {}
    for name in dict.fromkeys(config.scenarios or [DEFAULT]):
        is_default = name == DEFAULT and not (config.scenarios and library.find(f"scenario/{name}"))
        own = {} if is_default else read_scenario(library, name, task)
        changes = merge(own, typed, "changes")
        with _named(None if is_default else name):
            evaluators[name] = _evaluators(entrants, task, changes, None if is_default else typed)
        common = changed(task, changes)
        table.scenarios[name] = Scenario(common.env.name, flatten(changes), common.eval.metric)
        for entrant, evaluator in zip(entrants, evaluators[name], strict=True):
            table.warn(departures(entrant, evaluator.env, common.env, changes))
            table.wrappers[entrant.name] = [layer.name for layer in layers_of(entrant.env.wrappers, training=False)]

    rows: list[Row] = []
    for name, own_evaluators in evaluators.items():
        for entrant, evaluator in zip(entrants, own_evaluators, strict=True):
            tracer = Tracer()
            with _named(name if config.scenarios else None, entrant.name):
                played = evaluator.games(listener=tracer if trace else None)
                # This checks that the env reports the metric.
                evaluator.summarise(played)
                if len(entrants) > 1 and evaluator.fails_to_repeat(played[-1]):
                    table.warn([_NOT_THE_SAME.format(entrant.name)])
            table.scenarios[name].games[entrant.name] = [_game(evaluator, each) for each in played]
            rows += [{"policy": entrant.name, "scenario": name, **row} for row in tracer.rows]
    if trace:
        write_trace(trace, rows, task.env.name)
        if len(set(map(tuple, table.wrappers.values()))) > 1:
            note("The policies have different wrappers, and the trace has each one's own steps, units and columns.")
    if folder is None and makes_a_folder:
        folder = new_folder(None, "eval")
    if folder:
        output.write(folder, table)
    return table, folder


def _out_folder(config: EvaluateConfig) -> Path | None:
    folder = None if config.out is None else Path(config.out).expanduser()
    if folder and (folder.suffix.lower() == ".json" or any(path.is_file() for path in (folder, *folder.parents))):
        raise UsageError(f"out={folder} should be a folder, since runs= and scenarios= write several files.")
    return folder


def _players(config: EvaluateConfig) -> dict[str, Player]:
    if not config.runs:
        player = player_for(config)
        return {config.run or str(player.folder if isinstance(player, StoredAgent) else None): player}
    if config.run is not None or config.algo is not None:
        raise UsageError("Give either runs=, or run= or algo= for one policy.")
    load_torch()
    return {ref: player_at(ref, "runs") for given in config.runs for ref in _expanded(given)}


def _expanded(ref: str) -> list[str]:
    """A folder of runs stands for each of them."""
    folder = Path(ref).expanduser()
    is_one = refs.names_function(ref) or refs.holds_policy(folder) or (folder / "study.yaml").is_file()
    return [ref] if is_one else sorted(map(str, find_runs(folder))) or [ref]


def _task(
    config: EvaluateConfig, players: dict[str, Player], config_dirs: Sequence[str]
) -> tuple[RunConfig, EnvConfig]:
    """What all play, and the env whose observations a function sees."""
    agents = [player for player in players.values() if isinstance(player, StoredAgent)]
    names_env = config.env is not None and (config.runs or config.run is not None)
    if names_env or not agents:
        task = named_env(config, next(iter(players)), config_dirs)
        return task, task.evaluation_env()
    task = agents[0].run_config
    if len(agents) == len(players):
        return task, task.evaluation_env()
    # The run may have added wrappers for its own policy, which a function doesn't expect.
    with contextlib.suppress(UsageError):
        alone = env_alone(task.env.name, config_dirs).evaluation_env()
        if alone.id == task.evaluation_env().id:
            return task, alone
    note(f"There is no file for env={task.env.name} here, so a function sees what the first run sees.")
    return task, task.evaluation_env()


def _evaluators(
    entrants: list[Entrant], task: RunConfig, changes: Tree, without_scenario: Tree | None
) -> list[Evaluator[Player]]:
    evaluators = []
    # Working these out may make envs, so it is done once, and only if a policy needs it.
    usual_configs: list[RunConfig] = []
    for index, (entrant, config) in enumerate(zip(entrants, on_one_task(entrants, task, changes), strict=True)):
        with _named(None, entrant.name):
            evaluator = Evaluator(entrant.player, config)
            if without_scenario is not None and not _has_own_spaces(evaluator):
                usual_configs = usual_configs or on_one_task(entrants, task, without_scenario)
                usual = Evaluator(entrant.player, usual_configs[index])
                _require_same_spaces(evaluator.layout, usual.layout)
        if config.eval.cases and "episodes" in changes.get("eval", {}):
            note_once("Where eval.cases lists the episodes, their number is that of the cases.")
        evaluators.append(evaluator)
    return evaluators


def _has_own_spaces(evaluator: Evaluator[Player]) -> bool:
    """Then the env need not be made without the scenario, which may take files that aren't here."""
    agent = evaluator.agent
    return isinstance(agent, StoredAgent) and all(
        agent.policy_of(group).spec.action_space == group.spec.action_space for group in evaluator.layout.groups
    )


def _require_same_spaces(layout: Layout, usual: Layout) -> None:
    """An observation's bounds may differ, as they often follow the data."""
    known = [(group.spec.shapes(), group.spec.action_space) for group in usual.groups]
    for group in layout.groups:
        if (group.spec.shapes(), group.spec.action_space) not in known:
            raise UsageError(f"It changes the spaces, from {usual.groups[0].spec} to {group.spec}.")


@contextlib.contextmanager
def _named(scenario: str | None, policy: str | None = None) -> Iterator[None]:
    try:
        yield
    except RlcliError as error:
        places = [f"Scenario {scenario}"] if scenario else []
        if policy and policy not in str(error):
            places.append(policy)
        error.args = (": ".join([*places, str(error)]), *error.args[1:])
        raise


def _game(evaluator: Evaluator[Player], played: Played) -> Game:
    seat, episode = played
    seed, score = evaluator.seed_of(episode.index), score_in(played, evaluator.config.metric)
    return Game(episode.index, seed, return_in(played), score, episode.length, episode.info, episode.cut, seat)
