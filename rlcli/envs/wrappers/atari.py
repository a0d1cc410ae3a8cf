"""Wrappers for the lives and the serve of Atari games."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import gymnasium

from rlcli.envs.apis import Info, OneEnv, ResetOptions, SingleStep
from rlcli.envs.wrappers.base import Wrapper, require_api

_NOOP = 0
# FIRE, and then the action after it, which some games also wait for.
_SERVING_ACTIONS = 1, 2


def _lives_in(info: Info) -> int:
    return cast(int, info.get("lives", 0))


class _StepsInReset(gymnasium.Wrapper):
    """A reset can't report that its own steps ended the game. The next step does, so the game's score isn't lost."""

    _ending: SingleStep | None = None

    def _play_in_reset(self, actions: Sequence[int], observation: object, info: Info) -> tuple[object, Info]:
        self._ending = None
        for action in actions:
            observation, _, terminated, truncated, info = self.env.step(action)
            if terminated or truncated:
                self._ending = observation, 0.0, terminated, truncated, info
                break
        return observation, info

    def step(self, action: object) -> SingleStep:
        return self._ending or self.env.step(action)


@dataclass
class EpisodicLife(Wrapper):
    """End the episode, but not the game, when `info["lives"]` falls. With `noop`, the next starts with an idle step."""

    noop: bool = False

    def wrap(self, env: OneEnv) -> OneEnv:
        require_api(env, "single")
        return _EndOnLostLife(env, [_NOOP] if self.noop else [])


class _EndOnLostLife(_StepsInReset):
    # The observation and info with which a life has just ended. The next reset goes on from them.
    _lost_life: tuple[object, Info] | None = None

    def __init__(self, env: OneEnv, between_lives: Sequence[int]) -> None:
        super().__init__(env)
        self._between_lives = between_lives

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[object, Info]:
        if self._lost_life is None:
            self._ending = None
            observation, info = self.env.reset(seed=seed, options=options)
        else:
            observation, info = self._play_in_reset(self._between_lives, *self._lost_life)
            self._lost_life = None
        self._lives = _lives_in(info)
        return observation, info

    def step(self, action: object) -> SingleStep:
        observation, reward, terminated, truncated, info = super().step(action)
        lives_before = self._lives
        self._lives = _lives_in(info)
        if 0 < self._lives < lives_before and not (terminated or truncated):
            self._lost_life = observation, info
            terminated = True
        return observation, reward, terminated, truncated, info


@dataclass
class FireReset(Wrapper):
    """Serve the ball at each reset, in an Atari game that has FIRE. With `each_life`, after a lost life too."""

    each_life: bool = False

    def wrap(self, env: OneEnv) -> OneEnv:
        if not hasattr(env.unwrapped, "get_action_meanings"):
            raise ValueError("needs an Atari game")
        require_api(env, "single")
        is_discrete = isinstance(env.action_space, gymnasium.spaces.Discrete)
        can_fire = is_discrete and "FIRE" in env.unwrapped.get_action_meanings()
        return _Serve(env, _SERVING_ACTIONS if can_fire else (), self.each_life)


class _Serve(_StepsInReset):
    def __init__(self, env: OneEnv, serve: Sequence[int], each_life: bool) -> None:
        super().__init__(env)
        self._serve = serve
        self._each_life = each_life

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[object, Info]:
        observation, info = self._play_in_reset(self._serve, *self.env.reset(seed=seed, options=options))
        self._lives = _lives_in(info)
        return observation, info

    def step(self, action: object) -> SingleStep:
        observation, reward, terminated, truncated, info = super().step(action)
        if self._each_life and 0 < _lives_in(info) < self._lives:
            for serving_action in self._serve:
                if terminated or truncated:
                    break
                observation, more, terminated, truncated, info = self.env.step(serving_action)
                reward = float(reward) + float(more)
        self._lives = _lives_in(info)
        return observation, reward, terminated, truncated, info
