"""Fusion: fewer passes over memory, by merging loops and dropping what no one reads. No value changes by it."""

import itertools
import math
import operator
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from rlcli.engine.lowering import ADDITION, RELU
from rlcli.engine.program import Access, Buffer, Loop, Product, Repeat, Statement, flattened

# A longer loop runs out of registers, and takes the compiler disproportionately long.
_MAX_ASSIGNMENTS = 64


def fused(statements: list[Statement]) -> list[Statement]:
    statements = _pruned(statements, _needed_buffers(statements))
    readers = Counter(access.buffer for statement in flattened(statements) for access in statement.reads)
    statements = _merged(_with_products_in_place(statements, readers), readers)
    loaded = {access.buffer for statement in flattened(statements) for access in statement.reads}
    for loop in flattened(statements):
        if isinstance(loop, Loop):
            targets = [assignment.target for assignment in loop.assignments if not assignment.fold]
            loop.unstored = {t for t in targets if t.buffer.is_temporary and t.buffer not in loaded}
    return statements


def _needed_buffers(statements: list[Statement]) -> set[Buffer]:
    """Those that outlive a call, and all that they are worked out from."""
    sources: dict[Buffer, set[Buffer]] = defaultdict(set)
    for statement in flattened(statements):
        for target in statement.writes:
            sources[target.buffer].update(access.buffer for access in statement.reads)
    needed: set[Buffer] = set()
    waiting = [buffer for buffer in sources if not buffer.is_temporary]
    while waiting:
        buffer = waiting.pop()
        if buffer not in needed:
            needed.add(buffer)
            waiting += sources[buffer]
    return needed


def _pruned(statements: list[Statement], needed: set[Buffer]) -> list[Statement]:
    kept = [statement for statement in statements if any(target.buffer in needed for target in statement.writes)]
    return [Repeat(s.count, _pruned(s.body, needed)) if isinstance(s, Repeat) else s for s in kept]


def _with_products_in_place(statements: list[Statement], readers: Counter[Buffer]) -> list[Statement]:
    """A product that is only ever copied, as a weight's gradient is into the flat one, is written there directly."""
    writers = Counter(access.buffer for statement in flattened(statements) for access in statement.writes)
    result: list[Statement] = []
    # The position of each product whose target is its own, and is read once.
    positions: dict[Buffer, int] = {}
    for statement in statements:
        source, place = _whole_copy(statement) or (None, None)
        if source in positions and place is not None:
            position = positions[source]
            product, *between = result[position:]
            assert isinstance(product, Product)
            if not any(place.overlaps(a) for other in [product, *between] for a in (*other.reads, *other.writes)):
                target = replace(product.target, buffer=place.buffer, offset=place.offset + product.target.offset)
                result[position] = replace(product, target=target)
                continue
        if isinstance(statement, Product):
            buffer = statement.target.buffer
            if buffer.is_temporary and readers[buffer] == writers[buffer] == 1:
                positions[buffer] = len(result)
        result.append(statement)
    return result


def _whole_copy(statement: Statement) -> tuple[Buffer, Access] | None:
    """If the statement copies all of a buffer, as it lies, into scratch: that buffer, and where it goes."""
    if not isinstance(statement, Loop):
        return None
    ((target, formula, operands, fold),) = statement.assignments
    if formula != "{0}" or fold or target.buffer.role != "scratch":
        return None
    (source,) = operands
    is_flat = source.strides == target.strides == (1,) and source.dtype == target.dtype
    is_whole = is_flat and source.shape[0] * source.dtype.itemsize == source.buffer.bytes
    return (source.buffer, target) if is_whole else None


def _with_epilogues(statements: list[Statement], readers: Counter[Buffer]) -> list[Statement]:
    """Move a bias or a ReLU that directly follows a product into it, if nothing else needs the bare product."""
    result: list[Statement] = []
    for statement in statements:
        last = result[-1] if result else None
        if isinstance(last, Product) and readers[last.target.buffer] == 1 and (extended := _extended(last, statement)):
            result[-1] = extended
        else:
            result.append(statement)
    return result


def _extended(product: Product, following: Statement) -> Product | None:
    if not isinstance(following, Loop) or product.relu or len(following.shape) > 3:
        return None
    (assignment,) = following.assignments
    if assignment.formula not in (RELU, ADDITION):
        return None
    shape = (1,) * (3 - len(following.shape)) + following.shape
    target, source, *rest = (access.broadcast(shape) for access in (assignment.target, *assignment.operands))
    if source != product.target or any(target.buffer is access.buffer for access in (*product.reads, *rest)):
        return None
    if assignment.formula == RELU:
        return Product(target, product.left, product.right, product.bias, relu=True)
    return None if product.bias else Product(target, product.left, product.right, bias=rest[0])


@dataclass(eq=False)
class _Group:
    """A statement that others may merge into. `members` and `needs` are sets of positions in the trace, as bits."""

    statement: Statement
    members: int
    needs: int


