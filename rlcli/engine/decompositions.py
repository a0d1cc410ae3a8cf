"""Compound operations, written in the simple ones that `lowering` knows. A rule returns NotImplemented to pass.

Each takes the arguments of its ATen operation.
"""

import math
from collections.abc import Callable, Sequence
from types import NotImplementedType
from typing import TypeVar

import torch
from torch import Tensor
from torch._ops import OpOverload
from torch.utils._pytree import tree_map_only

aten = torch.ops.aten
Rule = Callable[..., object]
Function = TypeVar("Function", bound=Rule)
RULES: dict[OpOverload, Rule] = {}

# A product with a side this short is quicker as a loop, which also fuses with its neighbours.
_THIN = 2
# Up to this many multiplications, as in acting, preparing torch's convolution costs more than running it.
_SMALL_CONVOLUTION = 2**23 - 1
# With a shorter side or fewer multiplications than these, converting to bfloat16 costs what it saves.
_NARROW, _WORTH_ROUNDING = 20, 2**22


def _rule(*operations: OpOverload) -> Callable[[Function], Function]:
    """Rules hold for float32, judged by the first tensor given. Torch keeps more precision inside narrower types."""

    def register(rule: Function) -> Function:
        def in_float32(first: Tensor | Sequence[Tensor], *rest: object, **keywords: object) -> object:
            tensor = first if isinstance(first, Tensor) else first[0]
            is_plain = tensor.dtype == torch.float32 and tensor.numel() and keywords.pop("dtype", None) is None
            return rule(first, *rest, **keywords) if is_plain else NotImplemented

        RULES.update(dict.fromkeys(operations, in_float32))
        return rule

    return register


@_rule(aten.mm.default, aten.bmm.default)
def _thin_product(left: Tensor, right: Tensor) -> Tensor | NotImplementedType:
    if min(*left.shape[-2:], right.shape[-1]) > _THIN:
        return NotImplemented
    if left.shape[-1] == 1:
        return (left * right).contiguous()
    if left.shape[-1] == 2:
        return (left[..., :1] * right[..., :1, :] + left[..., 1:] * right[..., 1:, :]).contiguous()
    if right.shape[-1] == 2 and right.stride(-1) == 1 and left.shape[-2] > _THIN:
        # The two columns are interleaved, which would keep the sums from vectorising.
        return torch.stack([(left * column.contiguous().unsqueeze(-2)).sum(-1) for column in right.unbind(-1)], -1)
    return (left.unsqueeze(-1) * right.unsqueeze(-3)).sum(-2)


@_rule(aten.addmm.default, aten.baddbmm.default)
def _biased_product(
    bias: Tensor, left: Tensor, right: Tensor, beta: float = 1, alpha: float = 1
) -> Tensor | NotImplementedType:
    if beta != 1 or alpha != 1:
        return NotImplemented
    product = torch.mm(left, right) if left.dim() == 2 else torch.bmm(left, right)
    return (product + bias).contiguous()


@_rule(aten.convolution.default)
def _small_convolution(
    images: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: list[int],
    padding: list[int],
    dilation: list[int],
    transposed: bool,
    output_padding: list[int],
    groups: int,
) -> Tensor | NotImplementedType:
    """As a product of patches and filters, for images whose channels lie last in memory, as the result's then do."""
    is_plain = groups == 1 and not transposed and not any(padding) and set(dilation) == {1}
    if not (is_plain and images.dim() == 4 and len(stride) == 2 and images.shape[1] > 1 and images.stride(1) == 1):
        return NotImplemented
    # [image, row, column, kernel row, kernel column, channel]
    patches = images.unfold(2, weight.shape[2], stride[0]).unfold(3, weight.shape[3], stride[1]).movedim(1, -1)
    if patches.numel() * len(weight) > _SMALL_CONVOLUTION:
        return NotImplemented
    filters = weight.permute(0, 2, 3, 1).contiguous().view(len(weight), -1)
    maps = torch.mm(patches.contiguous().view(-1, filters.shape[1]), filters.t())
    if bias is not None:
        maps = maps + bias
    return maps.view(*patches.shape[:3], -1).permute(0, 3, 1, 2)


@_rule(aten.cat.default)
def _cat(parts: Sequence[Tensor], dim: int = 0) -> Tensor | NotImplementedType:
    if any(part.dtype != parts[0].dtype or part.dim() != parts[0].dim() for part in parts) or parts[0].dim() > 3:
        # With more axes, torch may choose to keep the channels last.
        return NotImplemented
    sizes = [part.shape[dim] for part in parts]
    shape = list(parts[0].shape)
    shape[dim] = sum(sizes)
    whole = parts[0].new_empty(shape)
    for place, part in zip(whole.split_with_sizes(sizes, dim), parts, strict=True):
        place.copy_(part)
    return whole


@_rule(aten.stack.default)
def _stack(parts: Sequence[Tensor], dim: int = 0) -> Tensor:
    return torch.cat([part.unsqueeze(dim) for part in parts], dim)


@_rule(aten.slice_backward.default)
def _slice_backward(gradient: Tensor, shape: Sequence[int], *where: int) -> Tensor:
    whole = gradient.new_zeros(shape)
    aten.slice(whole, *where).copy_(gradient)
    return whole


@_rule(aten.select_backward.default)
def _select_backward(gradient: Tensor, shape: Sequence[int], dim: int, index: int) -> Tensor:
    whole = gradient.new_empty(shape) if shape[dim] == 1 else gradient.new_zeros(shape)
    whole.select(dim, index).copy_(gradient)
    return whole


