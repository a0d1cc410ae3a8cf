"""Habits of envs that were written for Stable-Baselines3, which asks less of them than Gymnasium's API does."""

import contextlib
import inspect
from collections.abc import Callable
from functools import partial

import gymnasium
from gymnasium import spaces
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv
from pettingzoo.utils import BaseParallelWrapper, BaseWrapper

from rlcli.base.errors import UsageError
from rlcli.envs.apis import Info, OneEnv, ResetOptions, SingleStep
from rlcli.envs.spaces import MASK_KEY

# The method that MaskablePPO calls.
MASK_METHOD = "action_masks"


def allow_reset_without_options(env: OneEnv) -> None:
    """Wrappers always pass `options` on, so each layer of `env` whose reset takes none is made to accept it."""
    layer = env
    while True:
        parameters = inspect.signature(layer.reset).parameters
        if "options" not in parameters and all(each.kind != each.VAR_KEYWORD for each in parameters.values()):
            layer.reset = partial(_reset_without_options, layer.reset)  # type: ignore[method-assign]
        # Any other `env` attribute is the env's own business.
        if not isinstance(layer, gymnasium.Wrapper | BaseWrapper | BaseParallelWrapper):
            return
        layer = layer.env


def _reset_without_options(
    reset: Callable[..., object], seed: int | None = None, options: ResetOptions = None
) -> object:
    if options:
        raise UsageError("env.reset_options can't be applied, as the env's reset takes no options.")
    return reset(seed=seed)


def with_method_masks(env: gymnasium.Env) -> gymnasium.Env:
    """`env`, with the mask from its `action_masks()` in each info, if it has that method and choices to make."""
    if isinstance(env.action_space, spaces.Box) or not env.has_wrapper_attr(MASK_METHOD):
        return env
    return _MethodMasks(env) if callable(env.get_wrapper_attr(MASK_METHOD)) else env


class _MethodMasks(gymnasium.Wrapper):
    def __init__(self, env: gymnasium.Env) -> None:
        super().__init__(env)
        self._masks = env.get_wrapper_attr(MASK_METHOD)

    def reset(self, *, seed: int | None = None, options: ResetOptions = None) -> tuple[object, Info]:
        observation, info = self.env.reset(seed=seed, options=options)
        return observation, {**(info or {}), MASK_KEY: self._masks()}

    def step(self, action: object) -> SingleStep:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if not (terminated or truncated):
            info = {**info, MASK_KEY: self._masks()}
        elif not terminated:
            # A target still wants this mask. But MaskablePPO never asks after an episode's end, so the method may fail.
            with contextlib.suppress(Exception):
                info = {**info, MASK_KEY: self._masks()}
        return observation, reward, terminated, truncated, info


def batched_mask_method(env: object) -> Callable[[], object] | None:
    """What gives every copy's mask, [copies, ...], if the env or else its copies have `action_masks()`."""
    inner = getattr(env, "unwrapped", env)
    for layer in (env, inner):
        if callable(method := getattr(layer, MASK_METHOD, None)):
            return method
    if isinstance(inner, SyncVectorEnv | AsyncVectorEnv) and all(inner.call("has_wrapper_attr", MASK_METHOD)):
        return partial(inner.call, MASK_METHOD)
    return None