def _merged(statements: list[Statement], readers: Counter[Buffer]) -> list[Statement]:
    order: list[_Group] = []
    touches: dict[Buffer, list[tuple[int, Access, bool]]] = defaultdict(list)
    for position, statement in enumerate(_with_epilogues(statements, readers)):
        if isinstance(statement, Repeat):
            statement = Repeat(statement.count, _merged(statement.body, readers))
        elif isinstance(statement, Loop):
            statement = _in_memory_order(statement)
        own = [(access, False) for access in statement.reads] + [(access, True) for access in statement.writes]
        group = _Group(statement, 1 << position, 0)
        for access, is_write in own:
            for earlier, other, was_write in touches[access.buffer]:
                if (is_write or was_write) and access.overlaps(other):
                    group.needs |= 1 << earlier
        for access, is_write in own:
            touches[access.buffer].append((position, access, is_write))
        order.append(group)
        for source in [other for other in reversed(order) if other.members & group.needs]:
            _merge(order, source, group)
    return [group.statement for group in order]


def _merge(order: list[_Group], first: _Group, second: _Group) -> None:
    """Take `first` into `second`, if both are loops and nothing has to run between them."""
    if not (isinstance(first.statement, Loop) and isinstance(second.statement, Loop)):
        return
    shape = _common_shape(first.statement.shape, second.statement.shape)
    if shape is None:
        return
    start, end = order.index(first), order.index(second)
    # What lies between the two runs before the merged loop, unless it depends on `first`.
    before, after = [], []
    dependent = first.members
    for group in order[start + 1 : end]:
        if not group.needs & dependent:
            before.append(group)
        elif group.members & second.needs:
            return
        else:
            after.append(group)
            dependent |= group.members
    if loop := _joined(_refined(first.statement, shape), _refined(second.statement, shape)):
        second.statement = loop
        second.members |= first.members
        second.needs = (first.needs | second.needs) & ~second.members
        order[start : end + 1] = [*before, second, *after]


def _joined(first: Loop, second: Loop) -> Loop | None:
    """One loop can do both if each element depends on the same element alone, and they fold along the same axes."""
    assignments = first.assignments + second.assignments
    folded = {a.target for a in assignments if a.fold}
    if len(assignments) > _MAX_ASSIGNMENTS or len({tuple(map(bool, target.strides)) for target in folded}) > 1:
        return None
    for writer, other in ((first, second), (second, first)):
        for target, access in itertools.product(writer.writes, other.reads + other.writes):
            if target.buffer is not access.buffer:
                continue
            # The same pattern meets each element in the same round, but a fold's result is ready only at the end.
            conflicts = target in folded if target == access else target.overlaps(access)
            if conflicts:
                return None
    return Loop(assignments)


def _in_memory_order(loop: Loop) -> Loop:
    """The axes by falling stride, and joined wherever every access runs on from one into the next."""
    (assignment,) = loop.assignments
    accesses = [assignment.target, *assignment.operands]
    leading = accesses[1] if assignment.fold else accesses[0]
    axes: list[int] = []
    sizes: list[int] = []
    for axis in sorted(range(len(loop.shape)), key=lambda axis: -leading.strides[axis]):
        size = loop.shape[axis]
        if size == 1:
            continue
        if axes and all(access.strides[axes[-1]] == size * access.strides[axis] for access in accesses):
            axes[-1], sizes[-1] = axis, sizes[-1] * size
        else:
            axes.append(axis)
            sizes.append(size)
    return Loop([assignment.mapped(lambda a: a.reshaped(tuple(sizes), tuple(a.strides[axis] for axis in axes)))])


def _common_shape(first: tuple[int, ...], second: tuple[int, ...]) -> tuple[int, ...] | None:
    """The coarsest shape that splitting axes can make of both: `(6, 4)` and `(2, 12)` give `(2, 3, 4)`."""
    if math.prod(first) != math.prod(second):
        return None
    cuts = sorted({1, *itertools.accumulate(first, operator.mul), *itertools.accumulate(second, operator.mul)})
    if any(inner % outer for outer, inner in itertools.pairwise(cuts)):
        return None
    return tuple(inner // outer for outer, inner in itertools.pairwise(cuts))


def _refined(loop: Loop, shape: tuple[int, ...]) -> Loop:
    if loop.shape == shape:
        return loop
    # For each new axis: the old axis that it is part of, and how many of its elements one step skips.
    parts = []
    sizes = iter(shape)
    for axis, remaining in enumerate(loop.shape):
        while remaining > 1:
            remaining //= next(sizes)
            parts.append((axis, remaining))

    def split(access: Access) -> Access:
        return access.reshaped(shape, tuple(access.strides[axis] * skip for axis, skip in parts))

    return Loop([assignment.mapped(split) for assignment in loop.assignments])
