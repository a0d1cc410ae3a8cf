"""What a trace refuses: anything that it would freeze, so that later calls went wrong in silence."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch._ops import OpOverload
from torch.distributions import Distribution
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from rlcli.engine import decompositions

aten = torch.ops.aten

_READS_A_VALUE = "it reads a tensor's value in Python"
_READERS = Tensor.tolist, Tensor.numpy, Tensor.__array__, Tensor.__dlpack__, Tensor.__float__, Tensor.__int__
_CONSTRUCTORS = torch.tensor, torch.as_tensor, torch.asarray, Tensor.new_tensor


class Untraceable(Exception):
    """Not a TypeError, which torch's operators would swallow."""


def refuse_if_values_matter(operation: OpOverload, given: list[Tensor], keywords: Mapping[str, object]) -> None:
    if torch.Tag.data_dependent_output in operation.tags:
        raise Untraceable(_READS_A_VALUE)
    if operation is aten.index.Tensor:
        has_varying_shape = any(index.dtype in (torch.bool, torch.uint8) for index in given[1:])
    elif operation is aten.repeat_interleave.Tensor:
        has_varying_shape = keywords.get("output_size") is None
    else:
        is_packing = operation is aten._pack_padded_sequence.default
        has_varying_shape = is_packing or torch.Tag.dynamic_output_shape in operation.tags
    if has_varying_shape:
        raise Untraceable(f"the shape that {operation.overloadpacket.__name__} gives depends on values")


class NoValuesInPython(TorchFunctionMode):
    """Refuses the ways to read a tensor that reach no kernel."""

    def __torch_function__(
        self,
        function: Callable[..., object],
        types: object,
        args: tuple[object, ...] = (),
        kwargs: dict[str, object] | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if function in _READERS or any(isinstance(leaf, Tensor) for leaf in _read_as_numbers(function, args, kwargs)):
            raise Untraceable(_READS_A_VALUE)
        if function is nn.functional.one_hot:
            function = decompositions.one_hot
        return function(*args, **kwargs)


def _read_as_numbers(function: object, args: tuple[object, ...], kwargs: dict[str, object]) -> list[object]:
    """The arguments that torch copies out as plain numbers, such as the items in `torch.tensor([a, b])`."""
    if function in _CONSTRUCTORS:
        return tree_leaves([value for value in (*args, *kwargs.values()) if isinstance(value, list | tuple)])
    if function in (Tensor.__getitem__, Tensor.__setitem__) and isinstance(args[1], tuple):
        return tree_leaves([index for index in args[1] if isinstance(index, list | tuple)])
    if function in (torch.tensor_split, Tensor.tensor_split):
        return [*args[1:], kwargs.get("tensor_indices_or_sections")]
    return []


@contextlib.contextmanager
def unvalidated() -> Iterator[None]:
    """`torch.distributions` reads its arguments' values only to check them."""
    validates = Distribution._validate_args
    Distribution.set_default_validate_args(False)
    try:
        yield
    finally:
        Distribution.set_default_validate_args(validates)


@contextlib.contextmanager
def undone(root: nn.Module) -> Iterator[None]:
    """Put the module back as it was. A change made in Python would not recur in a native call, so it is refused."""
    tensors = chain(root.parameters(), root.buffers())
    # `detach` keeps hold of the memory that a tensor has now, and `clone` of the values in it.
    saved_tensors = [(tensor, tensor.detach(), tensor.detach().clone(), tensor.grad) for tensor in tensors]
    namespaces: list[dict[str, Any]] = []
    for module in root.modules():
        namespaces += [module._parameters, module._buffers, vars(module)]
    watched = bool | int | float | str | tuple | Tensor | None
    saved_attributes = [
        (namespace, name, value)
        for namespace in namespaces
        for name, value in namespace.items()
        if isinstance(value, watched)
    ]
    problems = []
    try:
        yield
    finally:
        for tensor, memory, values, gradient in saved_tensors:
            if not tensor.is_set_to(memory) and tensor.numel():
                problems.append("it replaces a tensor's data instead of updating it in place")
            tensor.data = memory.copy_(values)
            tensor.grad = gradient
        for namespace, name, before in saved_attributes:
            after = namespace.get(name)
            namespace[name] = before
            if after is before:
                continue
            if isinstance(before, Tensor) or isinstance(after, Tensor):
                problems.append(f"it rebinds {name} instead of updating it in place")
            elif isinstance(before, tuple) or after != before:
                problems.append(f"it changes the Python attribute {name}")
    if problems:
        raise Untraceable(problems[0])
