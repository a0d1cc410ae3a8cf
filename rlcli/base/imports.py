"""Importing a module that may be missing, with a message that says what to install."""

import importlib
import os
import sys
from types import ModuleType

from rlcli.base.errors import RunError, UsageError, explain

# The extra of rlcli that holds each optional package.
EXTRAS = {
    "Box2D": "box2d",
    "mujoco": "mujoco",
    "minigrid": "minigrid",
    "mpe2": "pettingzoo",
    "pymunk": "pettingzoo",
    "multi_agent_ale_py": "atari-two-player",
    "shimmy": "gym",
    "gymnasium_robotics": "robotics",
    "minari": "imitation",
    "h5py": "imitation",
    "onnx": "onnx",
    "onnxscript": "onnx",
    "onnxruntime": "onnx",
    "tensorboard": "tensorboard",
    "cmaes": "cmaes",
    "ray": "ray",
    "psycopg": "postgres",
}


def how_to_install(package: str, extra: str) -> str:
    return f'{package} is not installed. In rlcli\'s checkout, run: pip install ".[{extra}]"'


def install_hint(error: BaseException | None) -> str | None:
    """If a missing extra caused `error`, the sentence that says how to install it."""
    while error is not None:
        package = (error.name or "").partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
        if package in EXTRAS:
            return how_to_install(package, EXTRAS[package])
        error = error.__cause__ or error.__context__
    return None


def import_module(name: str, where: str) -> ModuleType:
    """Import a library's module or the user's own: the working folder is importable."""
    if name in sys.modules:
        return sys.modules[name]
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    importlib.invalidate_caches()
    try:
        return importlib.import_module(name)
    except SystemExit as error:
        raise RunError(f"{where}: can't import {name}. {explain(error)}") from error
    except Exception as error:
        raise UsageError(f"{where}: can't import {name}. {install_hint(error) or explain(error)}") from error
