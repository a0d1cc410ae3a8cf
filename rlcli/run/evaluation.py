"""Scoring an agent on seeded episodes of its own, which leave training untouched."""

import contextlib
import dataclasses
import functools
import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from rlcli.base.console import counted, plain
from rlcli.base.errors import RlcliError, RunError, UsageError, suggest
from rlcli.base.seeds import derive
from rlcli.data.actors import Actor, EpisodeStreams, FunctionActor, PolicyActor
from rlcli.data.batches import Rollout
from rlcli.data.collector import Collector
from rlcli.envs.batches.sizing import COUNT, with_copies
from rlcli.envs.board import Board, Seats
from rlcli.envs.config import EnvConfig
from rlcli.envs.copies import Episode, Plan
from rlcli.envs.infos import numbers_in
from rlcli.envs.layout import probe, probe_resized
from rlcli.envs.pool import Envs, started, worker_count
from rlcli.envs.repeatability import draw_from_global_generators
from rlcli.run.agent import StoredAgent
from rlcli.run.config import RunConfig
from rlcli.run.isolation import isolated
from rlcli.run.players import RANDOM, Player, Rule, opponent_at

# What `rlcli eval` writes, as JSON values.
Result = dict[str, Any]
# With more agents than this, their own returns are neither printed nor logged in training.
MAX_LISTED_AGENTS = 8
# An episode, and the agent whose seat the policy took in it: None if it played them all.
Played = tuple[Hashable, Episode]
# Given the envs after each step, with the transitions that it completed: a rollout for each group.
Listener = Callable[[Envs, list[Rollout]], None]
P = TypeVar("P", bound=Player)


