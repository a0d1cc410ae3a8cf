"""Running a step natively on the CPU: segments of C, with any torch operations between them."""

import ctypes
import functools
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_leaves

from rlcli.engine import cache
from rlcli.engine.buffers import assign_slots
from rlcli.engine.c_source import CSource
from rlcli.engine.fusion import fused
from rlcli.engine.program import Access, Program, Repeat, Statement, TorchCall, flattened, work
from rlcli.engine.trace import Tensors, trace

# Part of a call. It takes the round of the `Repeat` that it is in.
Stage = Callable[[int], None]
# A step with less `work` than this takes some tens of microseconds at most.
_SMALL_WORK = 2**20


def has_bfloat16() -> bool:
    """In hardware, as emulating it is slower than float32."""
    return "bf16" in cache.processor()


def load(module: nn.Module, method: Callable[..., Tensors], example: Tensors, bfloat16: bool = False) -> "NativeStep":
    program = trace(module, method, example, bfloat16)
    program.statements = fused(program.statements)
    return NativeStep(program, method.__qualname__)


class NativeStep:
    """Checks nothing: its inputs must be contiguous, and have the traced shapes and dtypes."""

    def __init__(self, program: Program, name: str) -> None:
        slots = assign_slots(program)
        self._slots = slots
        # For each slot, the tensor that holds its memory, and its address.
        self._holders: list[Tensor | None] = [None] * len(slots.owners)
        self._table = (ctypes.c_void_p * len(slots.owners))()
        for slot, buffer in enumerate(slots.owners):
            if buffer.role == "scratch":
                self._hold(slot, torch.empty(buffer.bytes, dtype=torch.uint8))
            elif buffer.tensor is not None:
                self._hold(slot, buffer.tensor.detach())
        self._inputs = [(key, slots.of[buffer]) for key, buffer in program.inputs.items() if buffer in slots.of]
        self._outputs = program.outputs
        self.source = CSource(slots)
        self._stages = self._plan(program.statements)
        self._library, kernels = cache.libraries(str(self.source), name, work(program.statements) < _SMALL_WORK)
        self._product = kernels.product
        # The inputs that the table points at.
        self._given: Tensors | None = None

    def __call__(self, inputs: Tensors) -> Tensors:
        self._point_at(inputs)
        for stage in self._stages:
            stage(0)
        return {key: tensor.clone() for key, tensor in self._outputs.items()}

    def in_place(self, inputs: Tensors) -> dict[str, np.ndarray]:
        """For a caller that refills the same inputs. Every call returns the same arrays, and overwrites them."""
        if inputs is not self._given:
            self._point_at(inputs)
        for stage in self._stages:
            stage(0)
        return self._output_arrays

    @functools.cached_property
    def _output_arrays(self) -> dict[str, np.ndarray]:
        return {key: tensor.numpy() for key, tensor in self._outputs.items()}

    def _point_at(self, inputs: Tensors) -> None:
        self._given = inputs
        for key, slot in self._inputs:
            self._holders[slot] = tensor = inputs[key]
            self._table[slot] = tensor.data_ptr()

    def _hold(self, slot: int, tensor: Tensor) -> None:
        self._holders[slot] = tensor
        self._table[slot] = tensor.untyped_storage().data_ptr()

    def _plan(self, statements: list[Statement]) -> list[Stage]:
        stages: list[Stage] = []
        for part in _segments(statements):
            first = part[0]
            if isinstance(first, TorchCall):
                stages.append(self._torch_call(first))
            elif isinstance(first, Repeat) and _needs_torch(first):
                stages.append(functools.partial(_repeat, first.count, self._plan(first.body)))
            else:
                stages.append(functools.partial(self._run_segment, self.source.add_segment(part)))
            released = [slot for statement in part for slot in self._slots.released.get(statement, ())]
            if released:
                stages.append(functools.partial(self._release, released))
        return stages

    def _run_segment(self, name: str, round: int) -> None:
        getattr(self._library, name)(self._table, self._product, round)

    def _release(self, slots: list[int], round: int) -> None:
        for slot in slots:
            self._holders[slot] = None

    def _torch_call(self, call: TorchCall) -> Stage:
        arguments = [self._argument(value) for value in call.arguments]
        keywords = {name: self._argument(value) for name, value in call.keywords.items()}

        def stage(round: int) -> None:
            returned = call.operation(*[get() for get in arguments], **{name: get() for name, get in keywords.items()})
            results = [returned] if isinstance(returned, Tensor) else tree_leaves(returned)
            for access, result in zip(call.results, results, strict=True):
                if access is None:
                    continue
                layout = result.shape, result.stride(), result.storage_offset()
                if layout != (access.shape, access.strides, access.offset):
                    raise RuntimeError(f"{call.operation} gave another shape or layout than when it was traced")
                self._hold(self._slots.of[access.buffer], result)

        return stage

    def _argument(self, value: object) -> Callable[[], object]:
        """What gives this argument in each call. A view of memory that stays in place is made only once."""
        if isinstance(value, list | tuple) and any(isinstance(item, Access) for item in value):
            items = [self._argument(item) for item in value]
            return lambda: [get() for get in items]
        if isinstance(value, Access):
            if self._holders[self._slots.of[value.buffer]] is None:
                return functools.partial(self._view, value)
            value = self._view(value)
        return lambda: value

    def _view(self, access: Access) -> Tensor:
        slot = self._slots.of[access.buffer]
        holder = self._holders[slot]
        assert holder is not None
        storage = holder.untyped_storage()
        start = 0
        if holder.numel():
            # An input may begin part of the way into its storage.
            start = ((self._table[slot] or 0) - storage.data_ptr()) // access.dtype.itemsize
        return torch.empty(0, dtype=access.dtype).set_(storage, start + access.offset, access.shape, access.strides)


def _segments(statements: list[Statement]) -> list[list[Statement]]:
    """Runs of statements that C can do alone. One that needs torch stands by itself."""
    segments: list[list[Statement]] = []
    for statement in statements:
        if segments and not (_needs_torch(statement) or _needs_torch(segments[-1][0])):
            segments[-1].append(statement)
        else:
            segments.append([statement])
    return segments


def _needs_torch(statement: Statement) -> bool:
    return any(isinstance(part, TorchCall) for part in flattened([statement]))


def _repeat(count: int, stages: list[Stage], outer_round: int) -> None:
    for round in range(count):
        for stage in stages:
            stage(round)
