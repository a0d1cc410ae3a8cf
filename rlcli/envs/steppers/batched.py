"""The stepper of a ready-made Gymnasium VectorEnv, which holds all the copies in one object."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array

from rlcli.base.console import note_once
from rlcli.base.errors import FAILURES, RunError
from rlcli.base.seeds import derive
from rlcli.base.state import State
from rlcli.envs.apis import SOLO, Info, ResetOptions
from rlcli.envs.batches import autoreset_mode, info_of, observations_by_copy
from rlcli.envs.board import Board
from rlcli.envs.conventions import batched_mask_method
from rlcli.envs.copies import Episode, Finished, Plan, numbers_in
from rlcli.envs.guard import failure
from rlcli.envs.misfits import fitted
from rlcli.envs.schedules import reset_options_at
from rlcli.envs.spaces import MASK_KEY
from rlcli.envs.wrappers.stack import Stack


class BatchedStepper:
    """A `Stepper` whose copies reset themselves. So it is seeded once, and a resume starts new episodes.

    Each copy has one seat, so every array here has the shape [copies].
    """

    def __init__(self, plan: Plan, board: Board) -> None:
        self._plan = plan
        self._board = board
        self._seats = board.groups[0]
        # Counted so that each resume has a new seed.
        self._starts = 0
        # The copy whose values are being written, for messages. The env itself doesn't say which one failed.
        self._current_copy = 0
        self._make_env()

    def _make_env(self) -> None:
        plan = self._plan
        self._stack = Stack(plan.config, plan.training, render=plan.watch is not None)
        assert isinstance(self._stack.env, VectorEnv)
        self.env = self._stack.env
        self._autoreset = autoreset_mode(self.env)
        # Options reach an episode only through a reset that is called here.
        self._resets_here = self._autoreset == AutoresetMode.DISABLED or bool(plan.config.reset_options)
        self._masks = batched_mask_method(self.env) if plan.config.mask_method else None

    @contextlib.contextmanager
    def _calling_env(self) -> Iterator[None]:
        guard = self._stack.guard
        try:
            with guard if guard.is_needed else contextlib.nullcontext():
                yield
        except RunError:
            raise
        except FAILURES as error:
            raise failure(f"copy {self._current_copy} of the env", error) from error

    def _options(self) -> ResetOptions:
        return reset_options_at(self._plan.config.reset_options, float(self._board.progress[0]))

    def start(self) -> None:
        plan = self._plan
        with self._calling_env():
            # Halved, as the env adds each copy's index to it, and the sum must still fit an int32.
            seed = derive(plan.seed, plan.purpose, self._starts) // 2
            self._starts += 1
            self._returns = np.zeros(plan.copies)
            self._lengths = np.zeros(plan.copies, int)
            self._board.episode[:] = plan.episodes.start + plan.episodes.step * np.arange(plan.copies)
            self._reset_all(seed)

    def _reset_all(self, seed: int | None = None) -> None:
        observations, infos = self.env.reset(seed=seed, options=self._options())
        # The copies whose episode was cut short, and which the env has not reset since.
        self._awaiting_reset = np.zeros(self._plan.copies, bool)
        everyone = np.ones(self._plan.copies, bool)
        self._write_inputs(observations_by_copy(self.env, observations), infos, everyone)
        self._ask_to_act(everyone)

    def step(self) -> tuple[int, Finished]:
        seats = self._seats
        with self._calling_env():
            # The env steps every copy, but only the steps of those that were asked for an action count.
            acted = seats.acting.copy()
            observations, rewards, terminated, truncated, infos = self.env.step(self._batch_of_actions())
            rewards = fitted(rewards, acted.shape, self._returns.dtype, "batch of rewards")
            terminated = fitted(terminated, acted.shape, acted.dtype, "batch of terminations")
            truncated = fitted(truncated, acted.shape, acted.dtype, "batch of truncations")
            self._returns += rewards * acted
            self._lengths += acted
            ended = terminated | truncated
            cut = acted & ~ended & (self._lengths == self._plan.max_steps)
            seats.reward[:] = rewards * acted
            seats.terminated[:] = acted & terminated
            seats.truncated[:] = (acted & truncated) | cut

            by_copy = observations_by_copy(self.env, observations)
            finished: Finished = []
            for copy in np.flatnonzero((acted & ended) | cut).tolist():
                if ended[copy] and self._autoreset == AutoresetMode.SAME_STEP:
                    observation, info = self._end_before_autoreset(infos, copy)
                else:
                    observation, info = by_copy[copy], info_of(infos, copy)
                finished.append(self._finish_episode(copy, observation, info, bool(cut[copy])))

            self._prepare_next_step(by_copy, infos, ended, cut)
        return int(acted.sum()), finished

    def _end_before_autoreset(self, infos: Mapping[str, Any], copy: int) -> tuple[object, Info]:
        """The final observation and info of a copy that the env has reset already. It may have given neither."""
        if "final_info" in infos:
            final_info = infos["final_info"]
            info = info_of(final_info, copy) if isinstance(final_info, Mapping) else final_info[copy]
        else:
            # Any mask here is the next episode's.
            info = {key: value for key, value in info_of(infos, copy).items() if key != MASK_KEY}
        final = infos.get("final_obs")
        if final is None:
            if self._seats.truncated[copy]:
                note_once("Warning: the env's infos have no final_obs, so the observation before stands in for it.")
            return None, info
        # Gymnasium gives an array of objects, and others a batch like any other.
        is_batch = isinstance(final, Mapping | tuple)
        return (observations_by_copy(self.env, final) if is_batch else final)[copy], info

    def _batch_of_actions(self) -> object:
        space = self.env.single_action_space
        actions = [self._seats.spec.actions.decode(row) for row in self._seats.action]
        batch: Any = create_empty_array(space, len(actions))
        return concatenate(space, actions, batch)

    def _finish_episode(self, copy: int, observation: object, info: Info, cut: bool) -> Episode:
        """Write the copy's final observation, and move it on to its next episode."""
        self._current_copy = copy
        self._seats.write_final(copy, observation, info, bool(self._seats.terminated[copy]))
        self._current_copy = 0
        index = int(self._board.episode[copy])
        episode = Episode(index, {SOLO: float(self._returns[copy])}, int(self._lengths[copy]), numbers_in([info]), cut)
        self._returns[copy] = 0
        self._lengths[copy] = 0
        self._board.episode[copy] += self._plan.copies * self._plan.episodes.step
        return episode

    def _prepare_next_step(self, by_copy: list[object], infos: Info, ended: np.ndarray, cut: np.ndarray) -> None:
        """Do the resets that the env leaves to its caller, and write what each copy sees next."""
        # One copy can't be reset on demand, so a cut copy waits until it ends by itself or all the others wait too.
        self._awaiting_reset = (self._awaiting_reset | cut) & ~ended
        ready = ~self._awaiting_reset
        if self._resets_here and ended.any():
            # The infos of a partial reset say nothing of the other copies, so each row is written from its own call.
            self._write_inputs(by_copy, infos, ~ended)
            observations, infos = self.env.reset(options={**(self._options() or {}), "reset_mask": ended})
            self._write_inputs(observations_by_copy(self.env, observations), infos, ended)
        elif self._autoreset == AutoresetMode.NEXT_STEP:
            # The next step only resets the copies that have ended, and ignores their actions.
            self._write_inputs(by_copy, infos, ~ended)
            ready &= ~ended
        else:
            self._write_inputs(by_copy, infos, np.ones_like(ended))
        self._ask_to_act(ready)

        out_of_episodes = self._board.episode >= self._plan.episodes.stop
        if self._awaiting_reset.any() and (self._awaiting_reset | out_of_episodes).all():
            self._reset_all()

    def _write_inputs(self, by_copy: list[object], infos: Info, rows: np.ndarray) -> None:
        """Write the observation and the mask of each copy that `rows` marks."""
        seats = self._seats
        if self._masks:
            infos = {MASK_KEY: self._masks()}
        for copy in np.flatnonzero(rows).tolist():
            self._current_copy = copy
            seats.spec.write(seats.inputs, copy, by_copy[copy], info_of(infos, copy))
        self._current_copy = 0

    def _ask_to_act(self, ready: np.ndarray) -> None:
        """The copies that are `ready`, and have an episode to play, act next."""
        self._seats.acting[:] = ready & (self._board.episode < self._plan.episodes.stop)
        if self._plan.watch and self._seats.acting[0]:
            self._plan.watch(self.env)

    def release(self) -> None:
        """Its copies can't pause, so there are none to release."""

    def state_dict(self) -> list[State]:
        return [{"starts": self._starts}]

    def load_state_dict(self, states: list[State]) -> list[bool]:
        self._starts = states[0]["starts"]
        if self._stack.is_closed:
            self._make_env()
        self.start()
        return [False] * self._plan.copies

    def close(self) -> None:
        if not self._stack.is_closed:
            del self.env, self._masks
            self._stack.close()
