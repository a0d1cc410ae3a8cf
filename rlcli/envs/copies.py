"""One copy of an env, playing seeded episodes and writing its seats' rows of the board."""

import hashlib
import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rlcli.base.seeds import derive
from rlcli.envs.board import Board, Seats
from rlcli.envs.config import EnvConfig
from rlcli.envs.layout import GlobalState, Layout
from rlcli.envs.wrappers.stack import Stack, options_at

ENDLESS = range(2**62)


@dataclass(frozen=True)
class Plan:
    """What a batch of copies plays. Copy `i` of `n` takes `episodes[i::n]`, each seeded by its own index."""

    config: EnvConfig
    layout: Layout
    seed: int
    copies: int
    purpose: str = "train"
    episodes: range = ENDLESS
    max_steps: int = 0
    # Called with the env after each reset and step, in this process.
    watch: Callable[[Any], None] | None = None
    # Whether a copy that has finished a game waits, at the start of the next, to be released.
    pauses: bool = False

    @property
    def training(self) -> bool:
        return self.purpose == "train"


@dataclass
class Episode:
    """A whole game, scored in the env's raw rewards."""

    index: int
    returns: dict[Any, float]
    length: int
    info: dict[str, float] = field(default_factory=dict)
    cut: bool = False

    @property
    def mean_return(self) -> float:
        return sum(self.returns.values()) / len(self.returns)


def numbers_in(infos: list[Any]) -> dict[str, float]:
    """The mean of each finite number in these infos."""
    found: dict[str, list[float]] = {}
    for info in infos:
        for key, value in info.items() if isinstance(info, Mapping) else ():
            if isinstance(value, np.ndarray) and value.shape in ((), (1,)):
                value = value.item()
            if isinstance(value, numbers.Real | np.bool_) and np.isfinite(float(value)):
                found.setdefault(str(key), []).append(float(value))
    return {key: sum(values) / len(values) for key, values in found.items()}


