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
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from rlcli.engine import decompositions, lowering
from rlcli.engine.program import Access, Buffer, Program, Repeat, Statement, TorchCall

Tensors = dict[str, Tensor]

_recorder: ContextVar["_Recorder"] = ContextVar("recorder")


def state_of(module: nn.Module) -> Tensors:
    return dict(chain(module.named_parameters(), module.named_buffers()))


def trace(module: nn.Module, method: Callable[..., Tensors], example: Tensors, bfloat16: bool = False) -> Program:
    recorder = _Recorder(bfloat16)
    for tensor in state_of(module).values():
        recorder.keep(tensor)
    # Copies, as inputs that share memory would be traced as one.
    inputs = {key: tensor.detach().clone(memory_format=torch.contiguous_format) for key, tensor in example.items()}
    input_buffers = {key: recorder.declare(tensor, "input") for key, tensor in inputs.items()}
    token = _recorder.set(recorder)
    try:
        with _undone(module), torch.random.fork_rng(devices=[]), torch.enable_grad(), _NoValuesInPython(), recorder:
            results = method(module, inputs)
            outputs = {key: torch.empty(value.shape, dtype=value.dtype) for key, value in results.items()}
            for key, output in outputs.items():
                recorder.keep(output)
                output.copy_(results[key].detach())
    finally:
        _recorder.reset(token)
    return Program(recorder.statements, input_buffers, outputs)


def is_tracing() -> bool:
    return _recorder.get(None) is not None


def scan(
    body: Callable[..., Sequence[Tensor]], carry: Tensor, sequences: Sequence[Tensor], reverse: bool = False
) -> list[Tensor]:
    """A loop over time that is traced only once. It works in a trace alone, and has no gradient.

    `body(carry, *items)` gives the next carry and then its outputs, each of which is returned stacked over time.
    """
    recorder, count = _recorder.get(), len(sequences[0])
    first, direction = (count - 1, -1) if reverse else (0, 1)

    def current(sequence: Tensor) -> Access:
        return dataclasses.replace(recorder.access(sequence[first]), advance=direction * sequence.stride(0))

    carry = carry.clone(memory_format=torch.contiguous_format)
    outside, recorder.statements = recorder.statements, []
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
        super().__init__()  # type: ignore[no-untyped-call, unused-ignore]
        self.statements: list[Statement] = []
        self._rules = decompositions.BFLOAT16_RULES if bfloat16 else decompositions.RULES
        self._buffers: weakref.WeakKeyDictionary[torch.UntypedStorage, Buffer] = weakref.WeakKeyDictionary()
        # Every random operation counts as changing this, so that none is dropped or moved past another.
        self.keep(stream := torch.zeros(1))
        self._random_stream = self.access(stream)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        """Left true, the base class imports torch's own compiler, which takes seconds."""
        return False

    def declare(self, tensor: Tensor, role: Any) -> Buffer:
        storage = tensor.untyped_storage()
        return self._buffers.setdefault(storage, Buffer(role, storage.nbytes(), tensor.dtype))

    def keep(self, tensor: Tensor) -> None:
        buffer = self.declare(tensor, "kept")
        buffer.role, buffer.tensor = "kept", tensor

    def access(self, tensor: Tensor) -> Access:
        if tensor.is_conj() or tensor.is_neg():
            raise TypeError("it uses a lazily conjugated view")
        storage = tensor.untyped_storage()
        if (buffer := self._buffers.get(storage)) is None:
            # It might change between calls, unseen.
            raise TypeError("it uses a tensor that is not an input, a parameter or a buffer of its module")
        # An `out=` argument may have grown.
        buffer.bytes = storage.nbytes()
        return Access(buffer, tensor.dtype, int(tensor.storage_offset()), tuple(tensor.shape), tensor.stride())

    def __torch_dispatch__(self, operation: OpOverload, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if rule := self._rules.get(operation):
            with self:
                if (result := rule(*args, **kwargs)) is not NotImplemented:
                    return result
        if operation is torch.ops.aten.lift_fresh.default:
            # This is how `torch.tensor(...)` arrives.
            return self._constant(args[0])
        given = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, Tensor)]
        _refuse_if_values_matter(operation, given)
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
        with self:
            return value.clone()

    def _record(self, operation: OpOverload, args: Any, kwargs: Any, given: list[Tensor], result: Any) -> Any:
        leaves, known = tree_leaves(result), [tensor.untyped_storage() for tensor in given]
        fresh = [isinstance(leaf, Tensor) and not any(leaf.untyped_storage() is k for k in known) for leaf in leaves]
        if not (any(fresh) or operation._schema.is_mutable):
            # A view.
            return result
        results: list[Access | None] = []
        for leaf, is_fresh in zip(leaves, fresh, strict=True):
            if is_fresh:
                self.declare(leaf, "scratch")
            results.append(self.access(leaf) if is_fresh else None)
        args, kwargs = tree_map_only(Tensor, self.access, (args, kwargs))
        named = _by_name(operation, args, kwargs)
        is_random = torch.Tag.nondeterministic_seeded in operation.tags
        call = TorchCall(operation, args, kwargs, results, _changed(operation, named))
        statements = lowering.lower(operation.overloadpacket.__name__, named, call) if _is_aten(operation) else None
        if statements is not None:
            self.statements += statements
        elif _is_aten(operation) and not (given or is_random) and isinstance(result, Tensor):
            return self._constant(result)
        else:
            for access in filter(None, results):
                access.buffer.role = "result"
            if is_random:
                call.changed.append(self._random_stream)
            self.statements.append(call)
        return result


