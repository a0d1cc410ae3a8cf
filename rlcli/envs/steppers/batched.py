"""The stepper of a ready-made Gymnasium VectorEnv, which holds all the copies in one object."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from rlcli.base.errors import RlcliError, RunError, explain
from rlcli.base.seeds import derive
from rlcli.base.state import State
from rlcli.envs.apis import SOLO, Info
from rlcli.envs.board import Board
from rlcli.envs.copies import Episode, Plan, numbers_in
from rlcli.envs.schedules import reset_options_at
from rlcli.envs.wrappers.stack import Stack


class BatchedStepper:
    """A `Stepper` whose copies reset themselves. So it is seeded once, and a resume starts new episodes.

    Each copy has one seat, so every array here has the shape [copies].
    """

    def __init__(self, plan: Plan, board: Board) -> None:
        self._plan = plan
        self._board = board
        self._seats = board.groups[0]
        env = Stack(plan.config, plan.training, render=plan.watch is not None).env
        assert isinstance(env, VectorEnv)
        self.env = env
        self._autoreset = AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        # Counted so that each resume has a new seed.
        self._starts = 0

    def start(self) -> None:
        plan = self._plan
        with _reporting_failure():
            options = reset_options_at(plan.config.reset_options, float(self._board.progress[0]))
            # Halved, as the env adds each copy's index to it, and the sum must still fit an int32.
            seed = derive(plan.seed, plan.purpose, self._starts) // 2
            observations, infos = self.env.reset(seed=seed, options=options)
            self._starts += 1
            self._returns = np.zeros(plan.copies)
            self._lengths = np.zeros(plan.copies, int)
            # The copies whose episode was cut short, and which the env has not reset since.
            self._awaiting_reset = np.zeros(plan.copies, bool)
            self._board.episode[:] = plan.episodes.start + plan.episodes.step * np.arange(plan.copies)
            self._write_inputs(observations, infos, ready=np.ones(plan.copies, bool))

    def step(self) -> tuple[int, list[Episode]]:
        seats = self._seats
        with _reporting_failure():
            # The env steps every copy, but only the steps of those that were asked for an action count.
            acted = seats.acting.copy()
            observations, rewards, terminated, truncated, infos = self.env.step(self._batch_of_actions())
            self._returns += rewards * acted
            self._lengths += acted
            ended = np.logical_or(terminated, truncated)
            cut = acted & ~ended & (self._lengths == self._plan.max_steps)
            seats.reward[:] = rewards * acted
            seats.terminated[:] = acted & terminated
            seats.truncated[:] = (acted & truncated) | cut

            by_copy = list(iterate(self.env.observation_space, observations))
            finished = []
            for copy in np.flatnonzero((acted & ended) | cut).tolist():
                if ended[copy] and self._autoreset == AutoresetMode.SAME_STEP:
                    # The env has reset this copy already, and put the end of its episode among the infos.
                    observation, info = infos["final_obs"][copy], _info_of(infos["final_info"], copy)
                else:
                    observation, info = by_copy[copy], _info_of(infos, copy)
                finished.append(self._finish_episode(copy, observation, info, bool(cut[copy])))

            self._prepare_next_step(observations, infos, ended, cut)
        return int(acted.sum()), finished

    def _batch_of_actions(self) -> object:
        space = self.env.single_action_space
        actions = [self._seats.spec.actions.decode(row) for row in self._seats.action]
        batch: Any = create_empty_array(space, len(actions))
        return concatenate(space, actions, batch)

    def _finish_episode(self, copy: int, observation: object, info: Info, cut: bool) -> Episode:
        """Write the copy's final observation, and move it on to its next episode."""
        self._seats.spec.write(self._seats.final, copy, observation, info)
        index = int(self._board.episode[copy])
        episode = Episode(index, {SOLO: float(self._returns[copy])}, int(self._lengths[copy]), numbers_in([info]), cut)
        self._returns[copy] = 0
        self._lengths[copy] = 0
        self._board.episode[copy] += self._plan.copies * self._plan.episodes.step
        return episode

    def _prepare_next_step(self, observations: object, infos: Info, ended: np.ndarray, cut: np.ndarray) -> None:
        """Do the resets that the env leaves to its caller, and write what each copy sees next."""
        if self._autoreset == AutoresetMode.DISABLED and ended.any():
            observations, infos = self.env.reset(options={"reset_mask": ended})
        # One copy can't be reset on demand, so a cut copy waits until it ends by itself or all the others wait too.
        self._awaiting_reset = (self._awaiting_reset | cut) & ~ended
        ready = ~self._awaiting_reset
        if self._autoreset == AutoresetMode.NEXT_STEP:
            # The next step only resets these copies, and ignores their actions.
            ready &= ~ended
        self._write_inputs(observations, infos, ready)

        out_of_episodes = self._board.episode >= self._plan.episodes.stop
        if self._awaiting_reset.any() and (self._awaiting_reset | out_of_episodes).all():
            self._awaiting_reset[:] = False
            observations, infos = self.env.reset()
            self._write_inputs(observations, infos, ready=np.ones(self._plan.copies, bool))

    def _write_inputs(self, observations: object, infos: Info, ready: np.ndarray) -> None:
        """Write every copy's observation. Those that are `ready`, and have an episode to play, act next."""
        seats = self._seats
        for copy, observation in enumerate(iterate(self.env.observation_space, observations)):
            seats.spec.write(seats.inputs, copy, observation, _info_of(infos, copy))
        seats.acting[:] = ready & (self._board.episode < self._plan.episodes.stop)
        if self._plan.watch and seats.acting[0]:
            self._plan.watch(self.env)

    def release(self) -> None:
        """Its copies can't pause, so there are none to release."""

    def state_dict(self) -> list[State]:
        return [{"starts": self._starts}]

    def load_state_dict(self, states: list[State]) -> list[bool]:
        with _reporting_failure():
            self._starts = states[0]["starts"]
        self.start()
        return [False] * self._plan.copies

    def close(self) -> None:
        with contextlib.suppress(Exception):
            self.env.close()


@contextlib.contextmanager
def _reporting_failure() -> Iterator[None]:
    """The env doesn't say which of its copies failed, so the message names the first."""
    try:
        yield
    except RlcliError:
        raise
    except Exception as error:
        raise RunError(f"copy 0 of the env failed. {explain(error)}") from error


def _info_of(infos: Mapping[str, Any], copy: int) -> Info:
    """One copy's info. A VectorEnv gives an array for each `key`, and under `_key`, which copies have that key."""
    info = {}
    for key, values in infos.items():
        if not isinstance(values, np.ndarray) or key.startswith("_"):
            continue
        if f"_{key}" not in infos or infos[f"_{key}"][copy]:
            info[key] = values[copy]
    return info
