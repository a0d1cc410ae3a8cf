"""Reading what a ready-made VectorEnv returns, copy by copy, and what can be asked of its resets."""

from collections.abc import Mapping

import numpy as np
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv, VectorEnv
from gymnasium.vector.utils import iterate

from rlcli.base.errors import UsageError
from rlcli.envs.apis import Info, ResetOptions
from rlcli.envs.config import EnvConfig
from rlcli.envs.conventions import batched_mask_method
from rlcli.envs.misfits import Misfit
from rlcli.envs.spaces import MASK_KEY


def autoreset_mode(env: VectorEnv) -> AutoresetMode:
    return AutoresetMode(env.metadata.get("autoreset_mode", AutoresetMode.NEXT_STEP))


def require_options_apply(env: VectorEnv, config: EnvConfig) -> None:
    """An env that resets itself does so without options. Gymnasium's own two can be reset again, copy by copy."""
    # Without shared memory, AsyncVectorEnv goes on to reset the copy once more.
    is_gymnasiums = isinstance(env, SyncVectorEnv) or (isinstance(env, AsyncVectorEnv) and env.shared_memory)
    if config.reset_options and autoreset_mode(env) != AutoresetMode.DISABLED and not is_gymnasiums:
        raise UsageError(
            "env.reset_options would reach only the first episodes, as this VectorEnv resets itself. "
            "Make it with AutoresetMode.DISABLED, or give it these values through env.kwargs."
        )


def first_copy(env: VectorEnv, config: EnvConfig, seed: int, options: ResetOptions) -> tuple[object, Info]:
    """Reset the env, and return the observation and info of its first copy, which stands for them all."""
    observations, infos = env.reset(seed=seed, options=options)
    if config.mask_method and (masks := batched_mask_method(env)):
        infos = {**infos, MASK_KEY: masks()}
    return observations_by_copy(env, observations)[0], info_of(infos, 0)


def observations_by_copy(env: VectorEnv, observations: object) -> list[object]:
    by_copy = list(iterate(env.observation_space, observations))
    if len(by_copy) != env.num_envs:
        raise Misfit(f"The batch has {len(by_copy)} observations, for {env.num_envs} copies.")
    return by_copy


def info_of(infos: Mapping[str, object], copy: int) -> Info:
    """One copy's info. A VectorEnv gives an array for each `key`, and under `_key`, which copies have that key."""
    info: Info = {}
    for key, values in infos.items():
        has_key = infos.get(f"_{key}")
        if key.startswith("_") or (isinstance(has_key, np.ndarray) and not has_key[copy]):
            continue
        if key == MASK_KEY and isinstance(values, Mapping):
            info[key] = info_of(values, copy)
        elif key == MASK_KEY and values is not None:
            info[key] = np.asarray(values)[copy]
        elif isinstance(values, np.ndarray) and values.ndim and copy < len(values):
            info[key] = values[copy]
    return info
