"""Hot steps: methods that the engine runs as one call."""

import ctypes
import functools
import time
import traceback
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from rlcli.base import signals
from rlcli.base.console import note_once
from rlcli.base.errors import RlcliError, UsageError, is_users_file
from rlcli.engine import compiler, cuda_graph, native
from rlcli.engine.guards import Untraceable
from rlcli.engine.trace import Tensors as Tensors

Call = Callable[[Tensors], Tensors]
Arrays = dict[str, np.ndarray]
Method = TypeVar("Method", bound=Callable[..., Tensors])


class NotNative(UsageError):
    """`engine=native` was asked for, and a step can't be built."""


def hot(method: Method) -> Method:
    """Mark a module's method, from a dict of tensors to a dict of tensors, as a step for the engine.

    The step reads no tensor's value in Python, takes its noise as an input, and changes state only in place,
    in parameters and buffers of the module. It calls no other hot step. Each set of input shapes gets its own build.
    """
    method.is_hot = True  # type: ignore[attr-defined]
    return method


class Engine:
    """Runs the hot steps of the modules attached to it: `eager`, or `native` as one compiled call each."""

    def __init__(self, kind: str, may_fall_back: bool = False, bfloat16: bool = False) -> None:
        self.kind = kind
        self.bfloat16 = bfloat16
        self.may_fall_back = may_fall_back
        self.native_steps = 0
        self.build_seconds = 0.0
        self._built_by = ""

    @property
    def outcome(self) -> str:
        """What has run: `mixed` if some steps were native before another fell back."""
        return "mixed" if self.kind == "eager" and self.native_steps else self.kind

    @property
    def arithmetic(self) -> str:
        """What has decided the rounding so far. A resume is exact only if it goes on with the same."""
        return f"{self.outcome}, built by {self._built_by}" if self._built_by else self.outcome

    def attach(self, root: nn.Module) -> None:
        if self.kind == "eager":
            return
        for module in root.modules():
            for name in dir(type(module)):
                if getattr(getattr(type(module), name), "is_hot", False):
                    setattr(module, name, Step(self, module, name))

    def prepare(self, module: nn.Module, name: str, example: Tensors) -> Call:
        method = getattr(type(module), name)
        if self.kind == "eager":
            return functools.partial(method, module)
        is_cuda = next(iter(example.values())).is_cuda
        backend = cuda_graph.capture if is_cuda else functools.partial(native.load, bfloat16=self.bfloat16)
        start = time.perf_counter()
        try:
            call = backend(module, method, example)
        except RlcliError:
            raise
        except Exception as error:
            # Ctrl-C reaches the compiler too, which is no reason to change engine.
            signals.raise_if_pending("Stopped during a build.")
            problem = f"{method.__qualname__} can't run natively ({cause_of(error)})"
            if not self.may_fall_back:
                raise NotNative(f"{problem}. Use engine=eager.") from error
            note_once(f"{problem}, so it runs eagerly.")
            self.kind = "eager"
            return functools.partial(method, module)
        finally:
            self.build_seconds += time.perf_counter() - start
        self.native_steps += 1
        if not is_cuda and (command := compiler.compiler()):
            self._built_by = compiler.version(command)
        return call


def cause_of(error: Exception) -> str:
    """In one line, with the place in the user's own code if there is one."""
    cause = str(error).strip().partition("\n")[0][:200]
    if not isinstance(error, Untraceable | compiler.BuildError):
        cause = f"{type(error).__name__}: {cause}"
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if is_users_file(frame.filename)]
    return f"{Path(frames[-1].filename).name}, line {frames[-1].lineno}: {cause}" if frames else cause


class Step:
    """Stands in for a hot method. A native call checks nothing, so every call is matched to a build here."""

    def __init__(self, engine: Engine, module: nn.Module, name: str) -> None:
        self._prepare = functools.partial(engine.prepare, module, name)
        self._calls: dict[Hashable, Call] = {}
        # For each build that has been given arrays: its own copy of them, and the call that reads that.
        self._staged: dict[Hashable, tuple[Arrays, Callable[[], Arrays]]] = {}

    def __call__(self, inputs: Tensors) -> Tensors:
        inputs = {key: tensor.contiguous() for key, tensor in inputs.items()}
        return self.resolve(inputs)(inputs)

    def resolve(self, inputs: Tensors) -> Call:
        signature = tuple([(key, tensor.shape, tensor.dtype) for key, tensor in inputs.items()])
        call = self._calls.get(signature)
        if call is None:
            call = self._calls[signature] = self._prepare(inputs)
        return call

    def on_arrays(self, inputs: Arrays, device: torch.device) -> Arrays:
        """Copying a small array into place costs a tenth of making a tensor of it."""
        signature = tuple([(key, array.shape, array.dtype) for key, array in inputs.items()])
        if signature not in self._staged:
            copies = {key: array.copy() for key, array in inputs.items()}
            self._staged[signature] = copies, bind(self, copies, device)
        copies, call = self._staged[signature]
        for key, array in inputs.items():
            copies[key][...] = array
        return {key: array.copy() for key, array in call().items()}


def set_scalar(buffer: Tensor, value: float) -> None:
    """`buffer.fill_(value)`, for a number that changes between steps. Going through torch takes ten times as long."""
    if buffer.is_cpu and buffer.dtype is torch.float32 and not buffer.shape:
        ctypes.c_float.from_address(buffer.data_ptr()).value = value
    else:
        buffer.fill_(value)


def as_tensors(arrays: Arrays, device: torch.device) -> Tensors:
    if device.type == "cpu":
        # Quicker than the general call, which counts where a step takes microseconds.
        return {name: torch.from_numpy(values) for name, values in arrays.items()}
    return {name: torch.as_tensor(values, device=device) for name, values in arrays.items()}


def _as_arrays(tensors: Tensors) -> Arrays:
    return {name: tensor.numpy(force=True) for name, tensor in tensors.items()}


def run_step(step: Call, inputs: Arrays, device: torch.device) -> Arrays:
    """Call a step on NumPy arrays, whichever engine runs it."""
    if isinstance(step, Step):
        return step.on_arrays(inputs, device)
    # An eager step may return a view of its own state, which its next call would change.
    return {name: array.copy() for name, array in _as_arrays(step(as_tensors(inputs, device))).items()}


def bind(step: Call, inputs: Arrays, device: torch.device) -> Callable[[], Arrays]:
    """A call of `step` on contiguous arrays that the caller refills. Its outputs last only until the next call."""
    tensors = as_tensors(inputs, device)
    if isinstance(step, Step):
        step = step.resolve(tensors)
    if isinstance(step, native.NativeStep):
        return functools.partial(step.in_place, tensors)
    if device.type == "cpu":
        # These tensors share the arrays' memory.
        return lambda: _as_arrays(step(tensors))
    return lambda: _as_arrays(step(as_tensors(inputs, device)))
