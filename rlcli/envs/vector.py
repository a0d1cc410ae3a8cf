"""A ready-made Gymnasium VectorEnv, standing in for all the copies at once."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import concatenate, create_empty_array, iterate

from rlcli.base.seeds import derive
from rlcli.envs.board import Board
from rlcli.envs.copies import Episode, Plan, numbers_in
from rlcli.envs.wrappers.stack import Stack, options_at
from rlcli.envs.wrappers.transform import SOLO


def _info_of(infos: dict[str, Any], copy: int) -> dict[str, Any]:
    arrays = {key: value for key, value in infos.items() if isinstance(value, np.ndarray) and not key.startswith("_")}
    return {key: value[copy] for key, value in arrays.items() if f"_{key}" not in infos or infos[f"_{key}"][copy]}


class VectorCopies:
    """Its copies reset themselves, so it is seeded once, and a resume starts new episodes."""

    index = 0

    def __init__(self, plan: Plan, board: Board) -> None:
        self.plan, self.board, self.seats = plan, board, board.groups[0]
        self.env = Stack(plan.config, plan.training, render=plan.watch is not None).env
        self.mode = AutoresetMode(self.env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))
        self.starts = 0

    def start(self) -> None:
        plan, count = self.plan, self.plan.copies
        options = options_at(plan.config.reset_options, float(self.board.progress[0]))
        observations, infos = self.env.reset(seed=derive(plan.seed, plan.purpose, self.starts) // 2, options=options)
        self.starts += 1
        self.scores, self.lengths, self.retired = np.zeros(count), np.zeros(count, int), np.zeros(count, bool)
        self.board.episode[:] = plan.episodes.start + plan.episodes.step * np.arange(count)
        self._show(observations, infos, np.ones(count, bool))

    def _show(self, observations: Any, infos: dict[str, Any], ready: np.ndarray) -> None:
        for copy, observation in enumerate(iterate(self.env.observation_space, observations)):
            self.seats.spec.write(self.seats.inputs, copy, observation, _info_of(infos, copy))
        self.seats.acting[:] = ready & (self.board.episode < self.plan.episodes.stop)
        if self.plan.watch and self.seats.acting[0]:
            self.plan.watch(self.env)

    def step(self, finished: list[Episode]) -> int:
        seats, space, plan = self.seats, self.env.single_action_space, self.plan
        acted = seats.acting.copy()
        actions = [seats.spec.actions.decode(row) for row in seats.action]
        blank: Any = create_empty_array(space, len(actions))
        batch = concatenate(space, actions, blank)
        observations, rewards, terminated, truncated, infos = self.env.step(batch)
        self.scores += rewards * acted
        self.lengths += acted
        ended = np.logical_or(terminated, truncated)
        cut = acted & ~ended & (self.lengths == plan.max_steps)
        seats.reward[:], seats.terminated[:] = rewards * acted, acted & terminated
        seats.truncated[:] = (acted & truncated) | cut
        latest = list(iterate(self.env.observation_space, observations))
        for copy in np.flatnonzero((acted & ended) | cut).tolist():
            same_step = self.mode == AutoresetMode.SAME_STEP and ended[copy]
            info = _info_of(infos["final_info"] if same_step else infos, copy)
            seats.spec.write(seats.final, copy, infos["final_obs"][copy] if same_step else latest[copy], info)
            index, score = int(self.board.episode[copy]), float(self.scores[copy])
            finished.append(Episode(index, {SOLO: score}, int(self.lengths[copy]), numbers_in([info]), bool(cut[copy])))
            self.scores[copy] = self.lengths[copy] = 0
            self.board.episode[copy] += plan.copies * plan.episodes.step
        if self.mode == AutoresetMode.DISABLED and ended.any():
            observations, infos = self.env.reset(options={"reset_mask": ended})
        # One copy can't be reset on demand, so a cut copy waits until it ends by itself or all the others wait too.
        self.retired = (self.retired | cut) & ~ended
        self._show(observations, infos, ~self.retired & ~(ended & (self.mode == AutoresetMode.NEXT_STEP)))
        if self.retired.any() and (self.retired | (self.board.episode >= plan.episodes.stop)).all():
            self.retired[:] = False
            observations, infos = self.env.reset()
            self._show(observations, infos, ~self.retired)
        return int(acted.sum())

    def state(self) -> dict[str, Any]:
        return {"starts": self.starts}

    def restore(self, state: dict[str, Any]) -> bool:
        self.starts = state["starts"]
        self.start()
        return False

    def close(self) -> None:
        self.env.close()
