"""A traced step as one function in standard C, for any compiler and processor. It needs only libm.

The loops are the native engine's own. Here they name their arrays: constants are `static const`, and intermediate
values are on the stack.
"""

import math
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch

from rlcli.engine.buffers import assign_slots
from rlcli.engine.c_source import LoopNest
from rlcli.engine.fusion import fused
from rlcli.engine.lowering import C_TYPES
from rlcli.engine.program import Access, Assignment, Buffer, Loop, Product, Program, Statement, TorchCall, flattened

aten = torch.ops.aten

# What stands in for the names that formulas take from prelude.h and from the compiler. An `int` may have only 16 bits.
_STANDARD = {
    "int": "int32_t",
    "int64": "int64_t",
    "exponential": "expf",
    "exponential_minus_1": "expm1f",
    "logarithm": "logf",
    "logarithm_of_1_plus": "log1pf",
    "hyperbolic_tangent": "tanhf",
    "__builtin_inff()": "INFINITY",
    '__builtin_nanf("")': "NAN",
    **{f"__builtin_{name}": name for name in ("fabsf", "floorf", "ceilf", "sqrtf", "powf")},
}
# The rest, which libm lacks. Each is defined only in a file that uses it, under a name with that file's prefix.
_HELPERS = {
    "MAX": "#define {}(a, b) ((a) > (b) || (a) != (a) ? (a) : (b))",
    "MIN": "#define {}(a, b) ((a) < (b) || (a) != (a) ? (a) : (b))",
    "sigmoid": "static float {}(float x) {{ return 1 / (1 + expf(-x)); }}",
    "normal_cdf": "static float {}(float x) {{ return 0.5f * erfcf(-0.70710678f * x); }}",
    "lerp": "static float {}(float start, float end, float weight) {{ return start + weight * (end - start); }}",
}
# Those that have no standard form, with the names that torch's users know them by.
_LACKING = {"inverse_erf": "erfinv", "bfloat16": "bfloat16", "to_bfloat16": "bfloat16"}
_NAME = re.compile(r'__builtin_\w+\("*\)|\b[A-Za-z_]\w*')
_LONG_LITERAL = re.compile(r"\b(\d+)U?LL\b")
# In bytes: a saved frame, a scalar variable, and the running sums of a fold.
_FRAME, _SCALAR, _RUNNING_SUMS = 256, 8, 96


class NotPortable(Exception):
    """The step does something that has no C of its own."""


@dataclass(frozen=True)
class Function:
    # The includes, helpers and constants, and then the function itself.
    source: str
    constant_bytes: int
    array_bytes: int
    # A bound for a build without optimisation, where every variable is on the stack too. It leaves out libm's frames.
    stack_bytes: int


def portable(program: Program, signature: str, prefix: str) -> Function:
    """`signature` has a pointer for each input and output of the program, named by its key.

    Every other name outside the function begins with `prefix`.
    """
    program.statements = fused([part for s in flattened(program.statements) for part in _as_loops(s)])
    arrays = _Arrays(program, prefix)
    blocks, variable_bytes = [], _FRAME
    for statement in program.statements:
        if isinstance(statement, Loop):
            loop = _without_unused_values(statement)
            nest = _Nest(loop, arrays.element).nest()
            # Each loop's variables need a scope of their own.
            blocks.append(nest if nest.startswith("for") else f"{{\n{nest}\n}}")
            variable_bytes += _SCALAR * (len(loop.reads) + len(loop.assignments) + len(loop.shape))
            variable_bytes += _RUNNING_SUMS * sum(assignment.fold is not None for assignment in loop.assignments)
        else:
            assert isinstance(statement, TorchCall)
            blocks.append(_selection(statement, arrays))
            variable_bytes += _SCALAR * len(statement.writes[0].shape)
    unused = [f"(void){name};" for name in arrays.unused_parameters()]
    body, helpers = _in_standard_names("\n".join([*arrays.local_declarations(), *unused, *blocks]), prefix)
    constants = [_constant(name, buffer) for buffer, name in arrays.constants.items()]
    function = _indented(f"{signature} {{\n{body}\n}}")
    parts = ["#include <math.h>\n#include <stdint.h>", "\n".join(helpers), *constants, function]
    return Function(
        source="\n\n".join(filter(None, parts)),
        constant_bytes=sum(buffer.bytes for buffer in arrays.constants),
        array_bytes=arrays.local_bytes(),
        stack_bytes=64 * math.ceil((arrays.local_bytes() + variable_bytes) / 64),
    )


