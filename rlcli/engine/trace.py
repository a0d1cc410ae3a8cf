"""Tracing: running a step once (forward, backward and optimiser), and noting each operation that reaches a kernel.

The step runs on its real tensors, so every shape and stride is torch's own. Its effects are then undone.
"""

import contextlib
import dataclasses
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from rlcli.engine import decompositions, lowering
from rlcli.engine.guards import NoValuesInPython, Untraceable, refuse_if_values_matter, undone, unvalidated
from rlcli.engine.program import Access, Buffer, Program, Repeat, Role, Statement, TorchCall

Tensors = dict[str, Tensor]

_recorder: ContextVar["_Recorder"] = ContextVar("recorder")


def state_of(module: nn.Module) -> Tensors:
    return dict(chain(module.named_parameters(), module.named_buffers()))


def trace(module: nn.Module, method: Callable[..., Tensors], example: Tensors, bfloat16: bool = False) -> Program:
    python_modules = [method.__module__, *(type(part).__module__ for part in module.modules())]
    with undone(module), torch.random.fork_rng(devices=[]), torch.enable_grad(), unvalidated():
        program = _run(module, method, example, bfloat16)
        # A user's step may keep state out of sight, as `torch.optim` does. Its second call then differs from its first.
        has_users_code = not all(name.startswith(("rlcli.", "torch.")) for name in python_modules)
        if has_users_code and _summary(_run(module, method, example, bfloat16)) != _summary(program):
            raise Untraceable("it depends on a Python value that changes from call to call")
    return program


def _run(module: nn.Module, method: Callable[..., Tensors], example: Tensors, bfloat16: bool) -> Program:
    recorder = _Recorder(bfloat16)
    for tensor in state_of(module).values():
        recorder.keep(tensor)
    # Copies, as inputs that share memory would be traced as one.
    inputs = {key: tensor.detach().clone(memory_format=torch.contiguous_format) for key, tensor in example.items()}
    input_buffers = {key: recorder.declare(tensor, "input") for key, tensor in inputs.items()}
    token = _recorder.set(recorder)
    try:
        with NoValuesInPython(), recorder:
            results = method(module, inputs)
            outputs = {key: torch.empty(value.shape, dtype=value.dtype) for key, value in results.items()}
            for key, output in outputs.items():
                recorder.keep(output)
                output.copy_(results[key].detach())
    finally:
        _recorder.reset(token)
    return Program(recorder.statements, input_buffers, outputs, recorder.constants)


def _summary(program: Program) -> str:
    return repr((program.statements, [constant.tolist() for constant in program.constants]))


def is_tracing() -> bool:
    return _recorder.get(None) is not None


def scan(
    body: Callable[..., Sequence[Tensor]], carry: Tensor, sequences: Sequence[Tensor], reverse: bool = False
) -> list[Tensor]:
    """A loop over time that is traced only once. It works in a trace alone, and has no gradient.

    `body(carry, *items)` gives the next carry and then its outputs, each of which is returned stacked over time.
    """
    recorder = _recorder.get()
    count = len(sequences[0])
    first, direction = (count - 1, -1) if reverse else (0, 1)

    def current(sequence: Tensor) -> Access:
        return dataclasses.replace(recorder.access(sequence[first]), advance=direction * sequence.stride(0))

    carry = carry.clone(memory_format=torch.contiguous_format)
    # The body is recorded in a list of its own.
    outside = recorder.statements
    recorder.statements = []
    items = [sequence.new_empty(sequence.shape[1:]) for sequence in sequences]
    for item, sequence in zip(items, sequences, strict=True):
        recorder.statements.append(lowering.copy(recorder.access(item), current(sequence)))
    carried, *outputs = body(carry, *items)
    stacks = [output.new_empty(count, *output.shape) for output in outputs]
    for stack, output in zip(stacks, outputs, strict=True):
        recorder.statements.append(lowering.copy(current(stack), recorder.access(output)))
    carry.copy_(carried)
    recorder.statements = [*outside, Repeat(count, recorder.statements)]
    return stacks


