"""Telling a batched env from others, and giving its factory a number of copies."""

import inspect
from collections.abc import Callable

import gymnasium
from gymnasium.vector import VectorEnv
from pettingzoo import AECEnv, ParallelEnv

from rlcli.base.errors import UsageError
from rlcli.envs.batches.env import BatchedEnv
from rlcli.envs.batches.resets import parameters_of, takes_any_keyword
from rlcli.envs.config import EnvConfig

# The name under which a factory takes its number of copies, and a batched env holds it.
COUNT = "num_envs"
_UNBATCHED = gymnasium.Env, ParallelEnv, AECEnv


def takes_count(factory: Callable[..., object], config: EnvConfig) -> bool:
    is_unbatched = isinstance(factory, type) and issubclass(factory, _UNBATCHED) and not issubclass(factory, VectorEnv)
    return config.batched or (not is_unbatched and (COUNT in config.kwargs or COUNT in parameters_of(factory)))


def with_copies(config: EnvConfig, copies: int) -> EnvConfig:
    """The config of an env that `takes_count`, with another number of copies."""
    return config.model_copy(update={"kwargs": config.kwargs | {COUNT: copies}})


def count_argument(factory: Callable[..., object], config: EnvConfig) -> dict[str, int]:
    """The argument that gives the factory `env.n_envs`, if it is to have that."""
    if COUNT in config.kwargs:
        return {}
    parameters = parameters_of(factory)
    if COUNT not in parameters:
        if config.batched and not takes_any_keyword(parameters):
            raise UsageError(
                f"env.batched=true gives env.n_envs to the env as {COUNT}, which {config.id} doesn't take."
            )
        return {COUNT: config.n_envs} if config.batched else {}
    # A function or a VectorEnv keeps its default, as stored runs of it expect.
    is_own_class = isinstance(factory, type) and not issubclass(factory, (VectorEnv, *_UNBATCHED))
    is_required = parameters[COUNT].default is inspect.Parameter.empty
    return {COUNT: config.n_envs} if config.batched or is_own_class or is_required else {}


def as_batch(env: object, config: EnvConfig, asked: object = None) -> BatchedEnv | None:
    """`env`, if it is batched. `asked` is the number of copies that its factory was given."""
    copies = getattr(env, COUNT, asked)
    if _is_batched(env, copies, config):
        return BatchedEnv(env, int(copies), config.mask_method)  # type: ignore[call-overload]
    if config.batched:
        raise UsageError(f"env.batched=true, but {config.id} makes a {type(env).__name__}, which is not a batched env.")
    return None


def _is_batched(env: object, copies: object, config: EnvConfig) -> bool:
    if isinstance(env, VectorEnv):
        return True
    # Stable-Baselines3's VecEnv has the same names, with other meanings.
    if copies is None or hasattr(env, "step_wait"):
        return False
    # Some simulators derive their batches from the class of a single env.
    return not isinstance(env, _UNBATCHED) or (config.batched and hasattr(env, "single_action_space"))


def batch_seed(seed: int) -> int:
    """Halved, as the env adds each copy's index to it, and the sum must still fit an int32."""
    return seed // 2