class Copy:
    """Keeps the open episode's actions, since replaying them from its seed is the only faithful way to restore it."""

    def __init__(self, plan: Plan, board: Board, index: int) -> None:
        self.plan, self.board, self.index = plan, board, index
        self.episodes = plan.episodes[index :: plan.copies]
        self.seats: dict[Any, tuple[Seats, int]] = {
            agent: (seats, seats.rows(index).start + place)
            for seats in board.groups
            for place, agent in enumerate(seats.group.agents)
        }
        self._actions = [seats.action[seats.rows(index)] for seats in board.groups]
        self._keeps_actions = plan.training and plan.config.replay_on_resume
        self.number, self.progress, self.length, self.playing = 0, 0.0, 0, False
        self._log = bytearray()
        self._build()

    def _reset(self, seed: int, options: Any) -> None:
        """Reset the env, and show the first observations."""
        raise NotImplementedError

    def _step(self, cut: bool) -> list[Any] | None:
        """Step the env with the board's actions. If that ends its episode, or `cut` does, return the last infos."""
        raise NotImplementedError

    def _build(self) -> None:
        self.stack = Stack(self.plan.config, self.plan.training, render=self.plan.watch is not None)
        self.env, self._is_new = self.stack.env, True
        self._tally = next(iter(self.stack.tallies.values()))
        specs = {agent: seats.spec for agent, (seats, _) in self.seats.items()}
        self._global_state = GlobalState(self.env, specs) if self.board.groups[0].spec.state_size else None

    def start(self) -> None:
        self._begin(0, float(self.board.progress[0]), fresh=True)

    def step(self, finished: list[Episode]) -> int:
        """Take one step, add any game that it ends to `finished`, and return the number of steps taken."""
        if not self.playing:
            self._clear()
            return 0
        if self._keeps_actions:
            for rows in self._actions:
                self._log += rows.tobytes()
        self.length += 1
        cut = self.length == self.plan.max_steps
        infos = self._step(cut)
        if self.plan.watch:
            self.plan.watch(self.env)
        if infos is not None:
            returns = {agent: tally.score for agent, tally in self.stack.tallies.items()}
            episode = Episode(self.episodes[self.number], returns, self.length, numbers_in(infos), self._was_cut)
            if self._begin(self.number + 1, float(self.board.progress[0]), fresh=cut):
                finished.append(episode)
                if self.plan.pauses:
                    self._pause()
        return 1

    def _pause(self) -> None:
        self._waiting = [(seats, seat) for seats, seat in self.seats.values() if seats.acting[seat]]
        self.playing = False
        for seats, seat in self._waiting:
            seats.acting[seat] = False

    def release(self) -> None:
        self.playing = True
        for seats, seat in self._waiting:
            seats.acting[seat] = True

    def _begin(self, number: int, progress: float, fresh: bool) -> bool:
        """Reset for episode `number`. False if a wrapper carried the game on instead, as after a lost life."""
        config, resets = self.plan.config, self._tally.resets
        if not self._is_new and (fresh or self.plan.layout.rebuild):
            self.env.close()
            self._build()
            resets = -1
        self._is_new = self._was_cut = False
        index = self.episodes.start + number * self.episodes.step
        self.stack.set_progress(progress)
        self._reset(derive(self.plan.seed, self.plan.purpose, index), options_at(config.reset_options, progress))
        if self._tally.resets == resets:
            self.stack.set_progress(self.progress)
            return False
        self.number, self.progress, self.length, self._log = number, progress, 0, bytearray()
        self.board.episode[self.index] = index
        self.playing = index in self.episodes
        if not self.playing:
            for seats, seat in self.seats.values():
                seats.acting[seat] = False
        elif self.plan.watch:
            self.plan.watch(self.env)
        return True

    def _clear(self) -> None:
        for seats in self.board.groups:
            rows = seats.rows(self.index)
            seats.reward[rows] = seats.terminated[rows] = seats.truncated[rows] = seats.acting[rows] = 0

    def _show(self, agent: Any, observation: Any, info: Any) -> None:
        seats, seat = self.seats[agent]
        seats.spec.write(seats.inputs, seat, observation, info)
        seats.acting[seat] = True

    def _end(self, agent: Any, observation: Any, info: Any, terminated: bool) -> None:
        seats, seat = self.seats[agent]
        if observation is None:
            for name, final in seats.final.items():
                final[seat] = seats.inputs[name][seat]
        else:
            seats.spec.write(seats.final, seat, observation, info)
        seats.terminated[seat], seats.truncated[seat], seats.acting[seat] = terminated, not terminated, False

    def _share_state(self, observations: Callable[[], dict[Any, Any]], stepped: bool) -> None:
        if self._global_state:
            state = self._global_state.read(observations())
            for seats in self.board.groups:
                seats.inputs["state"][seats.rows(self.index)] = state
                if stepped:
                    seats.final["state"][seats.rows(self.index)] = state

    def _fingerprint(self) -> str:
        digest = hashlib.sha256()
        for seats, seat in self.seats.values():
            for array in seats.inputs.values() if seats.acting[seat] else ():
                digest.update(array[seat].tobytes())
            digest.update(b"|")
        return digest.hexdigest()[:16]

    def state(self) -> dict[str, Any]:
        actions = np.frombuffer(bytes(self._log), np.float32)
        position = {"number": self.number, "progress": self.progress, "length": self.length}
        return {**position, "actions": actions, "observation": self._fingerprint()}

    def restore(self, state: dict[str, Any]) -> bool:
        """Replay the open episode. If that doesn't lead to the saved observation, start afresh and return False."""
        self._begin(state["number"], state["progress"], fresh=True)
        widths = np.cumsum([rows.size for rows in self._actions])
        for actions in state["actions"].reshape(-1, widths[-1]) if self._keeps_actions else ():
            for rows, values in zip(self._actions, np.split(actions, widths[:-1]), strict=True):
                rows[:] = values.reshape(rows.shape)
            self.step([])
        if (self.number, self.length, self._fingerprint()) == (state["number"], state["length"], state["observation"]):
            return True
        if self.length or self.number != state["number"]:
            self._begin(state["number"] + 1, float(self.board.progress[0]), fresh=True)
        return False

    def close(self) -> None:
        self.env.close()


