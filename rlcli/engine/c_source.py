"""From statements to C. Every size is a constant, and the source fixes the order of every sum."""

import math

import torch

from rlcli.engine.buffers import Slots
from rlcli.engine.lowering import C_TYPES, register_type
from rlcli.engine.program import Access, Loop, Product, Repeat, Statement

# The running sums of a fold along the innermost axis: one vector of the widest kind, and the same on any machine.
_LANES = 16
# `DEPTH` in product.c.
_PRODUCT_DEPTH = 256
# A product of this few rows, and at least this long an inner axis, is quicker as dot products than as packed tiles.
_FEW_ROWS, _LONG_DOT = 16, 128
_FOLDS = {"sum": "{0} + {1}", "max": "MAX({0}, {1})", "min": "MIN({0}, {1})"}


class CSource:
    """The C that follows prelude.h. It exports a function for each segment: a run of statements with no torch call."""

    def __init__(self, slots: Slots) -> None:
        self._slots = slots
        # Loops that differ only in their buffers share a function.
        self._loop_names: dict[str, str] = {}
        self._segments: list[str] = []

    def add_segment(self, statements: list[Statement]) -> str:
        """Returns the function's name. It takes the table of pointers, the product kernel, and a `Repeat`'s round."""
        name = f"segment_{len(self._segments)}"
        body = "\n".join(map(self._call, statements))
        self._segments.append(f"EXPORT void {name}(void **slots, product_kernel *product, int round) {{\n{body}\n}}")
        return name

    def __str__(self) -> str:
        loops = [f"static NOINLINE void {name}{text}" for text, name in self._loop_names.items()]
        return "\n".join([*loops, *self._segments, ""])

    def _call(self, statement: Statement) -> str:
        if isinstance(statement, Repeat):
            body = "\n".join(map(self._call, statement.body))
            return f"for (int64 round = 0; round < {statement.count}; round++) {{\n{body}\n}}"
        if isinstance(statement, Product):
            return self._product(statement)
        assert isinstance(statement, Loop)
        function = _LoopFunction(statement, self._slots)
        name = self._loop_names.setdefault(function.text(), f"loop_{len(self._loop_names)}")
        return f"{name}({', '.join(map(self._address, function.bases.values()))});"

    def _address(self, access: Access) -> str:
        address = f"({C_TYPES[access.dtype]} *)slots[{self._slots.of[access.buffer]}] + {access.offset}"
        return f"{address} + round * {access.advance}" if access.advance else address

    def _product(self, product: Product) -> str:
        target, left, right, bias = product.target, product.left, product.right, product.bias
        _, rows, inner = left.shape
        is_contiguous = left.strides[2] == right.strides[1] == 1
        takes_dots = is_contiguous and rows <= _FEW_ROWS and inner >= _LONG_DOT
        if not takes_dots and _product_cost(_transposed(target), _transposed(left)) < _product_cost(target, right):
            # The same sums in the same order, with the vectors along the other side.
            target, left, right = _transposed(target), _transposed(right), _transposed(left)
            if bias is not None:
                bias = _transposed(bias)
        matrices = [self._matrix(access) for access in (target, left, right, bias)]
        sizes = ", ".join(map(str, (*target.shape, left.shape[-1])))
        return f"product({sizes}, {', '.join(matrices)}, {int(product.relu)}, {int(takes_dots)});"

    def _matrix(self, access: Access | None) -> str:
        """As product.c's `matrix`: an address and three strides, or all zeros for none."""
        if access is None:
            return "(matrix){0}"
        return f"(matrix){{{self._address(access)}, {', '.join(map(str, access.strides))}}}"


def _transposed(matrix: Access) -> Access:
    batch, rows, columns = matrix.shape
    batch_stride, row_stride, column_stride = matrix.strides
    return matrix.reshaped((batch, columns, rows), (batch_stride, column_stride, row_stride))


def _product_cost(target: Access, right: Access) -> float:
    """Roughly in cycles: multiplying whole vectors, packing `right` into rows, and storing the target."""
    _, rows, columns = target.shape
    inner = right.shape[1]
    if right.strides[2] == 1:
        packing = 0.1
    elif right.strides[1] == 1:
        packing = 0.4
    else:
        packing = 1
    storing = rows * (columns % _LANES if target.strides[2] == 1 else columns)
    passes = math.ceil(inner / _PRODUCT_DEPTH)
    return rows * inner * math.ceil(columns / _LANES) + packing * inner * columns + 2 * storing * passes


