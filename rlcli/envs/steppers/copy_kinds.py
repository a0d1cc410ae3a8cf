"""How a copy resets and steps an env of each API: Gymnasium's, and PettingZoo's parallel and turn-based ones."""

from collections.abc import Hashable
from typing import Any

import gymnasium
from pettingzoo import AECEnv, ParallelEnv

from rlcli.envs.apis import SOLO, ResetOptions
from rlcli.envs.board import Board
from rlcli.envs.copies import Plan
from rlcli.envs.misfits import require_flags
from rlcli.envs.steppers.copy import Copy, DecodedActions


class SingleCopy(Copy):
    """One agent, which acts on every step."""

    env: gymnasium.Env

    def __init__(self, plan: Plan, board: Board, index: int, actions: DecodedActions) -> None:
        super().__init__(plan, board, index, actions)
        self._seats, self._seat = self._seat_of[SOLO]

    def _reset_env(self, seed: int, options: ResetOptions) -> None:
        observation, info = self.env.reset(seed=seed, options=options)
        self._ask_to_act(SOLO, observation, info)
        if self._global_state:
            self._write_global_state(self._global_state.read({SOLO: observation}), after_step=False)

    def _step_env(self, cut: bool) -> list[object] | None:
        seats, seat = self._seats, self._seat
        reward: Any
        observation, reward, terminated, truncated, info = self.env.step(self._actions[seats][seat])
        seats.reward[seat] = reward
        if self._global_state:
            self._write_global_state(self._global_state.read({SOLO: observation}), after_step=True)
        if terminated or truncated or cut:
            require_flags(terminated, truncated)
            self._was_cut = not (terminated or truncated)
            self._end_episode_of(SOLO, observation, info, bool(terminated))
            return [info]
        seats.terminated[seat] = False
        seats.truncated[seat] = False
        seats.spec.write(seats.inputs, seat, observation, info)
        self._infos[SOLO] = info
        return None


class ParallelCopy(Copy):
    """All the agents that are present act at once. Any of them may leave or join in the middle of a game."""

    env: ParallelEnv

    def _reset_env(self, seed: int, options: ResetOptions) -> None:
        observations, infos = self.env.reset(seed=seed, options=options)
        for agent in self.env.agents:
            self._ask_to_act(agent, observations[agent], infos.get(agent))
        if self._global_state:
            self._write_global_state(self._global_state.read(observations), after_step=False)

    def _step_env(self, cut: bool) -> list[object] | None:
        actions = {
            agent: self._actions[seats][seat] for agent, (seats, seat) in self._seat_of.items() if seats.acting[seat]
        }
        self._clear_rows()
        observations, rewards, terminations, truncations, infos = self.env.step(actions)
        staying = {agent for agent in self.env.agents if not (terminations.get(agent) or truncations.get(agent))}
        self._was_cut = cut and bool(staying)
        for agent, (seats, seat) in self._seat_of.items():
            if agent in actions:
                seats.reward[seat] = rewards.get(agent, 0.0)
            if agent in staying and not cut:
                self._ask_to_act(agent, observations[agent], infos.get(agent))
            elif agent in actions:
                # An agent that the env drops without setting either flag counts as terminated.
                dropped = agent not in staying and not truncations.get(agent)
                terminated = bool(terminations.get(agent) or dropped)
                self._end_episode_of(agent, observations.get(agent), infos.get(agent), terminated)
        if self._global_state:
            self._write_global_state(self._global_state.read(observations), after_step=True)
        if staying and not cut:
            return None
        return [infos.get(agent) for agent in actions]


class TurnCopy(Copy):
    """One agent acts on each step. It learns its reward when its turn comes again, or when its episode ends."""

    env: AECEnv

    def _reset_env(self, seed: int, options: ResetOptions) -> None:
        self.env.reset(seed=seed, options=options)
        # The last info of each agent that has left this game.
        self._last_infos: list[object] = []
        observation, _, _, _, info = self.env.last()
        self._ask_to_act(self.env.agent_selection, observation, info)
        if self._global_state:
            self._write_global_state(self._global_state.read(self._all_observations()), after_step=False)

    def _all_observations(self) -> dict[Hashable, object]:
        return {agent: self.env.observe(agent) for agent in self.env.agents}

    def _step_env(self, cut: bool) -> list[object] | None:
        env = self.env
        seats, seat = self._seat_of[env.agent_selection]
        self._clear_rows()
        env.step(self._actions[seats][seat])
        if self._global_state:
            self._write_global_state(self._global_state.read(self._all_observations()), after_step=True)

        # PettingZoo gives each agent that is done one more turn, to leave in. Take those, up to the next real move.
        while env.agents:
            agent = env.agent_selection
            # The reward is all that the agent has earned since its own last move.
            observation, reward, terminated, truncated, info = env.last()
            seats, seat = self._seat_of[agent]
            seats.reward[seat] = reward
            if not (terminated or truncated):
                break
            self._end_episode_of(agent, observation, info, bool(terminated))
            self._last_infos.append(info)
            env.step(None)

        if env.agents and not cut:
            self._ask_to_act(agent, observation, info)
            return None
        self._was_cut = bool(env.agents)
        for agent in env.agents:
            self._end_episode_of(agent, observation=None, info=None, terminated=False)
        return self._last_infos