class SingleCopy(Copy):
    def _reset(self, seed: int, options: Any) -> None:
        (self._agent, (self._seats, self._seat)), *_ = self.seats.items()
        observation, info = self.env.reset(seed=seed, options=options)
        self._show(self._agent, observation, info)
        self._share_state(lambda: {self._agent: observation}, stepped=False)

    def _step(self, cut: bool) -> list[Any] | None:
        seats, seat = self._seats, self._seat
        observation, reward, terminated, truncated, info = self.env.step(seats.spec.actions.decode(seats.action[seat]))
        seats.reward[seat] = reward
        if self._global_state:
            self._share_state(lambda: {self._agent: observation}, stepped=True)
        if terminated or truncated or cut:
            self._was_cut = not (terminated or truncated)
            self._end(self._agent, observation, info, bool(terminated))
            return [info]
        seats.terminated[seat] = seats.truncated[seat] = False
        seats.spec.write(seats.inputs, seat, observation, info)
        return None


class ParallelCopy(Copy):
    def _reset(self, seed: int, options: Any) -> None:
        observations, infos = self.env.reset(seed=seed, options=options)
        for agent in self.env.agents:
            self._show(agent, observations[agent], infos.get(agent))
        self._share_state(lambda: observations, stepped=False)

    def _step(self, cut: bool) -> list[Any] | None:
        actions = {
            agent: seats.spec.actions.decode(seats.action[seat])
            for agent, (seats, seat) in self.seats.items()
            if seats.acting[seat]
        }
        self._clear()
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        staying = {agent for agent in self.env.agents if not (terminations.get(agent) or truncations.get(agent))}
        self._was_cut = cut and bool(staying)
        for agent, (seats, seat) in self.seats.items():
            if agent in actions:
                seats.reward[seat] = rewards.get(agent, 0.0)
            if agent in staying and not cut:
                self._show(agent, observations[agent], infos.get(agent))
            elif agent in actions:
                vanished = agent not in staying and not truncations.get(agent)
                self._end(agent, observations.get(agent), infos.get(agent), bool(terminations.get(agent) or vanished))
        self._share_state(lambda: observations, stepped=True)
        return None if staying and not cut else [infos.get(agent) for agent in actions]


class TurnCopy(Copy):
    def _reset(self, seed: int, options: Any) -> None:
        self.env.reset(seed=seed, options=options)
        self._infos: list[Any] = []
        observation, *_, info = self.env.last()
        self._show(self.env.agent_selection, observation, info)
        self._share_state(self._everyones_view, stepped=False)

    def _everyones_view(self) -> dict[Any, Any]:
        return {agent: self.env.observe(agent) for agent in self.env.agents}

    def _step(self, cut: bool) -> list[Any] | None:
        env = self.env
        seats, seat = self.seats[env.agent_selection]
        self._clear()
        env.step(seats.spec.actions.decode(seats.action[seat]))
        self._share_state(self._everyones_view, stepped=True)
        while env.agents:
            agent = env.agent_selection
            # The reward is all that the agent has earned since its own last move.
            observation, reward, terminated, truncated, info = env.last()
            seats, seat = self.seats[agent]
            seats.reward[seat] = reward
            if not (terminated or truncated):
                break
            self._end(agent, observation, info, bool(terminated))
            self._infos.append(info)
            env.step(None)
        if env.agents and not cut:
            self._show(agent, observation, info)
            return None
        self._was_cut = bool(env.agents)
        for agent in env.agents:
            self._end(agent, None, None, terminated=False)
        return self._infos
