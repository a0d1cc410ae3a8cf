"""Operations that run faster natively when written another way. Each returns NotImplemented to leave one as it is."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# At or under this width, a call into BLAS costs more than the product, which otherwise fuses with its neighbours.
_THIN = 2


def _tanh(values: Tensor) -> Tensor:
    """The library's tanh is exact to the last bit, and takes a quarter of a small network's update."""
    return 1 - 2 / ((2 * values).exp() + 1)


def _mm(left: Tensor, right: Tensor) -> Any:
    if min(*left.shape, right.shape[1]) > _THIN:
        return NotImplemented
    return (left[:, :, None] * right[None]).sum(1)


def _bmm(left: Tensor, right: Tensor) -> Any:
    if min(*left.shape[1:], right.shape[2]) > _THIN:
        return NotImplemented
    return (left[..., None] * right[:, None]).sum(2)


def _addmm(bias: Tensor, left: Tensor, right: Tensor, beta: float = 1, alpha: float = 1) -> Any:
    product = _mm(left, right) if beta == alpha == 1 else NotImplemented
    return product if product is NotImplemented else product + bias


_aten = torch.ops.aten
REWRITES: dict[Any, Callable[..., Any]] = {
    _aten.tanh.default: _tanh,
    _aten.mm.default: _mm,
    _aten.bmm.default: _bmm,
    _aten.addmm.default: _addmm,
}