class Evaluator(Generic[P]):
    """Making one checks that the agent, the evaluation env and the opponent fit together."""

    def __init__(self, agent: P, config: RunConfig) -> None:
        self.agent, self.config, self.env = agent, config.eval, config.evaluation_env()
        self.seed = config.seed if config.eval.seed is None else config.eval.seed
        self.opponent = opponent_at(config.eval.opponent)
        if isinstance(agent, Rule) and isinstance(self.opponent, Rule):
            # A rule's action then reaches the env as it is. Scaling there and back would turn 0 into 1e-8.
            self.env = self.env.model_copy(update={"scale_actions": False})
        probe_seed, small = derive(config.seed, "eval probe"), None
        with isolated():
            if self.config.resize_batch or self.env.batched:
                copies = 1 if self.config.cases else self._batch_size(min(self.config.n_envs, self.config.episodes))
                small = probe_resized(self.env, probe_seed, copies, training=False)
            self.layout = small or probe(self.env, probe_seed, training=False)
        # Whether a batched env is made with as many copies as are wanted.
        self._resizes = small is not None
        if config.eval.opponent != "random" and not self.layout.competitive:
            raise UsageError(
                f"eval.opponent needs a competitive game of several agents, and {self.env.name} is not one."
            )
        # Whether the env has turned out to need a process for each copy.
        self._needs_processes = False
        for player in (agent, self.opponent):
            if isinstance(player, StoredAgent):
                for group in self.layout.groups:
                    player.policy_of(group)

    def play(
        self, episodes: int | None = None, watch: Callable[[Any], None] | None = None, listener: Listener | None = None
    ) -> Result:
        """`watch` is shown the env at each step, and `listener` is given the agent's transitions."""
        return self.summarise(self.games(episodes, watch, listener))

    def games(
        self, episodes: int | None = None, watch: Callable[[Any], None] | None = None, listener: Listener | None = None
    ) -> list[Played]:
        """In a competitive game the agent takes each seat in turn, and the opponent all the others."""
        if not self.layout.can_play:
            raise UsageError(f"{self.env.name} has spaces but no step, so no episode can be played. Give env=ENV.")
        cases = self.config.cases or []
        count = len(cases[:episodes]) or episodes or self.config.episodes
        # A batch has one seed and one set of options, so it plays a case at a time.
        stride = count if cases and self.layout.batched else len(self._seats)
        played: list[Played] = []
        for offset in range(min(stride, count)):
            played += self._games_at(range(offset, count, stride), watch, listener)
        return sorted(played, key=lambda pair: pair[1].index)

    def _games_at(
        self, indices: range, watch: Callable[[Any], None] | None = None, listener: Listener | None = None
    ) -> list[Played]:
        """These episodes all give the agent the same seat."""
        seat = self._seats[indices.start % len(self._seats)]
        env, copies = self._env_for(len(indices), is_watched=watch is not None)
        plan = Plan(env, self.layout, self.seed, copies, "eval", indices, self.config.max_steps, watch)
        plan = dataclasses.replace(plan, cases=tuple(self.config.cases or ()), is_traced=listener is not None)
        with isolated(), contextlib.closing(self._started_envs(plan)) as envs:
            actors = [self._actors(envs.board, group, seat) for group in envs.board.groups]
            episodes = Collector(envs, actors).play(functools.partial(listener, envs) if listener else None)
        for episode in episodes:
            episode.info |= episode.info_by_agent.get(seat, {})
        return [(seat, episode) for episode in episodes]

    @property
    def _seats(self) -> Sequence[Hashable]:
        return self.layout.agents if self.layout.competitive else [None]

    def fails_to_repeat(self, game: Played) -> bool:
        """Whether that episode goes otherwise on a fresh env. A batch's depend on its size, so it isn't asked."""
        if self.layout.batched or not self.env.replay_on_resume or self.config.opponent == "human":
            return False
        _, episode = game
        with isolated():
            # An env that wrongly draws from these would otherwise draw the same again.
            draw_from_global_generators()
            (again,) = self._games_at(range(episode.index, episode.index + 1))
        return again[1].length != episode.length or not math.isclose(return_in(again), return_in(game), rel_tol=1e-6)

    def seed_of(self, episode: int) -> int | None:
        """What that episode's reset is given. A batched env's episodes have no seeds of their own."""
        cases = tuple(self.config.cases or ())
        plan = Plan(self.env, self.layout, self.seed, 1, "eval", cases=cases)
        return None if self.layout.batched else plan.seed_of(episode)

    def _env_for(self, episodes: int, is_watched: bool) -> tuple[EnvConfig, int]:
        """The env to play that many episodes on, and its number of copies."""
        # A user's rule may keep state from step to step. But a batch's episodes depend on its size, so that stays.
        is_users_rule = isinstance(self.agent, Rule) and self.agent is not RANDOM and not self.layout.batched
        one_at_a_time = is_watched or is_users_rule or self.config.opponent == "human"
        wanted = 1 if one_at_a_time else min(self.config.n_envs, episodes)
        if not self._resizes:
            return self.env, self.layout.copies or wanted
        copies = self._batch_size(wanted)
        return with_copies(self.env, copies), copies

    def _batch_size(self, wanted: int) -> int:
        """A batched env is made smaller for an evaluation, and never larger."""
        usual = self.env.kwargs.get(COUNT)
        return min(wanted, usual if isinstance(usual, int) else self.env.n_envs)

    def _started_envs(self, plan: Plan) -> Envs:
        """A simulator may allow one instance in a process. So where training had that, evaluation can have it too."""
        if self._needs_processes and not plan.watch:
            return started(plan.with_workers(plan.copies))
        training_workers = worker_count(dataclasses.replace(plan, copies=self.env.n_envs, watch=None))
        if plan.copies == 1:
            workers = 0
        elif training_workers == self.env.n_envs:
            workers = plan.copies
        else:
            workers = worker_count(plan)
        try:
            return started(plan.with_workers(workers))
        except RlcliError:
            # Training's one copy shared its process with no other. Workers are slow to start, so they come second.
            if workers or self.env.n_envs > 1 or self.env.exclusive or plan.watch or self.layout.batched:
                raise
        envs = started(plan.with_workers(plan.copies))
        self._needs_processes = True
        return envs

    def _actors(self, board: Board, seats: Seats, own_seat: Hashable) -> list[Actor]:
        """One group's: the agent, and in a competitive game the opponent."""
        own = self._actor(self.agent, seats, EpisodeStreams(board, seats, self.seed, "eval actions"))
        if own_seat is None:
            return [own]
        streams = EpisodeStreams(board, seats, self.seed, "opponent")
        opponent = self._actor(self.opponent, seats, streams, is_opponent=True)
        opponent.playing[:] = [agent != own_seat for agent in seats.group.agents] * board.copies
        return [own, opponent]

    def _actor(self, player: Player, seats: Seats, streams: EpisodeStreams, is_opponent: bool = False) -> Actor:
        if isinstance(player, Rule):
            name = f"The {'opponent' if is_opponent else 'policy'} {player.name}"
            return FunctionActor(seats, player.function, streams, name, clips=is_opponent)
        # An opponent acts as its own run was evaluated.
        config = player.run_config.eval if is_opponent else self.config
        noise = None if config.deterministic else streams
        return PolicyActor(seats, player.policy_of(seats.group), noise, explore=False)

    def summarise(self, played: list[Played]) -> Result:
        returns = [return_in(game) for game in played]
        result: Result = {
            "return_mean": float(np.mean(returns)),
            "return_std": float(np.std(returns)),
            "returns": returns,
            "lengths": [episode.length for _, episode in played],
            "cut": sum(episode.cut for _, episode in played),
            "info": numbers_in([episode.info for _, episode in played]),
        }
        if len(self.layout.agents) > 1:
            scores = {
                agent: [episode.returns[agent] for seat, episode in played if seat in (None, agent)]
                for agent in self.layout.agents
            }
            result["by_agent"] = {str(agent): float(np.mean(own)) for agent, own in scores.items() if own}
        if self.layout.competitive:
            result |= _outcomes(played) | {"opponent": self.config.opponent}
            by_seat = {agent: [pair for pair in played if pair[0] == agent] for agent in self.layout.agents}
            result["outcomes"] = {str(agent): _outcomes(own) for agent, own in by_seat.items() if own}
        metrics = result["info"] | {"return": result["return_mean"]}
        if self.config.metric not in metrics:
            problem = f"eval.metric={self.config.metric} is not a number in the env's last info, or in env.info."
            # Before the first step it is a mistake in the config, and after it a failure of the run.
            kind = RunError if isinstance(self.agent, StoredAgent) and self.agent.steps else UsageError
            raise kind(problem + suggest(self.config.metric, metrics))
        return result | {"metric": self.config.metric, "score": metrics[self.config.metric]}