def _is_aten(operation: OpOverload) -> bool:
    return operation.namespace == "aten"


def _by_name(operation: OpOverload, args: Any, kwargs: Any) -> dict[str, Any]:
    parameters = operation._schema.arguments
    defaults = {parameter.name: parameter.default_value for parameter in parameters}
    return defaults | dict(zip(defaults, args, strict=False)) | kwargs


def _changed(operation: OpOverload, named: dict[str, Any]) -> list[Access]:
    names = [p.name for p in operation._schema.arguments if p.alias_info and p.alias_info.is_write]
    # Batch norm updates these without declaring it.
    names += ["running_mean", "running_var"] if named.get("training") else []
    return [leaf for leaf in tree_leaves([named.get(name) for name in names]) if isinstance(leaf, Access)]


def _refuse_if_values_matter(operation: OpOverload, given: list[Tensor]) -> None:
    if torch.Tag.data_dependent_output in operation.tags:
        raise TypeError("it reads a tensor's value in Python")
    has_varying_shape = torch.Tag.dynamic_output_shape in operation.tags
    if operation is torch.ops.aten.index.Tensor:
        has_varying_shape = any(index.dtype in (torch.bool, torch.uint8) for index in given[1:])
    if has_varying_shape:
        raise TypeError(f"the shape that {operation.overloadpacket.__name__} gives depends on values")


class _NoValuesInPython(TorchFunctionMode):
    """Refuses the ways to read a tensor that reach no kernel. A trace would freeze what they gave."""

    _READERS = Tensor.tolist, Tensor.numpy, Tensor.__array__, Tensor.__dlpack__, Tensor.__repr__

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function in self._READERS:
            raise TypeError("it reads a tensor's value in Python")
        if function is nn.functional.one_hot:
            function = decompositions.one_hot
        return function(*args, **(kwargs or {}))


@contextlib.contextmanager
def _rewound(generator: torch.Generator | None) -> Iterator[None]:
    state = generator.get_state() if generator else None
    yield
    if generator and state is not None:
        generator.set_state(state)


@contextlib.contextmanager
def _undone(root: nn.Module) -> Iterator[None]:
    """Put the module back as it was. A change made in Python would not recur in a native call, so it is refused."""
    state = [(tensor, tensor.detach(), tensor.detach().clone(), tensor.grad) for tensor in state_of(root).values()]
    tables: list[Any] = [
        table for module in root.modules() for table in (module._parameters, module._buffers, vars(module))
    ]
    watched = bool | int | float | str | tuple | Tensor | None
    places = [(table, name, own) for table in tables for name, own in table.items() if isinstance(own, watched)]
    problems = []
    try:
        yield
    finally:
        for tensor, memory, values, gradient in state:
            if not tensor.is_set_to(memory) and tensor.numel():
                problems.append("it replaces a tensor's data instead of updating it in place")
            tensor.data, tensor.grad = memory.copy_(values), gradient
        for table, name, own in places:
            now, table[name] = table.get(name), own
            if isinstance(own, Tensor) or isinstance(now, Tensor):
                if now is not own:
                    problems.append(f"it rebinds {name} instead of updating it in place")
            elif now is not own and now != own:
                problems.append(f"it changes the Python attribute {name}")
    if problems:
        raise TypeError(problems[0])
