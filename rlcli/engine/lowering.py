"""From one ATen operation to statements that C can run. Whatever has no entry here is left to torch."""

import math
import string
from typing import Any

import numpy as np
import torch

from rlcli.engine.program import Access, Assignment, Fold, Loop, Product, Statement, TorchCall

# Each dtype's type in memory. `prelude.h` defines the short names.
C_TYPES = {
    torch.float32: "float",
    torch.float64: "double",
    torch.bfloat16: "bfloat16",
    torch.int64: "int64",
    torch.int32: "int",
    torch.int16: "short",
    torch.int8: "signed char",
    torch.uint8: "unsigned char",
    torch.bool: "unsigned char",
}

# An operation's arguments by the names in its schema, which also fixes their types. Each tensor is an `Access`.
Arguments = dict[str, Any]

_WHOLE = torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8, torch.bool

# Formulas name the arguments as the operation's schema does.
_COPIES = {
    **dict.fromkeys(["clone", "contiguous", "to", "_to_copy"], "{self}"),
    **dict.fromkeys(["zero", "zeros", "zeros_like", "new_zeros"], "0"),
    **dict.fromkeys(["ones", "ones_like", "new_ones"], "1"),
    **dict.fromkeys(["full", "full_like", "new_full"], "{fill_value}"),
    "copy": "{src}",
    "fill": "{value}",
    "scalar_tensor": "{s}",
}
_COMPARISONS = {
    "eq": "{self} == {other}",
    "ne": "{self} != {other}",
    "lt": "{self} < {other}",
    "le": "{self} <= {other}",
    "gt": "{self} > {other}",
    "ge": "{self} >= {other}",
    "isnan": "{self} != {self}",
}
_ARITHMETIC = {
    "add": "{self} + {alpha} * {other}",
    "sub": "{self} - {alpha} * {other}",
    "rsub": "{other} - {alpha} * {self}",
    "mul": "{self} * {other}",
    "neg": "-{self}",
    "sign": "({self} > 0) - ({self} < 0)",
    "sgn": "({self} > 0) - ({self} < 0)",
    "maximum": "MAX({self}, {other})",
    "minimum": "MIN({self}, {other})",
    "clamp": "MIN(MAX({self}, {min}), {max})",
    "clamp_min": "MAX({self}, {min})",
    "clamp_max": "MIN({self}, {max})",
    "relu": "MAX({self}, 0)",
    "where": "{condition} ? {self} : {other}",
    "masked_fill": "{mask} ? {value} : {self}",
    "bitwise_and": "{self} & {other}",
    "bitwise_or": "{self} | {other}",
    "bitwise_xor": "{self} ^ {other}",
    "bitwise_not": "~{self}",
}
_LOGIC = {"logical_and": "{self} & {other}", "logical_or": "{self} | {other}", "logical_not": "!{self}"}
_FLOAT32 = {
    "div": "{self} / {other}",
    "reciprocal": "1 / {self}",
    "abs": "__builtin_fabsf({self})",
    "floor": "__builtin_floorf({self})",
    "ceil": "__builtin_ceilf({self})",
    "sqrt": "__builtin_sqrtf({self})",
    "rsqrt": "1 / __builtin_sqrtf({self})",
    "pow": "__builtin_powf({self}, {exponent})",
    "lerp": "lerp({self}, {end}, {weight})",
    "exp": "exponential({self})",
    "expm1": "exponential_minus_1({self})",
    "log": "logarithm({self})",
    "log1p": "logarithm_of_1_plus({self})",
    "erfinv": "inverse_erf({self})",
    "tanh": "hyperbolic_tangent({self})",
    "tanh_backward": "{grad_output} * (1 - {output} * {output})",
    "sigmoid": "sigmoid({self})",
    "sigmoid_backward": "{grad_output} * (1 - {output}) * {output}",
    "threshold_backward": "{self} <= {threshold} ? 0 : {grad_output}",
    "leaky_relu": "{self} > 0 ? {self} : {self} * {negative_slope}",
    "leaky_relu_backward": "{self} > 0 ? {grad_output} : {grad_output} * {negative_slope}",
    "elu": "{scale} * ({self} > 0 ? {self} : {alpha} * exponential_minus_1({self} * {input_scale}))",
    "elu_backward": "{grad_output} * {scale} * elu_slope({self_or_result}, {alpha}, {input_scale})",
    "silu": "{self} * sigmoid({self})",
    "silu_backward": "{grad_output} * sigmoid({self}) * (1 + {self} * (1 - sigmoid({self})))",
    "gelu": "{self} * normal_cdf({self})",
    "gelu_backward": "{grad_output} * (normal_cdf({self}) + {self} * normal_density({self}))",
    "softplus": "{self} * {beta} > {threshold} ? {self} : logarithm_of_1_plus(exponential({self} * {beta})) / {beta}",
    "softplus_backward": "{self} * {beta} > {threshold} ? {grad_output} : {grad_output} * sigmoid({self} * {beta})",
}
_POWERS = {0: "1", 1: "{self}", 2: "{self} * {self}", 3: "{self} * {self} * {self}", -0.5: _FLOAT32["rsqrt"]}
_POWERS |= {0.5: _FLOAT32["sqrt"], -1: "1 / {self}", -2: "1 / ({self} * {self})"}
_FOLDS: dict[str, Fold] = {"sum": "sum", "amax": "max", "amin": "min", "any": "max", "all": "min"}
_UNINITIALISED = "empty", "empty_like", "new_empty", "empty_strided", "new_empty_strided"

