"""A traced step, as a list of statements over blocks of memory.

There are no tensors here. Each is an `Access`: a strided pattern in a `Buffer`. So a view costs nothing, and an
in-place operation is an ordinary statement whose target happens to exist already.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves

Role = Literal["kept", "input", "result", "scratch"]
Fold = Literal["sum", "max", "min"]


@dataclass(eq=False)
class Buffer:
    """The storage behind a tensor and its views.

    - `kept`: state, a constant or an output, which lives in `tensor` from call to call.
    - `input`: given with each call.
    - `result`: allocated in each call by a torch operation.
    - `scratch`: an intermediate value, whose memory others reuse.
    """

    role: Role
    bytes: int
    dtype: torch.dtype
    tensor: Tensor | None = field(default=None, repr=False)

    @property
    def is_temporary(self) -> bool:
        return self.role in ("result", "scratch")


@dataclass(frozen=True)
class Access:
    """Element `index` is at `offset + index · strides`, plus `advance` for each round of the enclosing `Repeat`."""

    buffer: Buffer
    dtype: torch.dtype
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    advance: int = 0

    def reshaped(self, shape: tuple[int, ...], strides: tuple[int, ...]) -> "Access":
        return Access(self.buffer, self.dtype, self.offset, shape, strides, self.advance)

    def broadcast(self, shape: tuple[int, ...]) -> "Access":
        own = tuple(stride if size > 1 else 0 for size, stride in zip(self.shape, self.strides, strict=True))
        return self.reshaped(shape, (0,) * (len(shape) - len(own)) + own)

    def overlaps(self, other: "Access") -> bool:
        """False only where the two certainly share no element."""
        if self.buffer is not other.buffer:
            return False
        if self.advance or other.advance or self.dtype != other.dtype:
            return True
        # Seen as rows of some length, the two may lie in different columns. The whole buffer is one such row.
        for row in {self.buffer.bytes, *self.strides} - {0}:
            first, last = self._columns(row)
            other_first, other_last = other._columns(row)
            if last < other_first <= other_last < row or other_last < first <= last < row:
                return False
        return True

    def _columns(self, row: int) -> tuple[int, int]:
        """The first and last column that it touches, if the buffer is cut into rows of `row` elements."""
        first = self.offset % row
        return first, first + sum((n - 1) * s for n, s in zip(self.shape, self.strides, strict=True) if s % row)


class Assignment(NamedTuple):
    """`target = formula(operands)`, in C, with `{0}` for the first operand. All accesses have one shape.

    With `fold`, the values are summed (or their extreme is taken) along each axis where the target's stride is 0.
    """

    target: Access
    formula: str
    operands: tuple[Access, ...]
    fold: Fold | None = None

    def mapped(self, change: Callable[[Access], Access]) -> "Assignment":
        return self._replace(target=change(self.target), operands=tuple(map(change, self.operands)))


@dataclass(eq=False)
class Loop:
    """Assignments that are done in order for each element of a shape."""

    assignments: list[Assignment]
    # Targets that only later assignments of this loop read, and that therefore stay in registers.
    unstored: set[Access] = field(default_factory=set)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.assignments[0].target.shape

    @property
    def reads(self) -> list[Access]:
        """What comes from memory, as opposed to an earlier assignment."""
        loaded: dict[Access, None] = {}
        assigned = set()
        for assignment in self.assignments:
            loaded |= dict.fromkeys(operand for operand in assignment.operands if operand not in assigned)
            assigned.add(assignment.target)
        return list(loaded)

    @property
    def writes(self) -> list[Access]:
        return list(dict.fromkeys(a.target for a in self.assignments if a.target not in self.unstored))


@dataclass(eq=False)
class Product:
    """`target = bias + left @ right`, then optionally ReLU. Each is `[batch, rows, columns]` in float32."""

    target: Access
    left: Access
    right: Access
    bias: Access | None = None
    relu: bool = False

    @property
    def reads(self) -> list[Access]:
        return [self.left, self.right, self.bias] if self.bias else [self.left, self.right]

    @property
    def writes(self) -> list[Access]:
        return [self.target]


@dataclass(eq=False)
class TorchCall:
    """An operation left to torch. Its arguments hold an `Access` in place of each tensor."""

    operation: Callable[..., object]
    arguments: tuple[object, ...]
    keywords: dict[str, object]
    # For each leaf of what it returns: the new tensor, or None for anything else.
    results: list[Access | None]
    changed: list[Access]

    @property
    def reads(self) -> list[Access]:
        return [leaf for leaf in tree_leaves((self.arguments, self.keywords)) if isinstance(leaf, Access)]

    @property
    def writes(self) -> list[Access]:
        return [*filter(None, self.results), *self.changed]


@dataclass(eq=False)
class Repeat:
    count: int
    body: list["Statement"]

    @property
    def reads(self) -> list[Access]:
        return [access for statement in self.body for access in statement.reads]

    @property
    def writes(self) -> list[Access]:
        return [access for statement in self.body for access in statement.writes]


Statement = Loop | Product | TorchCall | Repeat


@dataclass
class Program:
    statements: list[Statement]
    inputs: dict[str, Buffer]
    # Each call fills these tensors anew.
    outputs: dict[str, Tensor]
    constants: list[Tensor]


def flattened(statements: list[Statement]) -> Iterator[Loop | Product | TorchCall]:
    for statement in statements:
        if isinstance(statement, Repeat):
            yield from flattened(statement.body)
        else:
            yield statement


def work(statements: list[Statement]) -> int:
    """Roughly, the operations on single numbers that C does for these statements."""
    total = 0
    for statement in statements:
        if isinstance(statement, Repeat):
            total += statement.count * work(statement.body)
        elif isinstance(statement, Product):
            total += math.prod(statement.target.shape) * statement.left.shape[-1]
        elif isinstance(statement, Loop):
            total += math.prod(statement.shape) * len(statement.assignments)
    return total