def return_in(game: Played) -> float:
    seat, episode = game
    return episode.mean_return if seat is None else episode.returns[seat]


def score_in(game: Played, metric: str) -> float:
    """NaN if the episode's info lacked the metric."""
    return return_in(game) if metric == "return" else game[1].info.get(metric, math.nan)


def _outcomes(played: list[Played]) -> dict[str, int]:
    counts = {"wins": 0, "draws": 0, "losses": 0}
    for seat, episode in played:
        best_other = max(score for agent, score in episode.returns.items() if agent != seat)
        if episode.returns[seat] > best_other:
            counts["wins"] += 1
        elif episode.returns[seat] == best_other:
            counts["draws"] += 1
        else:
            counts["losses"] += 1
    return counts


def describe(result: Result) -> str:
    episodes = counted(len(result["returns"]), "episode")
    spread = f"± {plain(result['return_std'], 3)} (standard deviation)"
    text = f"return {plain(result['return_mean'])} {spread} over {episodes}"
    if result["metric"] != "return":
        text += f", {result['metric']} {plain(result['score'], 4)}"
    if result["cut"]:
        text += f"; {result['cut']} of them cut at eval.max_steps={max(result['lengths'])}"
    return "\n".join([text, *_describe_agents(result), *_describe_baseline(result)])


def _describe_agents(result: Result) -> Iterator[str]:
    by_agent = result.get("by_agent", {})
    if len(by_agent) > MAX_LISTED_AGENTS:
        return
    for agent, mean in by_agent.items():
        line = f"  {agent}: {plain(mean, 4)}"
        if "outcomes" in result:
            own = result["outcomes"][agent]
            counts = ", ".join(
                [counted(own["wins"], "win"), counted(own["draws"], "draw"), counted(own["losses"], "loss", "losses")]
            )
            line += f" ({counts} against {result['opponent']})"
        yield line


def _describe_baseline(result: Result) -> Iterator[str]:
    if baseline := result.get("baseline"):
        line = f"Baseline {baseline['run']}: {plain(baseline['score'])} on the same episodes."
        if baseline["difference"] is not None:
            line += f" The policy's difference from it: {plain(baseline['difference'], 4)}"
        low, high = baseline["difference_interval"]
        yield line if low is None else f"{line} (95% interval {plain(low, 4)} to {plain(high, 4)})"
