"""Importing what a config names."""

import importlib
import os
import pkgutil
import sys
from types import ModuleType
from typing import Any

from rlcli.base.errors import UsageError, explain, suggest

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
    except Exception as error:
        raise UsageError(f"{where}: can't import {name}. {install_hint(error) or explain(error)}") from error


def locate(path: Any, where: str) -> Any:
    """The object at `module:name` or `module.name`."""
    module_name, _, name = str(path).rpartition(":" if ":" in str(path) else ".")
    if not module_name or not name:
        raise UsageError(f"{where}={path!r}: should be an import path, such as my_module:name.")
    module = import_module(module_name, where)
    try:
        return pkgutil.resolve_name(f"{module_name}:{name}")
    except (AttributeError, ValueError):
        public = [known for known in vars(module) if not known.startswith("_")]
        raise UsageError(f"{where}: {module_name} has no {name}.{suggest(name, public)}") from None
