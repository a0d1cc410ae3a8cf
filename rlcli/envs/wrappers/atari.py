"""Wrappers for the lives and the serve of Atari games."""

from dataclasses import dataclass

import gymnasium

from rlcli.envs.apis import Info, OneEnv, ResetOptions, SingleStep
from rlcli.envs.wrappers.base import Wrapper, require_api

# FIRE, and then the action after it, which some games also wait for.
_SERVING_ACTIONS = 1, 2


@dataclass
class EpisodicLife(Wrapper):
    """End the episode, but not the game, when `info["lives"]` falls. Scores still cover the whole game."""

    def wrap(self, env: OneEnv) -> OneEnv:
        require_api(env, "single")
        return _EndOnLostLife(env)


class _EndOnLostLife(gymnasium.Wrapper):
    # The observation and info with which a life has just ended. The next reset goes on from them.
    _lost_life: tuple[object, Info] | None = None

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[object, Info]:
        if self._lost_life is not None:
            observation, info = self._lost_life
            self._lost_life = None
            return observation, info
        observation, first_info = self.env.reset(seed=seed, options=options)
        self._lives = first_info.get("lives", 0)
        return observation, first_info

    def step(self, action: object) -> SingleStep:
        observation, reward, terminated, truncated, info = self.env.step(action)
        lives_before = self._lives
        self._lives = info.get("lives", 0)
        if 0 < self._lives < lives_before and not (terminated or truncated):
            self._lost_life = observation, info
            terminated = True
        return observation, reward, terminated, truncated, info


@dataclass
class FireReset(Wrapper):
    """Serve the ball at each reset, in an Atari game that has a FIRE action."""

    def wrap(self, env: OneEnv) -> OneEnv:
        if not hasattr(env.unwrapped, "get_action_meanings"):
            raise ValueError("needs an Atari game")
        require_api(env, "single")
        return _ServeOnReset(env)


class _ServeOnReset(gymnasium.Wrapper):
    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[object, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        if "FIRE" not in self.get_wrapper_attr("get_action_meanings")():
            return observation, info
        for action in _SERVING_ACTIONS:
            observation, _, terminated, truncated, info = self.env.step(action)
            if terminated or truncated:
                return self.env.reset(options=options)
        return observation, info