@_rule(aten.mean.default, aten.mean.dim)
def _mean(values: Tensor, dim: list[int] | None = None, keepdim: bool = False) -> Tensor:
    total = values.sum(dim, keepdim)
    return total / (values.numel() // total.numel())


@_rule(aten.var_mean.correction)
def _var_mean(
    values: Tensor, dim: list[int] | None = None, correction: float | None = None, keepdim: bool = False
) -> tuple[Tensor, Tensor]:
    mean = values.mean(dim, keepdim=True)
    squares = ((values - mean) ** 2).sum(dim, keepdim)
    freedom = values.numel() // mean.numel() - (1 if correction is None else correction)
    return squares / max(freedom, 0), mean.view(squares.shape)


@_rule(aten.var.correction)
def _var(
    values: Tensor, dim: list[int] | None = None, correction: float | None = None, keepdim: bool = False
) -> Tensor:
    variance, _ = _var_mean(values, dim, correction, keepdim)
    return variance


@_rule(aten.argmax.default)
def _argmax(values: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | NotImplementedType:
    """The first of the largest values, where NaN counts as the largest."""
    if dim is None or not values.dim():
        return NotImplemented
    size = values.shape[dim]
    later_axes = values.dim() - 1 - dim % values.dim()
    places = torch.arange(size, dtype=torch.int32).view(size, *[1] * later_axes)
    is_largest = torch.logical_or(values == values.amax(dim, keepdim=True), values.isnan())
    return torch.where(is_largest, places, places[-1]).amin(dim, keepdim).long()


@_rule(aten._log_softmax.default)
def _log_softmax(values: Tensor, dim: int, half_to_float: bool) -> Tensor:
    shifted = values - values.amax(dim, keepdim=True)
    return (shifted - shifted.exp().sum(dim, keepdim=True).log()).contiguous()


@_rule(aten._log_softmax_backward_data.default)
def _log_softmax_backward(gradient: Tensor, output: Tensor, dim: int, dtype: torch.dtype) -> Tensor:
    return (gradient - output.exp() * gradient.sum(dim, keepdim=True)).contiguous()


@_rule(aten._softmax.default)
def _softmax(values: Tensor, dim: int, half_to_float: bool) -> Tensor:
    weights = (values - values.amax(dim, keepdim=True)).exp()
    return (weights / weights.sum(dim, keepdim=True)).contiguous()


@_rule(aten._softmax_backward_data.default)
def _softmax_backward(gradient: Tensor, output: Tensor, dim: int, dtype: torch.dtype) -> Tensor:
    return (output * (gradient - (gradient * output).sum(dim, keepdim=True))).contiguous()


@_rule(aten.native_layer_norm.default)
def _layer_norm(
    values: Tensor, shape: Sequence[int], weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    variance, mean = _var_mean(values, list(range(-len(shape), 0)), correction=0, keepdim=True)
    inverse_deviation = (variance + eps).rsqrt()
    output = (values - mean) * inverse_deviation
    if weight is not None:
        output = output * weight
    if bias is not None:
        output = output + bias
    return output.contiguous(), mean, inverse_deviation


@_rule(aten.native_layer_norm_backward.default)
def _layer_norm_backward(
    gradient: Tensor,
    values: Tensor,
    shape: Sequence[int],
    mean: Tensor,
    inverse_deviation: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    wanted: Sequence[bool],
) -> tuple[Tensor | None, ...]:
    axes = list(range(-len(shape), 0))
    normalized = (values - mean) * inverse_deviation
    scaled = gradient if weight is None else gradient * weight
    centred = scaled - scaled.mean(axes, keepdim=True) - normalized * (scaled * normalized).mean(axes, keepdim=True)
    # The leading axes, and one added in front of them: a sum over no axes at all would add up everything.
    rows = list(range(values.dim() + 1 - len(shape)))
    gradients = (
        (centred * inverse_deviation).contiguous(),
        (gradient * normalized)[None].sum(rows),
        gradient[None].sum(rows),
    )
    return tuple(part if is_wanted else None for part, is_wanted in zip(gradients, wanted, strict=True))


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """Stands in for torch's `one_hot`, which can't be traced because it reads the indices to check their range."""
    if num_classes < 0:
        raise ValueError("one_hot needs num_classes, or its shape depends on values")
    return (tensor[..., None] == torch.arange(num_classes)).long()


def _in_bfloat16(operation: OpOverload) -> Rule:
    """A large product on rounded copies of its operands. Weights, and all other arithmetic, stay float32."""

    def rule(*arguments: object, **keywords: object) -> object:
        *_, left, right = (argument for argument in arguments if isinstance(argument, Tensor) and argument.dim() > 1)
        sizes = *left.shape[-2:], right.shape[-1]
        is_small = left.dim() <= 3 and (min(sizes) <= _NARROW or math.prod(sizes) < _WORTH_ROUNDING)
        if is_small or left.dtype != torch.float32:
            return RULES[operation](*arguments, **keywords) if operation in RULES else NotImplemented
        rounded = tree_map_only(Tensor, Tensor.bfloat16, arguments)
        return tree_map_only(Tensor, Tensor.float, operation(*rounded, **keywords))

    return rule


# Autograd's stand-in for zeros has no memory to point at.
RULES[aten._efficientzerotensor.default] = torch.zeros

_PRODUCTS = aten.mm, aten.bmm, aten.addmm, aten.convolution, aten.convolution_backward
BFLOAT16_RULES = RULES | {product.default: _in_bfloat16(product.default) for product in _PRODUCTS}