# The forms that `fusion` moves into a product.
RELU = _ARITHMETIC["relu"].format(self="{0}")
ADDITION = _ARITHMETIC["add"].format(self="{0}", alpha="1.0f", other="{1}")

# With this many multiplications, torch's threads beat the product kernel's one.
_WORTH_THREADS = 2**23


def lower(name: str, arguments: Arguments, call: TorchCall) -> list[Statement] | None:
    """None leaves the operation to torch."""
    if name in _UNINITIALISED:
        return []
    accesses = [*call.reads, *call.writes]
    if len(call.writes) != 1 or "out" in arguments:
        return None
    if not all(a.dtype in C_TYPES and a.dtype == a.buffer.dtype and 0 not in a.shape for a in accesses):
        return None
    (target,) = call.writes
    statement: Statement | None
    if name in ("mm", "bmm"):
        statement = _product(target, arguments["self"], arguments["mat2"])
    elif name in _FOLDS:
        statement = _reduction(name, target, arguments)
    else:
        statement = _elementwise(name.removesuffix("_"), target, arguments)
    return None if statement is None else [statement]


def copy(target: Access, source: Access) -> Loop:
    return Loop([Assignment(target.broadcast(target.shape), "{0}", (source.broadcast(target.shape),))])


def _product(target: Access, left: Access, right: Access) -> Product | None:
    wants_threads = torch.get_num_threads() > 1 and math.prod(target.shape) * left.shape[-1] >= _WORTH_THREADS
    if target.dtype != torch.float32 or wants_threads:
        return None
    batch = target.shape[:-2] or (1,)
    target, left, right = (matrix.broadcast((*batch, *matrix.shape[-2:])) for matrix in (target, left, right))
    return Product(target, left, right)


def _reduction(name: str, target: Access, arguments: Arguments) -> Loop | None:
    source, dim = arguments["self"], arguments.get("dim")
    is_unusual = (name == "sum" and target.dtype == torch.bool) or (name in ("any", "all") and dim == [])
    if is_unusual or not {source.dtype, target.dtype} <= {torch.float32, *_WHOLE}:
        return None
    axes = range(len(source.shape))
    if isinstance(dim, int):
        dim = [dim]
    # With no `dim`, every axis is folded. A negative one counts from the end.
    folded = {axis % max(len(axes), 1) for axis in dim or axes}
    kept_strides = iter(stride for size, stride in zip(target.shape, target.strides, strict=True) if size > 1)
    strides = tuple(0 if axis in folded or source.shape[axis] == 1 else next(kept_strides) for axis in axes)
    value = _converted("{0}", source.dtype, torch.bool if name in ("any", "all") else target.dtype)
    fold = _FOLDS[name] if math.prod(source.shape) > math.prod(target.shape) else None
    return Loop([Assignment(target.reshaped(source.shape, strides), value, (source.broadcast(source.shape),), fold)])