def _as_loops(statement: Loop | Product | TorchCall) -> list[Statement]:
    """Loops in place of what the native engine gives to its product kernel, and of some of what it gives to torch."""
    if all(0 in target.shape for target in statement.writes):
        return []
    if isinstance(statement, Product):
        # [batch, row, column, inner]
        target, left, right = statement.target, statement.left, statement.right
        shape = *target.shape, left.shape[2]
        left = left.reshaped(shape, (left.strides[0], left.strides[1], 0, left.strides[2]))
        right = right.reshaped(shape, (right.strides[0], 0, right.strides[2], right.strides[1]))
        return [Loop([Assignment(target.reshaped(shape, (*target.strides, 0)), "{0} * {1}", (left, right), "sum")])]
    if isinstance(statement, TorchCall) and statement.operation is aten.round.default:
        target, source = (access.broadcast(access.shape) for access in (*statement.writes, *statement.reads))
        if target.dtype == torch.float32:
            return [Loop([Assignment(target, "rintf({0})", (source,))])]
    return [statement]


def _without_unused_values(loop: Loop) -> Loop:
    """A compiler warns of a variable that nothing reads."""
    kept: list[Assignment] = []
    needed = set(loop.writes)
    for assignment in reversed(loop.assignments):
        if assignment.target in needed:
            kept.insert(0, assignment)
            needed.update(assignment.operands)
    return Loop(kept or loop.assignments, loop.unstored)