class _Recorder(TorchDispatchMode):
    """Sees every operation below autograd, those of the backward pass too."""

    def __init__(self, bfloat16: bool) -> None:
        super().__init__()
        self.statements: list[Statement] = []
        self.constants: list[Tensor] = []
        self._rules = decompositions.BFLOAT16_RULES if bfloat16 else decompositions.RULES
        self._buffers: weakref.WeakKeyDictionary[torch.UntypedStorage, Buffer] = weakref.WeakKeyDictionary()
        # Every random operation counts as changing this, so that none is dropped or moved past another.
        stream = torch.zeros(1)
        self.keep(stream)
        self._random_stream = self.access(stream)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Left true, the base class imports torch's own compiler, which takes seconds."""
        return False

    def declare(self, tensor: Tensor, role: Role) -> Buffer:
        storage = tensor.untyped_storage()
        return self._buffers.setdefault(storage, Buffer(role, storage.nbytes(), tensor.dtype))

    def keep(self, tensor: Tensor) -> None:
        buffer = self.declare(tensor, "kept")
        buffer.role = "kept"
        buffer.tensor = tensor

    def access(self, tensor: Tensor) -> Access:
        if tensor.layout != torch.strided or tensor.is_conj() or tensor.is_neg():
            raise Untraceable("it uses a sparse tensor, or a view from conj()")
        storage = tensor.untyped_storage()
        if (buffer := self._buffers.get(storage)) is None:
            # It might change between calls, unseen.
            raise Untraceable(
                "it uses a tensor that is no input, parameter or registered buffer, such as a plain attribute, "
                "an earlier call's .grad or torch.optim's state"
            )
        if buffer.bytes != storage.nbytes():
            # An `out=` argument often starts empty. Only scratch can be given its final size from the start.
            if buffer.role != "scratch":
                raise Untraceable("it resizes a tensor")
            buffer.bytes = storage.nbytes()
        return Access(buffer, tensor.dtype, int(tensor.storage_offset()), tuple(tensor.shape), tensor.stride())

    def __torch_dispatch__(
        self,
        operation: OpOverload,
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if rule := self._rules.get(operation):
            # Torch turns this mode off in here. Entering it again records the rule's own operations.
            with self:
                result = rule(*args, **kwargs)
            if result is not NotImplemented:
                return result
        if operation is torch.ops.aten.lift_fresh.default:
            # This is how `torch.tensor(...)` arrives.
            return self._constant(args[0])
        given = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        refuse_if_values_matter(operation, given, kwargs)
        for tensor in given:
            # This refuses an unknown tensor before the operation can change it.
            self.access(tensor)
        with _rewound(kwargs.get("generator")):
            result = operation(*args, **kwargs)
        if torch.Tag.inplace_view in operation.tags:
            return result
        return self._record(operation, args, kwargs, given, result)

    def _constant(self, value: Tensor) -> Tensor:
        """A copy, as the step may go on to change it."""
        self.keep(value)
        self.constants.append(value)
        with self:
            return value.clone()

    def _record(
        self,
        operation: OpOverload,
        args: tuple[object, ...],
        kwargs: dict[str, object],
        given: list[Tensor],
        result: object,
    ) -> object:
        leaves = tree_leaves(result)
        fresh = [_has_own_memory(leaf, given) for leaf in leaves]
        if not (any(fresh) or operation._schema.is_mutable):
            # A view.
            return result
        results: list[Access | None] = []
        for leaf, is_fresh in zip(leaves, fresh, strict=True):
            if is_fresh:
                self.declare(leaf, "scratch")
                results.append(self.access(leaf))
            else:
                results.append(None)
        args, kwargs = tree_map_only(Tensor, self.access, (args, kwargs))
        named = _by_name(operation, args, kwargs)
        is_random = torch.Tag.nondeterministic_seeded in operation.tags
        call = TorchCall(operation, args, kwargs, results, _changed(operation, named))
        statements = lowering.lower(operation.overloadpacket.__name__, named, call) if _is_aten(operation) else None
        if statements is not None:
            self.statements += statements
        elif _is_aten(operation) and not (given or is_random) and isinstance(result, Tensor):
            # An operation on no tensors, such as `arange`, gives the same in every call.
            return self._constant(result)
        else:
            for access in filter(None, results):
                access.buffer.role = "result"
            if is_random:
                call.changed.append(self._random_stream)
            self.statements.append(call)
        return result


def _has_own_memory(result: object, given: list[Tensor]) -> bool:
    """Whether it is a new tensor, and not one of the operands or a view of one."""
    if not isinstance(result, Tensor):
        return False
    return all(result.untyped_storage() is not tensor.untyped_storage() for tensor in given)


def _is_aten(operation: OpOverload) -> bool:
    return operation.namespace == "aten"


def _by_name(operation: OpOverload, args: tuple[object, ...], kwargs: dict[str, object]) -> lowering.Arguments:
    parameters = operation._schema.arguments
    defaults = {parameter.name: parameter.default_value for parameter in parameters}
    return defaults | dict(zip(defaults, args, strict=False)) | kwargs


def _changed(operation: OpOverload, named: lowering.Arguments) -> list[Access]:
    """The arguments that an operation writes to."""
    names = [p.name for p in operation._schema.arguments if p.alias_info and p.alias_info.is_write]
    if named.get("training"):
        # Batch norm updates these without declaring it.
        names += ["running_mean", "running_var"]
    return [leaf for leaf in tree_leaves([named.get(name) for name in names]) if isinstance(leaf, Access)]


@contextlib.contextmanager
def _rewound(generator: torch.Generator | None) -> Iterator[None]:
    """Undo what is drawn inside from an operation's own generator, if it has one."""
    if generator is None:
        yield
        return
    state = generator.get_state()
    yield
    generator.set_state(state)
