"""From an id to an env, before any wrapper."""

import contextlib
import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, Literal

import gymnasium
import pettingzoo
from pettingzoo.env_registry.exceptions import PettingZooRegistryError
from pettingzoo.utils.conversions import aec_to_parallel_wrapper

from rlcli.base.credentials import reveal
from rlcli.base.errors import UsageError, explain, suggest
from rlcli.base.files import shipped
from rlcli.base.imports import import_module, install_hint
from rlcli.envs.config import EnvConfig

Kind = Literal["single", "parallel", "turns", "vector"]
KIND_NAMES = {"single": "Gymnasium", "vector": "Gymnasium vector", "parallel": "parallel", "turns": "turn-based"}

# Packages that register their ids only once they are imported.
_REGISTERS = {
    "ale_py": ("ALE/",),
    "mpe2": ("mpe/",),
    "minigrid": ("MiniGrid-", "BabyAI-"),
    "gymnasium_robotics": ("Fetch", "PointMaze", "AntMaze", "Hand", "Adroit", "FrankaKitchen"),
}
# With any of these the view is the user's own, and may be what the agent sees.
_VIEW_ARGUMENTS = {"render_mode", "camera_id", "camera_name", "default_camera_config"}


def kind_of(env: Any) -> Kind:
    kinds: dict[type, Kind] = {
        gymnasium.Env: "single",
        gymnasium.vector.VectorEnv: "vector",
        pettingzoo.ParallelEnv: "parallel",
        pettingzoo.AECEnv: "turns",
    }
    for base, kind in kinds.items():
        if isinstance(env, base):
            return kind
    raise UsageError(
        f"The env is a {type(env).__module__}.{type(env).__name__}, but must be a Gymnasium Env or VectorEnv, or a "
        "PettingZoo ParallelEnv or AECEnv. Shimmy converts envs on the old gym API."
    )


def has_display() -> bool:
    return sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def make_base(config: EnvConfig, render: bool = False) -> Any:
    factory = _find_factory(config)
    kwargs = reveal(config.kwargs)
    if not has_display():
        # SDL otherwise prints an error as it looks for one.
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    if render:
        kwargs["render_mode"] = "rgb_array"
        if not has_display():
            os.environ.setdefault("MUJOCO_GL", "egl")
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            env = _construct(factory, kwargs)
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"Can't create the env {config.id}. {install_hint(error) or explain(error)}") from error
    if kind_of(env) == "single" and render and not _VIEW_ARGUMENTS & config.kwargs.keys():
        _follow_the_robot(env.unwrapped)
    if type(env) is aec_to_parallel_wrapper:
        # Its step asks for each agent's observation and throws it away, which doubles the cost of images.
        env.aec_env.last = partial(env.aec_env.last, observe=False)
    return env


def _follow_the_robot(env: Any) -> None:
    """Gymnasium 1.4 passes over a MuJoCo model's tracking camera, so the robot soon leaves the picture."""
    renderer = getattr(env, "mujoco_renderer", None)
    if getattr(renderer, "camera_id", None) == -1:
        with contextlib.suppress(KeyError):
            env.mujoco_renderer.camera_id = env.model.camera("track").id


def _construct(factory: Callable[..., Any], kwargs: dict[str, Any]) -> Any:
    try:
        return factory(**kwargs)
    except TypeError as error:
        if "render_mode" not in kwargs or "render_mode" not in str(error):
            raise
    env = factory(**{name: value for name, value in kwargs.items() if name != "render_mode"})
    env.unwrapped.render_mode = kwargs["render_mode"]
    return env


def _find_factory(config: EnvConfig) -> Callable[..., Any]:
    module_name, _, name = config.id.rpartition(":")
    known: list[str] = []
    if module_name:
        module = import_module(module_name, "env")
        if callable(factory := getattr(module, name, None)):
            return factory
        known += [attribute for attribute, value in vars(module).items() if callable(value)]
    for package, prefixes in _REGISTERS.items():
        if name.startswith(prefixes):
            import_module(package, "env")
    if factory := _registered(name, config):
        return factory
    # Atari's older ids, such as PongNoFrameskip-v4, have no prefix.
    import_module("ale_py", "env")
    if factory := _registered(name, config):
        return factory
    known += [*gymnasium.registry, *pettingzoo.aec_registry, *pettingzoo.parallel_registry]
    files = [path.stem for root in (Path("conf"), shipped("conf")) for path in root.glob("env/*.y*ml")]
    raise UsageError(f"Unknown env {config.id}.{suggest(name, [*files, *known])} See: rlcli list envs")


def _registered(name: str, config: EnvConfig) -> Callable[..., Any] | None:
    if name in gymnasium.registry or any(known.rpartition("-v")[0] == name for known in gymnasium.registry):
        spec = gymnasium.registry.get(name)
        if spec and spec.entry_point is None:
            return partial(gymnasium.make_vec, name, num_envs=config.n_envs)
        return partial(gymnasium.make, name, disable_env_checker=True)
    apis: list[Any] = ["parallel", "aec"] if config.api == "auto" else [config.api]
    for api in apis:
        try:
            pettingzoo.spec(api, name)
        except (PettingZooRegistryError, ValueError):
            continue
        return partial(_make_pettingzoo, api, name)
    return None


def _make_pettingzoo(api: Any, name: str, **kwargs: Any) -> Any:
    if name.startswith("atari/"):
        import ale_py.roms

        kwargs.setdefault("auto_rom_install_path", os.path.dirname(ale_py.roms.__file__))
    if "pistonball" in name:
        # Without a render mode it never draws, and its agents see one frozen picture.
        kwargs["render_mode"] = kwargs.get("render_mode") or "rgb_array"
    return pettingzoo.make(api, name, **kwargs)