class LoopNest:
    """A `Loop` as nested `for` statements. A subclass says where each element is."""

    index_type = "int64"
    # What comes before a `for` whose rounds are independent.
    simd = '_Pragma("omp simd")\n'

    def __init__(self, loop: Loop) -> None:
        self._loop = loop
        self._reads, self._writes = loop.reads, loop.writes
        self._folds = {assignment.target: assignment.fold for assignment in loop.assignments if assignment.fold}

    def _element(self, access: Access) -> str:
        """In terms of the axes' indices: `i0`, `i1` and so on."""
        raise NotImplementedError

    def _is_folded(self, axis: int) -> bool:
        return any(target.strides[axis] == 0 for target in self._folds)

    def _cost_as_innermost(self, axis: int) -> float:
        """Roughly in cycles an element. A strided access moves its elements one at a time."""
        size = self._loop.shape[axis]
        accesses = self._reads + self._writes
        if size >= _LANES:
            lanes = _LANES
        elif size >= 4 and not self._is_folded(axis):
            lanes = 4
        else:
            lanes = 1
        arithmetic = (len(self._loop.assignments) + len(accesses)) / lanes
        strided = sum(access.strides[axis] > 1 for access in accesses)
        # Paid once for each pass along the axis. A fold has to add up its lanes.
        overhead = _LANES if self._is_folded(axis) and size >= _LANES else 1
        return arithmetic + strided + overhead / size

    def nest(self) -> str:
        axes = list(range(len(self._loop.shape)))
        if not axes:
            return self._body({})
        inner = min(reversed(axes), key=self._cost_as_innermost)
        axes.remove(inner)
        if self._is_folded(inner):
            return self._folding_along(inner, axes)
        # Any folds accumulate in their targets, a vector of results at a time.
        totals = {target: self._element(target) for target in self._folds}
        starts = "".join(f"{total} = {self._start(target)};\n" for target, total in totals.items())
        kept = [axis for axis in [*axes, inner] if not self._is_folded(axis)]
        nest = self._over(axes, self.simd + self._over([inner], self._body(totals)))
        return f"{self._over(kept, starts)}\n{nest}" if totals else nest

    def _folding_along(self, inner: int, outer: list[int]) -> str:
        """Element `i` goes to running sum `i % lanes`, and these are then added in pairs."""
        size = self._loop.shape[inner]
        lanes = _LANES if size >= _LANES else 1
        names = {target: f"sums{index}" for index, target in enumerate(self._folds)}
        body = self._body({target: f"{name}[lane]" for target, name in names.items()})
        index = self.index_type

        def block(first: str, count: int) -> str:
            head = f"{self.simd if count > 1 else ''}for ({index} lane = 0; lane < {count}; lane++)"
            return f"{head} {{\n{index} i{inner} = {first} + lane;\n{body}\n}}"

        whole = size - size % lanes
        sweep = f"for ({index} first = 0; first < {whole}; first += {lanes}) {{\n{block('first', lanes)}\n}}"
        if whole < size:
            sweep += f"\n{block(str(whole), size - whole)}"
        starts, ends = [], []
        for target, name in names.items():
            starts.append(f"{register_type(target.dtype)} {name}[] = {{{', '.join([self._start(target)] * lanes)}}};")
            half = lanes // 2
            while half > 0:
                pair = _FOLDS[self._folds[target]].format(f"{name}[lane]", f"{name}[lane + {half}]")
                ends.append(f"for (int lane = 0; lane < {half}; lane++) {name}[lane] = {pair};")
                half //= 2
            ends.append(f"{self._element(target)} = {name}[0];")
        one_result = [*starts, self._over([axis for axis in outer if self._is_folded(axis)], sweep), *ends]
        return self._over([axis for axis in outer if not self._is_folded(axis)], "\n".join(one_result))

    def _start(self, target: Access) -> str:
        """The value that a fold begins from."""
        fold = self._folds[target]
        if fold == "sum" or target.dtype == torch.bool:
            return "1" if fold == "min" else "0"
        if target.dtype.is_floating_point:
            return "__builtin_inff()" if fold == "min" else "-__builtin_inff()"
        limits = torch.iinfo(target.dtype)
        return f"{limits.max}LL" if fold == "min" else f"{limits.min + 1}LL - 1"

    def _over(self, axes: list[int], body: str) -> str:
        heads = [f"for ({self.index_type} i{axis} = 0; i{axis} < {self._loop.shape[axis]}; i{axis}++)" for axis in axes]
        return "\n".join([*heads, "{", body, "}"])

    def _body(self, totals: dict[Access, str]) -> str:
        """One element. All loads come before all stores, so that a target may take over an operand's memory."""
        lines: list[str] = []
        values: dict[Access, str] = {}

        def define(access: Access, text: str) -> None:
            values[access] = f"v{len(lines)}"
            lines.append(f"{register_type(access.dtype)} {values[access]} = {text};")

        for access in self._reads:
            define(access, self._element(access))
        for target, formula, operands, _ in self._loop.assignments:
            define(target, formula.format(*(values[operand] for operand in operands)))
        for target in self._writes:
            if target in totals:
                folded = _FOLDS[self._folds[target]].format(totals[target], values[target])
                lines.append(f"{totals[target]} = {folded};")
            else:
                lines.append(f"{self._element(target)} = {values[target]};")
        return "\n".join(lines)


class _LoopFunction(LoopNest):
    """A `Loop` as a C function of one pointer for each block of memory, so that each can be `restrict`."""

    def __init__(self, loop: Loop, slots: Slots) -> None:
        super().__init__(loop)
        self._slots = slots
        self.bases: dict[tuple[int, int], Access] = {}
        for access in self._reads + self._writes:
            self.bases.setdefault(self._block(access), access)
        self._names = {block: f"p{index}" for index, block in enumerate(self.bases)}

    def text(self) -> str:
        pointers = [f"{C_TYPES[base.dtype]} *restrict {self._names[block]}" for block, base in self.bases.items()]
        return f"({', '.join(pointers)}) {{\n{self.nest()}\n}}"

    def _block(self, access: Access) -> tuple[int, int]:
        return self._slots.of[access.buffer], access.advance

    def _element(self, access: Access) -> str:
        block = self._block(access)
        terms = [f"i{axis} * {stride}" for axis, stride in enumerate(access.strides) if stride]
        return f"{self._names[block]}[{' + '.join([*terms, str(access.offset - self.bases[block].offset)])}]"