def _elementwise(name: str, target: Access, arguments: Arguments) -> Loop | None:
    chosen = _formula(name, target, arguments)
    if chosen is None:
        return None
    formula, dtype = chosen
    target = target.broadcast(target.shape)
    # The C for each argument that the formula names.
    texts = {}
    operands: list[Access] = []
    for key in dict.fromkeys(key for _, key, _, _ in string.Formatter().parse(formula) if key):
        value = arguments.get(key)
        if isinstance(value, Access):
            wanted = torch.bool if key in ("condition", "mask") else dtype
            texts[key] = _converted(f"{{{len(operands)}}}", value.dtype, wanted)
            operands.append(value.broadcast(target.shape))
        elif isinstance(value, bool | int | float):
            texts[key] = _literal(value, dtype)
        else:
            return None
    if any(operand != target and operand.overlaps(target) for operand in operands):
        return None
    gives = torch.bool if name in _COMPARISONS else dtype
    text = f"({formula.format(**texts)}) != 0" if gives == torch.bool else formula.format(**texts)
    if gives != target.dtype:
        text = _converted(f"({register_type(gives)})({text})", gives, target.dtype)
    return Loop([Assignment(target, text, tuple(operands))])


def _formula(name: str, target: Access, arguments: Arguments) -> tuple[str, torch.dtype] | None:
    """An operation's formula, and the dtype that it is worked out in."""
    if name in _COPIES:
        return _COPIES[name], torch.float32 if target.dtype == torch.bfloat16 else target.dtype
    if name in _LOGIC:
        return _LOGIC[name], torch.bool
    formula = _COMPARISONS.get(name) or _ARITHMETIC.get(name) or _FLOAT32.get(name)
    is_variant = arguments.get("rounding_mode") or arguments.get("is_result") or arguments.get("approximate") == "tanh"
    if formula is None or is_variant:
        return None
    # An in-place operation works in the type of its operands, and then converts.
    is_promoted = name in _COMPARISONS or (arguments.get("self") == target and name != "masked_fill")
    dtype = _promoted(arguments["self"], arguments.get("other", False)) if is_promoted else target.dtype
    if dtype == torch.bfloat16 or (name in _FLOAT32 and dtype != torch.float32):
        return None
    if name == "clamp" and None in (arguments["min"], arguments["max"]):
        formula = _ARITHMETIC["clamp_max" if arguments["min"] is None else "clamp_min"]
    elif name == "pow":
        formula = _POWERS.get(arguments["exponent"], formula)
    elif name == "bitwise_not" and dtype == torch.bool:
        formula = _LOGIC["logical_not"]
    return formula, dtype


def _promoted(first: Access | float, second: Access | float) -> torch.dtype:
    """The dtype that torch works in for two operands. It depends on their dtypes and on which are scalars."""

    def stand_in(value: Access | float) -> torch.Tensor | float:
        return torch.empty((1,) * len(value.shape), dtype=value.dtype) if isinstance(value, Access) else value

    return torch.result_type(stand_in(first), stand_in(second))


def register_type(dtype: torch.dtype) -> str:
    """The C type of a value in a register. A truth value is as wide as a float there, so both fill a vector alike."""
    return "int" if dtype == torch.bool else C_TYPES[dtype]


def _converted(text: str, source: torch.dtype, target: torch.dtype) -> str:
    if source == target:
        return text
    if source == torch.bfloat16:
        return _converted(f"from_bfloat16({text})", torch.float32, target)
    if target == torch.bfloat16:
        return f"to_bfloat16({text})"
    if target == torch.bool:
        return f"({text} != 0)"
    if target == torch.uint8:
        # As torch does, since C leaves the direct conversion of a negative float undefined.
        return f"((unsigned char)(int64){text})"
    return f"(({C_TYPES[target]}){text})"


def _literal(value: float, dtype: torch.dtype) -> str:
    if dtype == torch.bool:
        return str(int(bool(value)))
    if dtype in _WHOLE:
        return f"(({C_TYPES[dtype]}){int(value) % 2**64}ULL)"
    with np.errstate(over="ignore"):
        number = float(np.float32(value) if dtype == torch.float32 else value)
    if math.isnan(number):
        return '__builtin_nanf("")'
    suffix = "f" if dtype == torch.float32 else ""
    text = "__builtin_inff()" if math.isinf(number) else f"{abs(number)!r}{suffix}"
    return f"(-{text})" if math.copysign(1, number) < 0 else text
