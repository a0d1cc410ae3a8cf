"""Tracing a step (forward, backward and optimiser) into one graph of plain tensor operations."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import torch
from torch import fx, nn

from rlcli.engine.rewrites import BFLOAT16_REWRITES, REWRITES, hoist_broadcasts

Tensors = dict[str, torch.Tensor]


def state_of(module: nn.Module) -> Tensors:
    return dict(chain(module.named_parameters(), module.named_buffers()))


def layout(tensor: torch.Tensor) -> str:
    return f"{tensor.dtype}{tuple(tensor.shape)}{tensor.stride()}"


@dataclass
class Trace:
    graph: fx.GraphModule
    arguments: tuple[torch.Tensor, ...]
    state: list[str]
    inputs: list[str]
    outputs: list[str]

    def digest(self) -> str:
        """Names all that shapes the code: operations, constants and the arguments' layouts."""
        digest = hashlib.sha256(repr([layout(argument) for argument in self.arguments]).encode())
        for part in self.graph.modules():
            digest.update(getattr(part, "code", "").encode())
            for constant in chain(part.buffers(recurse=False), vars(part).values()):
                if isinstance(constant, torch.Tensor):
                    digest.update(f"{layout(constant)}{constant.tolist()}".encode())
        return digest.hexdigest()


def trace(module: nn.Module, method: Callable[..., Tensors], example: Tensors, bfloat16: bool = False) -> Trace:
    from torch.fx.experimental.proxy_tensor import make_fx

    state = state_of(module)
    output_keys: list[str] = []

    def flat(*arguments: torch.Tensor) -> tuple[torch.Tensor, ...]:
        given = {
            id(tensor): argument.detach().requires_grad_(tensor.requires_grad)
            for tensor, argument in zip(state.values(), arguments, strict=False)
        }
        with _holding(module, given):
            outputs = method(module, dict(zip(example, arguments[len(state) :], strict=True)))
        output_keys[:] = outputs
        return tuple(value.detach().clone(memory_format=torch.contiguous_format) for value in outputs.values())

    # Copies, as inputs that share memory would be traced as one.
    arguments = [tensor.detach().clone() for tensor in chain(state.values(), example.values())]
    with torch.enable_grad(), _unchanged(module):
        graph = make_fx(flat, BFLOAT16_REWRITES if bfloat16 else REWRITES, tracing_mode="fake")(*arguments)
    hoist_broadcasts(graph.graph)
    used = _drop_unused_arguments(graph)
    names = [*state, *example]
    return Trace(
        graph,
        tuple(arguments[index] for index in used),
        [names[index] for index in used if index < len(state)],
        [names[index] for index in used if index >= len(state)],
        output_keys,
    )


@contextlib.contextmanager
def _holding(root: nn.Module, given: dict[int, torch.Tensor]) -> Iterator[None]:
    """Swap each tensor for its stand-in. `functional_call` fails to swap back a module that has two parents."""
    tables: list[Any] = [table for module in root.modules() for table in (module._parameters, module._buffers)]
    places = [(table, name, own) for table in tables for name, own in table.items() if own is not None]
    try:
        for table, name, own in places:
            table[name] = given[id(own)]
        yield
        # A graph would lose the change, and train wrongly in silence.
        if rebound := [name for table, name, own in places if table[name] is not given[id(own)]]:
            raise TypeError(f"it rebinds {rebound[0]} instead of updating it in place")
    finally:
        for table, name, own in places:
            table[name] = own


@contextlib.contextmanager
def _unchanged(module: nn.Module) -> Iterator[None]:
    """A graph would freeze a Python counter. Undo what the trace did to it, for the eager engine to take over."""
    before = plain_attributes(module)
    try:
        yield
    finally:
        changed = [key for key, value in plain_attributes(module).items() if before.get(key, value) != value]
        for key in changed:
            path, _, name = key.rpartition(".")
            setattr(module.get_submodule(path), name, before[key])
    if changed:
        raise TypeError(f"it changes the Python attribute {changed[0].lstrip('.')}")


def _drop_unused_arguments(module: fx.GraphModule) -> list[int]:
    """Fewer arguments make a cheaper call, and let steps that differ only in unused state share a build."""
    module.graph.eliminate_dead_code()
    pruned = fx.Graph()
    copies: dict[fx.Node, fx.Node] = {}
    used: list[int] = []
    for index, node in enumerate(module.graph.nodes):
        if node.op != "placeholder":
            copies[node] = pruned.node_copy(node, copies.__getitem__)
        elif node.users:
            copies[node] = pruned.placeholder(f"argument_{len(used)}")
            used.append(index)
    module.graph = pruned
    return used


def plain_attributes(root: nn.Module) -> dict[str, Any]:
    """The Python values in a module tree, which a trace freezes."""
    plain = bool | int | float | str | tuple | None
    return {
        f"{path}.{name}": value
        for path, module in root.named_modules()
        for name, value in vars(module).items()
        if isinstance(value, plain)
    }


def is_tracing() -> bool:
    return torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY) is not None
