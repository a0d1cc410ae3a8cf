"""Operations that run faster natively when written another way. A rewrite returns NotImplemented to pass."""

import math
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, fx
from torch.utils._pytree import tree_map_only

# At or under this width, a call into BLAS costs more than the product, which otherwise fuses with its neighbours.
_THIN = 2
# BLAS fills its vector lanes along a result's rows, so a narrower one is several times faster transposed.
_NARROW = 20
# Under this many multiplications, converting to bfloat16 costs what it saves.
_WORTH_ROUNDING = 2**22


def _tanh(values: Tensor) -> Tensor:
    """The library's tanh is exact to the last bit, and takes a quarter of a small network's update."""
    return 1 - 2 / ((2 * values).exp() + 1)


def _mm(left: Tensor, right: Tensor) -> Any:
    """With or without a leading batch axis."""
    (rows, inner), columns = left.shape[-2:], right.shape[-1]
    if min(rows, inner, columns) <= _THIN:
        return (left[..., None] * right[..., None, :, :]).sum(-2)
    return (right.mT @ left.mT).mT if columns <= _NARROW < rows else NotImplemented


def _addmm(bias: Tensor, left: Tensor, right: Tensor, beta: float = 1, alpha: float = 1) -> Any:
    product = _mm(left, right) if beta == alpha == 1 else NotImplemented
    return product if product is NotImplemented else product + bias


_aten = torch.ops.aten
REWRITES: dict[Any, Callable[..., Any]] = {
    _aten.tanh.default: _tanh,
    _aten.mm.default: _mm,
    _aten.bmm.default: _mm,
    _aten.addmm.default: _addmm,
}


def _in_bfloat16(operation: Any) -> Callable[..., Any]:
    """A large product on rounded copies of its operands. Weights, and all other arithmetic, stay float32."""

    def rewrite(*arguments: Any, **keywords: Any) -> Any:
        *_, left, right = (argument for argument in arguments if isinstance(argument, Tensor) and argument.dim() > 1)
        sizes = *left.shape[-2:], right.shape[-1]
        is_small = operation in REWRITES and (min(sizes) <= _NARROW or math.prod(sizes) < _WORTH_ROUNDING)
        if is_small or left.dtype != torch.float32:
            return REWRITES[operation](*arguments, **keywords) if operation in REWRITES else NotImplemented
        rounded = tree_map_only(Tensor, Tensor.bfloat16, arguments)
        return tree_map_only(Tensor, Tensor.float, operation(*rounded, **keywords))

    return rewrite


_PRODUCTS = _aten.mm, _aten.bmm, _aten.addmm, _aten.convolution, _aten.convolution_backward
BFLOAT16_REWRITES = REWRITES | {product.default: _in_bfloat16(product.default) for product in _PRODUCTS}

_COSTLY = {_aten.pow, _aten.sqrt, _aten.rsqrt, _aten.div, _aten.reciprocal, _aten.exp, _aten.log, _aten.erfinv}
# These store their inputs anyway.
_STORING = {*_PRODUCTS, _aten.cat}
_PARTS = {_aten.split_with_sizes, _aten.slice, _aten.select}
_WIDE_BROADCAST = 8


def hoist_broadcasts(graph: fx.Graph) -> None:
    """The compiler would work a small tensor, such as Adam's bias correction, out again for each element it scales.

    It does store the parts of a stack, so each such tensor goes through one.
    """

    def size(node: fx.Node) -> int:
        value = node.meta.get("val")
        return value.numel() if isinstance(value, Tensor) else 0

    costly: set[fx.Node] = set()
    for node in list(graph.nodes):
        if (kind := getattr(node.target, "overloadpacket", None)) in _STORING:
            continue
        sources = [source for source in node.all_input_nodes if source in costly]
        is_part = kind in _PARTS or node.target is operator.getitem
        if kind in _COSTLY or any(is_part or size(source) == size(node) for source in sources):
            costly.add(node)
        for source in sources:
            if 0 < size(source) * _WIDE_BROADCAST <= size(node):
                with graph.inserting_before(node):
                    zeros = graph.call_function(_aten.zeros_like.default, (source,))
                    stack = graph.call_function(_aten.stack.default, ([source, zeros],))
                    node.replace_input_with(source, graph.call_function(_aten.select.int, (stack, 0, 0)))
