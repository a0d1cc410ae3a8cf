"""One copy of an env, playing seeded episodes and writing its seats' rows of the board."""

import contextlib
import hashlib
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable

import numpy as np

from rlcli.base.state import State
from rlcli.envs.apis import ResetOptions
from rlcli.envs.board import Board, Seats
from rlcli.envs.copies import Episode, Finished, Outcome, Plan
from rlcli.envs.global_state import GlobalState
from rlcli.envs.infos import numbers_in, values_in
from rlcli.envs.schedules import reset_options_at
from rlcli.envs.snapshots import restore, snapshot
from rlcli.envs.steppers.saved_stack import saved_layers
from rlcli.envs.witness import Witness
from rlcli.envs.wrappers.stack import Stack


class DecodedActions(dict[Seats, list[object]]):
    """For each group, its seats' actions as the env takes them. Decoding many costs little more than decoding one."""

    def __init__(self, board: Board) -> None:
        super().__init__({seats: [None] * seats.count for seats in board.groups})

    def decode(self, copies: range) -> None:
        """Bring these copies' actions up to date with the board."""
        for seats, actions in self.items():
            rows = seats.rows(copies)
            actions[rows] = seats.spec.actions.decode_each(seats.action[rows])


class Copy(ABC):
    """What a copy does whatever its env's API. A subclass for each API resets and steps the env.

    It logs the open episode's actions. Unless the env offers its state, only replaying them restores the episode.
    """

    def __init__(self, plan: Plan, board: Board, index: int, actions: DecodedActions) -> None:
        self.plan = plan
        self.board = board
        self.index = index
        self._actions = actions
        # The indices of the episodes that fall to this copy.
        self._episodes = plan.episodes[index :: plan.copies]
        # Each agent's group of seats, and its row there.
        self._seat_of: dict[Hashable, tuple[Seats, int]] = {}
        for seats in board.groups:
            for place, agent in enumerate(seats.group.agents):
                self._seat_of[agent] = seats, seats.rows(index).start + place
        # For each group, this copy's part of the board's actions: [agents, action size].
        self._action_rows = [seats.action[seats.rows(index)] for seats in board.groups]
        self._action_bytes = [rows.data for rows in self._action_rows]
        self._logs_actions = plan.training and plan.config.replay_on_resume
        self._log_limit = plan.config.replay_limit or math.inf
        self._witness = Witness(board, [seats.rows(index) for seats in board.groups])
        # One copy is evidence enough.
        self._has_witness = self._logs_actions and index == 0

        # The open episode: its place among this copy's, the run's progress when it began, and its steps so far.
        self._number = 0
        self._progress = 0.0
        self._length = 0
        # None once the episode has outgrown `env.replay_limit`.
        self._action_log: bytearray | None = bytearray()
        # Whether `max_steps`, and not the env, has ended it.
        self._was_cut = False
        # Each agent's latest info, and in a traced plan what the latest step came to.
        self._infos: dict[Hashable, object] = {}
        self.outcome = Outcome(self._episodes.start, {}, {})

        # False while the copy is paused, and once it has played all its episodes.
        self._playing = False
        self._paused_seats: list[tuple[Seats, int]] = []
        # The env's state as it was closed, if it offers one.
        self._last_snapshot: State = {}
        self._make_env()

    @abstractmethod
    def _reset_env(self, seed: int, options: ResetOptions) -> None:
        """Reset the env, and write the first observations."""

    @abstractmethod
    def _step_env(self, cut: bool) -> list[object] | None:
        """Step the env with the board's actions. If that ends its episode, or `cut` does, return the last infos."""

    def _make_env(self) -> None:
        self._stack = Stack(self.plan.config, self.plan.training, render=self.plan.watch is not None)
        self.env = self._stack.env
        self.guard = self._stack.guard
        self._env_is_unused = True
        self._global_state: GlobalState | None = None
        if self.board.groups[0].spec.state_size:
            specs = {agent: seats.spec for agent, (seats, _) in self._seat_of.items()}
            self._global_state = GlobalState(self.env, specs)

    def start(self) -> None:
        self._begin_episode(0, float(self.board.progress[0]), new_env=True)
        if self._has_witness:
            self._witness.note_game(self._episodes.start)

    def step(self, finished: Finished) -> int:
        """Take one step, add any game that it ends to `finished`, and return the number of steps taken."""
        if not self._playing:
            self._clear_rows()
            return 0
        if self._logs_actions and self._action_log is not None:
            for rows in self._action_bytes:
                self._action_log += rows
            if len(self._action_log) > self._log_limit:
                self._action_log = None
        self._length += 1
        cut = self._length == self.plan.max_steps
        if self.guard.is_needed:
            with self.guard:
                last_infos = self._step_env(cut)
        else:
            last_infos = self._step_env(cut)
        if self.plan.watch:
            self._show()
        if self.plan.is_traced:
            infos = {agent: values_in(info) for agent, info in self._infos.items()}
            self.outcome = Outcome(self._episodes[self._number], self._returns(), infos)
        if last_infos is None:
            if self._witness.is_watching:
                self._witness.note_step()
            return 1

        episode = Episode(self._episodes[self._number], self._returns(), self._length, self._numbers(last_infos))
        episode.cut = self._was_cut
        if self.plan.layout.competitive and not self.plan.training:
            episode.info_by_agent = {agent: self._numbers_of(agent) for agent in episode.returns}
        # After a cut the wrappers are still in mid-game, and one of them might carry that game on.
        game_is_over = self._begin_episode(self._number + 1, float(self.board.progress[0]), new_env=cut)
        if self._witness.is_watching:
            self._witness.note_step()
        if game_is_over:
            finished.append(episode)
            if self._has_witness:
                self._witness.note_game(int(self.board.episode[self.index]))
            if self.plan.pauses:
                self._pause()
        return 1

    def _returns(self) -> dict[Hashable, float]:
        return {agent: statistics.episode_return for agent, statistics in self._stack.statistics.items()}

    def _numbers(self, last_infos: list[object]) -> dict[str, float]:
        totals = (statistics.totals() for statistics in self._stack.info_statistics.values())
        return numbers_in(last_infos) | numbers_in(totals)

    def _numbers_of(self, agent: Hashable) -> dict[str, float]:
        statistics = self._stack.info_statistics.get(agent)
        return numbers_in([self._infos.get(agent)]) | numbers_in([statistics.totals()] if statistics else [])

    def _begin_episode(self, number: int, progress: float, new_env: bool) -> bool:
        """Reset for this copy's episode `number`. With `new_env`, use an env that has played nothing.

        Returns False if a wrapper carried the same game on instead, as after a lost life.
        """
        rebuilds = not self._env_is_unused and (new_env or self.plan.layout.rebuild)
        if rebuilds:
            self._close_env()
            self._make_env()
        self._env_is_unused = False
        self._was_cut = False

        index = self._episodes.start + number * self._episodes.step
        games_before = self._stack.games_begun
        self._stack.set_progress(progress)
        with self.guard if self.guard.is_needed else contextlib.nullcontext():
            self._reset_env(self.plan.seed_of(index), reset_options_at(self.plan.options_of(index), progress))
        if not rebuilds and self._stack.games_begun == games_before:
            # Schedules hold still for a whole game.
            self._stack.set_progress(self._progress)
            return False

        self._number = number
        self._progress = progress
        self._length = 0
        self._action_log = bytearray()
        self.board.episode[self.index] = index
        self._playing = index in self._episodes
        if not self._playing:
            for seats, seat in self._seat_of.values():
                seats.acting[seat] = False
        elif self.plan.watch:
            self._show()
        return True

    def _show(self) -> None:
        assert self.plan.watch is not None
        with self.guard:
            self.plan.watch(self.env)

    def _pause(self) -> None:
        self._playing = False
        self._paused_seats = [(seats, seat) for seats, seat in self._seat_of.values() if seats.acting[seat]]
        for seats, seat in self._paused_seats:
            seats.acting[seat] = False

    def release(self) -> None:
        self._playing = True
        for seats, seat in self._paused_seats:
            seats.acting[seat] = True

    def _clear_rows(self) -> None:
        """Erase what the previous step wrote, apart from the observations."""
        for seats in self.board.groups:
            rows = seats.rows(self.index)
            seats.reward[rows] = 0
            seats.terminated[rows] = False
            seats.truncated[rows] = False
            seats.acting[rows] = False

    def _ask_to_act(self, agent: Hashable, observation: object, info: object) -> None:
        seats, seat = self._seat_of[agent]
        seats.spec.write(seats.inputs, seat, observation, info)
        seats.acting[seat] = True
        self._infos[agent] = info

    def _end_episode_of(self, agent: Hashable, observation: object, info: object, terminated: bool) -> None:
        seats, seat = self._seat_of[agent]
        seats.write_final(seat, observation, info, terminated)
        self._infos[agent] = info
        seats.terminated[seat] = terminated
        seats.truncated[seat] = not terminated
        seats.acting[seat] = False

    def _write_global_state(self, state: np.ndarray, after_step: bool) -> None:
        """Give every seat `state`. After a step it is also the final state, should a seat's episode have ended."""
        for seats in self.board.groups:
            rows = seats.rows(self.index)
            seats.inputs["state"][rows] = state
            if after_step:
                seats.final["state"][rows] = state

    def _fingerprint(self) -> str:
        """A hash of which seats are to act, and of what they see."""
        digest = hashlib.sha256()
        for seats, seat in self._seat_of.values():
            if seats.acting[seat]:
                for array in seats.inputs.values():
                    digest.update(array[seat].tobytes())
            digest.update(b"|")
        return digest.hexdigest()[:16]

    def state_dict(self) -> State:
        return {
            "number": self._number,
            "progress": self._progress,
            "length": self._length,
            "actions": np.frombuffer(bytes(self._action_log or b""), np.float32),
            "is_too_long": self._action_log is None,
            "stretches": self._witness.state_dict(),
            "observation": self._fingerprint(),
            **self._snapshot(),
        }

    def _board_rows(self) -> list[np.ndarray]:
        """This copy's part of what the collector reads before a step."""
        groups = self.board.groups
        return [array[seats.rows(self.index)] for seats in groups for array in (seats.acting, *seats.inputs.values())]

    def _snapshot(self) -> State:
        if self._stack.is_closed:
            return self._last_snapshot
        layers = saved_layers(self._stack)
        if not layers or self._env_is_unused:
            return {}
        with self.guard:
            return snapshot(layers, self._board_rows())

    def _restore(self, state: State) -> bool:
        """Give the env back its own state, if it gave one."""
        with self.guard:
            rows = restore(saved_layers(self._stack), state)
        if rows is None:
            return False
        for own, values in zip(self._board_rows(), rows, strict=True):
            own[:] = values
        self._length = state["length"]
        self._action_log = None if state["is_too_long"] else bytearray(state["actions"].tobytes())
        return True

    def load_state_dict(self, state: State) -> bool:
        """Restore or replay the open episode. If a replay leads elsewhere, start afresh and return False."""
        self._witness.load_state_dict(state.get("stretches", []))
        self._begin_episode(state["number"], state["progress"], new_env=True)
        if "snapshot" in state and self._restore(state):
            return True
        if self._logs_actions:
            self._replay(state["actions"])
        in_same_episode = self._number == state["number"]
        if in_same_episode and self._length == state["length"] and self._fingerprint() == state["observation"]:
            return True
        # If no step was replayed, the copy stands at the start of an episode already.
        if self._length or not in_same_episode:
            self._begin_episode(state["number"] + 1, float(self.board.progress[0]), new_env=True)
        return False

    def _replay(self, log: np.ndarray) -> None:
        """`log` is flat. It holds, for each step in turn, every group's rows of actions."""
        group_ends = np.cumsum([rows.size for rows in self._action_rows])
        for actions in log.reshape(-1, group_ends[-1]):
            for rows, values in zip(self._action_rows, np.split(actions, group_ends[:-1]), strict=True):
                rows[:] = values.reshape(rows.shape)
            self._actions.decode(range(self.index, self.index + 1))
            self.step(finished=[])

    def close(self) -> None:
        if self.plan.training:
            self._last_snapshot = self._snapshot()
        self._close_env()

    def _close_env(self) -> None:
        if not self._stack.is_closed:
            del self.env, self._global_state
            self._stack.close()
