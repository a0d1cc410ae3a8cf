"""Native CPU steps: built ahead of time by AOTInductor, and kept in the user's cache.

A build is named by its traced graph, so an edited loss can't meet a stale one. Tracing takes seconds, so steps made
of rlcli's own modules also leave a shortcut, named by their source and structure, that leads straight to the build.
"""

import contextlib
import functools
import hashlib
import json
import platform
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import filelock
import torch
from torch import nn

from rlcli.base.console import waiting
from rlcli.base.files import cache_folder, write_atomically, write_json
from rlcli.base.settings import Settings
from rlcli.engine.compiler import OPTIONS, compiled
from rlcli.engine.trace import Tensors, layout, plain_attributes, state_of, trace


def has_bfloat16() -> bool:
    """In hardware, as emulating it is slower than float32."""
    return "bf16" in _processor()


def load(
    module: nn.Module, method: Callable[..., Tensors], example: Tensors, bfloat16: bool
) -> Callable[[Tensors], Tensors]:
    folder = cache_folder() / "builds"
    folder.mkdir(parents=True, exist_ok=True)
    shortcut = _shortcut(folder, module, method, example, bfloat16)
    plan = _read_plan(shortcut)
    if plan is None or not _is_whole(folder / plan["build"]):
        traced = trace(module, method, example, bfloat16)
        build = folder / f"{_hash(_machine(), traced.digest())}.pt2"
        with filelock.FileLock(build.with_suffix(".lock")):
            if not _is_whole(build):
                with waiting(f"Building {method.__qualname__} for the native engine; later runs reuse it"):
                    content = compiled(traced)
                write_atomically(build, content)
                write_atomically(build.with_suffix(".sha256"), hashlib.sha256(content).hexdigest())
        plan = {"build": build.name, "state": traced.state, "inputs": traced.inputs, "outputs": traced.outputs}
        if shortcut:
            write_json(shortcut, {"plan": plan, "sha256": _hash(plan)})

    loader = _loader(str(folder / plan["build"]))
    tensors = state_of(module)
    state, input_keys, output_keys = [tensors[name].detach() for name in plan["state"]], plan["inputs"], plan["outputs"]

    def call(inputs: Tensors) -> Tensors:
        return dict(zip(output_keys, loader.run(state + [inputs[key] for key in input_keys]), strict=True))

    return call


@functools.lru_cache(maxsize=16)
def _loader(build: str) -> Any:
    """A build holds no state, so all the runs in a process share one loaded copy."""
    return torch._C._aoti.AOTIModelPackageLoader(build, "model", True, 1, -1)


def _is_whole(build: Path) -> bool:
    with contextlib.suppress(OSError):
        return hashlib.sha256(build.read_bytes()).hexdigest().encode() == build.with_suffix(".sha256").read_bytes()
    return False


def _read_plan(shortcut: Path | None) -> dict[str, Any] | None:
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(shortcut.read_bytes()) if shortcut else {}
        if stored["sha256"] == _hash(stored["plan"]):
            return dict(stored["plan"])
    return None


def _shortcut(
    folder: Path, root: nn.Module, method: Callable[..., Tensors], example: Tensors, bfloat16: bool
) -> Path | None:
    """None for a step with a user's code in it: only a trace shows all that such code depends on."""
    homes = [method.__module__, *(type(module).__module__ for module in root.modules())]
    if not all(home.startswith(("rlcli.", "torch.")) for home in homes):
        return None
    parts = [
        (path, type(module).__qualname__, [v.structure() for v in vars(module).values() if isinstance(v, Settings)])
        for path, module in root.named_modules(remove_duplicate=False)
    ]
    tensors = [(name, layout(t), t.requires_grad) for name, t in [*state_of(root).items(), *example.items()]]
    key = _hash(_machine(), _own_source(), method.__qualname__, parts, plain_attributes(root), tensors, bfloat16)
    return folder / f"{key}.json"


@functools.cache
def _own_source() -> str:
    package = Path(__file__).parents[1]
    files = sorted(path for part in ("algos", "data", "engine", "nets") for path in (package / part).rglob("*.py"))
    return _hash([path.read_bytes() for path in files])


def _machine() -> list[Any]:
    # Builds use every instruction that this processor has, and a home folder may be shared between machines.
    return [_processor(), torch.__version__, torch.get_num_threads(), sys.platform, platform.libc_ver(), OPTIONS]


@functools.cache
def _processor() -> str:
    with contextlib.suppress(OSError, StopIteration), open("/proc/cpuinfo") as lines:
        return next(line for line in lines if line.startswith(("flags", "Features")))
    return f"{platform.machine()} {platform.processor()}"


def _hash(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
