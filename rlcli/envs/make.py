"""From an id to an env, before any wrapper."""

import contextlib
import dataclasses
import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium
import pettingzoo
from pettingzoo.env_registry.exceptions import PettingZooRegistryError
from pettingzoo.utils.conversions import aec_to_parallel_wrapper

from rlcli.base.console import note_once
from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import shipped
from rlcli.base.imports import import_module
from rlcli.base.instantiate import instantiate, locate_module
from rlcli.envs.apis import Env, Kind, kind_of
from rlcli.envs.batches.sizing import COUNT, as_batch, count_argument, takes_count
from rlcli.envs.config import EnvConfig
from rlcli.envs.conventions import allow_reset_without_options
from rlcli.envs.guard import Guard

# What messages call each API.
KIND_NAMES: dict[Kind, str] = {
    "single": "Gymnasium",
    "vector": "batched",
    "parallel": "parallel",
    "turns": "turn-based",
}

# Packages that register their ids only once they are imported, and how those ids begin.
_ID_PREFIXES = {
    "ale_py": ("ALE/",),
    "mpe2": ("mpe/",),
    "popgym": ("popgym-",),
    # Shimmy registers these ids, but only if dm_control is there.
    "dm_control": ("dm_control/",),
    "shimmy": ("dm_control/",),
    "minigrid": ("MiniGrid-", "BabyAI-"),
    "gymnasium_robotics": ("Fetch", "PointMaze", "AntMaze", "Hand", "Adroit", "FrankaKitchen"),
}
# A user who gives one of these has chosen the camera. It may be what the agent sees, so it is left alone.
_CAMERA_ARGUMENTS = {"render_mode", "camera_id", "camera_name", "default_camera_config"}


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def make_base(config: EnvConfig, render: bool = False, guard: Guard | None = None) -> Env:
    """The env that `config` names. With `render`, it can be filmed. `guard` learns what its code changes."""
    guard = guard or Guard()
    factory = _guarded_factory(config, guard)
    arguments = config.kwargs | count_argument(factory, config)
    if render:
        arguments["render_mode"] = "rgb_array"
    if not has_display():
        # SDL otherwise prints an error as it looks for one.
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
        if render:
            os.environ.setdefault("MUJOCO_GL", "egl")
    if (spec := gymnasium.registry.get(config.id)) and "mujoco" in str(spec.entry_point):
        import_module("mujoco", "env").set_mju_user_warning(_note_mujoco_warning)
    with guard, warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        failure = f"Can't create the env {config.id}."
        env = instantiate(_construct, arguments, factory, where="env.kwargs", failure=failure)
        if batch := as_batch(env, config, arguments.get(COUNT)):
            return batch
    if kind_of(env) == "single" and render and _CAMERA_ARGUMENTS.isdisjoint(config.kwargs):
        _use_tracking_camera(env.unwrapped)
    if type(env) is aec_to_parallel_wrapper:
        # Its step asks for each agent's observation and throws it away, which doubles the cost of images.
        env.aec_env.last = partial(env.aec_env.last, observe=False)
    allow_reset_without_options(env)
    return env


def _note_mujoco_warning(text: str) -> None:
    """MuJoCo would print it for every copy of the env, and leave a log file in the user's folder."""
    if "deprecated" not in text:
        note_once(f"MuJoCo warns: {text}")


def is_resizable(config: EnvConfig) -> bool:
    """Whether the env's factory can be asked for a number of copies."""
    return takes_count(_guarded_factory(config, Guard()), config)


def _guarded_factory(config: EnvConfig, guard: Guard) -> Callable[..., Env]:
    with guard:
        factory = _find_factory(config)
    if module := sys.modules.get(config.id.rpartition(":")[0]):
        guard.note_import(module)
    return factory


def _use_tracking_camera(env: Any) -> None:
    """Gymnasium 1.4 passes over a MuJoCo model's tracking camera, so the robot soon leaves the picture."""
    renderer = getattr(env, "mujoco_renderer", None)
    if getattr(renderer, "camera_id", None) == -1:
        with contextlib.suppress(KeyError):
            env.mujoco_renderer.camera_id = env.model.camera("track").id


def _construct(factory: Callable[..., Env], /, **kwargs: Any) -> Env:
    """Call `factory`. If it takes no `render_mode`, set that on the env afterwards."""
    try:
        return factory(**kwargs)
    except TypeError as error:
        if "render_mode" not in kwargs or "render_mode" not in str(error):
            raise
    render_mode = kwargs.pop("render_mode")
    env = factory(**kwargs)
    innermost: Any = getattr(env, "unwrapped", env)
    innermost.render_mode = render_mode
    return env


def _find_factory(config: EnvConfig) -> Callable[..., Env]:
    """In `module:name`, the name is a class or function of the module, or else an id that the module registers."""
    module_name, _, name = config.id.rpartition(":")
    known: list[str] = []
    if module_name:
        module = locate_module(config.id, "env.id")
        found = getattr(module, name, None)
        if callable(found):
            return found
        if isinstance(found, gymnasium.Env | gymnasium.vector.VectorEnv):
            raise UsageError(
                f"{config.id} is one env, but copies are needed. Name its class, or a function that makes one."
            )
        known += [attribute for attribute, value in vars(module).items() if callable(value)]
    import_registering_package(name)
    factory = _registered_factory(name, config)
    if factory is None:
        # Atari's older ids, such as PongNoFrameskip-v4, have no prefix.
        import_module("ale_py", "env")
        factory = _registered_factory(name, config)
    if factory is None:
        known += [*gymnasium.registry, *pettingzoo.aec_registry, *pettingzoo.parallel_registry]
        files = [path.stem for root in (Path("conf"), shipped("conf")) for path in root.glob("env/*.y*ml")]
        raise UsageError(f"Unknown env {config.id}.{suggest(name, [*files, *known])} See: rlcli list envs")
    return factory


def import_registering_package(env_id: str) -> None:
    """Import the package whose ids begin as this one does, if there is one."""
    for package, prefixes in _ID_PREFIXES.items():
        if env_id.startswith(prefixes):
            import_module(package, "env")


def _registered_factory(name: str, config: EnvConfig) -> Callable[..., Env] | None:
    """What makes the id `name`, if Gymnasium or PettingZoo knows it. A Gymnasium id may leave out its version."""
    if name in gymnasium.registry or any(known.rpartition("-v")[0] == name for known in gymnasium.registry):
        spec = gymnasium.registry.get(name)
        # An id may be registered only as a VectorEnv.
        if config.batched or (spec and spec.entry_point is None):
            return partial(gymnasium.make_vec, name, num_envs=config.n_envs)
        # rlcli does its own checks and always resets first, so the wrappers that see to those would only cost time.
        unordered = dataclasses.replace(spec, order_enforce=False) if spec else name
        return partial(gymnasium.make, unordered, disable_env_checker=True)
    apis = ["parallel", "aec"] if config.api == "auto" else [config.api]
    for api in apis:
        try:
            pettingzoo.spec(api, name)
        except (PettingZooRegistryError, ValueError):
            continue
        return partial(_make_pettingzoo, api, name)
    return None


def _make_pettingzoo(api: str, name: str, **kwargs: object) -> Env:
    if name.startswith("atari/"):
        import ale_py.roms

        kwargs.setdefault("auto_rom_install_path", os.path.dirname(ale_py.roms.__file__))
    if "pistonball" in name and not kwargs.get("render_mode"):
        # Without a render mode it never draws, and its agents see one frozen picture.
        kwargs["render_mode"] = "rgb_array"
    return pettingzoo.make(api, name, **kwargs)