class _Arrays:
    """Names each buffer when it is first used: as a parameter, a constant or a local array."""

    def __init__(self, program: Program, prefix: str) -> None:
        self._prefix, self._slots = prefix, assign_slots(program)
        self._parameters = {buffer: key for key, buffer in program.inputs.items()}
        for key, output in program.outputs.items():
            self._parameters[next(buffer for buffer in self._slots.of if buffer.tensor is output)] = key
        written = {target.buffer for statement in program.statements for target in statement.writes}
        # Random operations change state too, and are refused by their own names.
        needs_torch = [s for s in program.statements if isinstance(s, TorchCall) and not _selects_constantly(s)]
        if needs_torch:
            names = dict.fromkeys(str(call.operation).removeprefix("aten.").split(".")[0] for call in needs_torch)
            raise NotPortable(f"it uses {', '.join(names)}, for which rlcli has no C")
        if any(buffer.role == "kept" and buffer not in self._parameters for buffer in written):
            raise NotPortable("it changes its own parameters or buffers as it runs")
        self.constants: dict[Buffer, str] = {}
        # C lets an array hold only one type, so a slot has an array for each. These are their names and lengths.
        self._locals: dict[tuple[int, torch.dtype], str] = {}
        self._lengths: dict[tuple[int, torch.dtype], int] = {}

    def name(self, buffer: Buffer) -> str:
        if buffer in self._parameters:
            return self._parameters[buffer]
        if buffer.role == "kept":
            return self.constants.setdefault(buffer, f"{self._prefix}_constant_{len(self.constants)}")
        place = self._slots.of[buffer], buffer.dtype
        self._lengths[place] = max(self._lengths.get(place, 0), buffer.bytes // buffer.dtype.itemsize)
        return self._locals.setdefault(place, f"t{len(self._locals)}")

    def element(self, access: Access, indices: Mapping[int, str] | None = None) -> str:
        """`indices` replaces the loop's own index along some axes."""
        terms = []
        for axis, stride in enumerate(access.strides):
            if stride:
                index = (indices or {}).get(axis, f"i{axis}")
                terms.append(index if stride == 1 else f"{index} * {stride}")
        if access.offset or not terms:
            terms.append(str(access.offset))
        return f"{self.name(access.buffer)}[{' + '.join(terms)}]"

    def unused_parameters(self) -> list[str]:
        return [name for buffer, name in self._parameters.items() if buffer not in self._slots.of]

    def local_declarations(self) -> list[str]:
        return [f"{C_TYPES[place[1]]} {name}[{self._lengths[place]}];" for place, name in self._locals.items()]

    def local_bytes(self) -> int:
        """Compilers may start each array at a multiple of 16."""
        return sum(16 * math.ceil(length * dtype.itemsize / 16) for (_, dtype), length in self._lengths.items())


class _Nest(LoopNest):
    # A microcontroller's `long` has 32 bits, where 64 would take it several instructions.
    index_type = "long"
    simd = ""

    def __init__(self, loop: Loop, element: Callable[[Access], str]) -> None:
        super().__init__(loop)
        self._element_of = element

    def _element(self, access: Access) -> str:
        return self._element_of(access)

    def _over(self, axes: list[int], body: str) -> str:
        return super()._over(axes, body) if axes else body


def _selects_constantly(call: TorchCall) -> bool:
    """An `index_select` by fixed indices, which the trace has shown to be in range."""
    if call.operation is not aten.index_select.default:
        return False
    source, index = call.reads
    is_plain = all(access.dtype in C_TYPES and access.dtype == access.buffer.dtype for access in call.reads)
    return is_plain and index.buffer.role == "kept" and len(index.shape) == 1 and len(source.shape) > 0


def _selection(call: TorchCall, arrays: _Arrays) -> str:
    (source, index), (target,), dim = call.reads, call.writes, call.arguments[1]
    assert isinstance(dim, int)
    axis = dim % len(source.shape)
    chosen = arrays.element(source, {axis: arrays.element(index, {0: f"i{axis}"})})
    heads = [f"for (long i{at} = 0; i{at} < {size}; i{at}++)" for at, size in enumerate(target.shape)]
    return "\n".join([*heads, "{", f"{arrays.element(target)} = {chosen};", "}"])


def _in_standard_names(code: str, prefix: str) -> tuple[str, list[str]]:
    """The code, and the definitions of the helpers that it calls."""
    names = set(_NAME.findall(code))
    if lacking := sorted({_LACKING[name] for name in names & _LACKING.keys()}):
        raise NotPortable(f"it uses {', '.join(lacking)}, for which rlcli has no C")
    helpers = {name: f"{prefix}_{name.lower()}" for name in _HELPERS if name in names}
    renamed = _STANDARD | helpers
    definitions = [_HELPERS[name].format(own_name) for name, own_name in helpers.items()]
    code = _LONG_LITERAL.sub(lambda match: _whole_number(int(match[1])), code)
    return _NAME.sub(lambda match: renamed.get(match[0], match[0]), code), definitions


def _whole_number(value: int) -> str:
    """With no suffix, which older C++ lacks. The lowering writes a negative number as its 64 bits, unsigned."""
    signed = value - 2**64 if value >= 2**63 else value
    # C has no literal for the least.
    return "INT64_MIN" if signed == -(2**63) else str(signed)


def _constant(name: str, buffer: Buffer) -> str:
    assert buffer.tensor is not None
    values = torch.empty(0, dtype=buffer.dtype).set_(buffer.tensor.untyped_storage()).numpy()
    if buffer.dtype.is_floating_point:
        # NumPy gives the fewest digits that read back as the same number.
        suffix = "f" if buffer.dtype == torch.float32 else ""
        special = {"inf": "INFINITY", "-inf": "-INFINITY", "nan": "NAN"}
        numbers = [special.get(text, text + suffix) for text in values.astype(str).tolist()]
    else:
        numbers = [_whole_number(value) for value in values.astype(np.int64).tolist()]
    lines = [", ".join(numbers[start : start + 8]) for start in range(0, len(numbers), 8)]
    kind = _STANDARD.get(C_TYPES[buffer.dtype], C_TYPES[buffer.dtype])
    content = textwrap.indent(",\n".join(lines), "  ")
    return f"static const {kind} {name}[{len(numbers)}] = {{\n{content}\n}};"


def _indented(code: str) -> str:
    lines, depth = [], 0
    for line in code.replace(")\n{", ") {").splitlines():
        depth -= line == "}"
        if line:
            lines.append("  " * depth + line)
        depth += line.endswith("{")
    return "\n".join(lines)
