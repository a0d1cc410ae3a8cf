"""Buffer reuse: intermediate values share memory, so that a step stays small and in the processor's caches."""

from dataclasses import dataclass, field

from rlcli.engine.program import Buffer, Loop, Program, Statement

# Scratch takes over a free block only if it fills this share of it, which saves the large blocks for large values.
_LEAST_FILL = 0.25


@dataclass
class Slots:
    """A step finds each buffer through a numbered slot in a table of pointers."""

    of: dict[Buffer, int] = field(default_factory=dict)
    # The buffer that each slot was made for.
    owners: list[Buffer] = field(default_factory=list)
    # The slots of torch's results that each of the program's statements is the last to use.
    released: dict[Statement, list[int]] = field(default_factory=dict)


def assign_slots(program: Program) -> Slots:
    """A `Repeat` counts as one statement, so no two buffers in its body share memory."""
    used = {s: list(dict.fromkeys(a.buffer for a in (*s.reads, *s.writes))) for s in program.statements}
    last_use = {buffer: statement for statement, buffers in used.items() for buffer in buffers}
    slots = Slots()
    free: list[int] = []
    for statement, buffers in used.items():
        ending = [buffer for buffer in buffers if buffer.is_temporary and last_use[buffer] is statement]
        for buffer in buffers:
            if buffer in slots.of:
                continue
            if source := _overwritable(statement, buffer, [b for b in ending if b in slots.of]):
                slots.of[buffer] = slots.of[source]
                ending.remove(source)
                continue
            sizes = {slot: slots.owners[slot].bytes for slot in free}
            fitting = [slot for slot, size in sizes.items() if _LEAST_FILL * size <= buffer.bytes <= size]
            if buffer.role == "scratch" and fitting:
                slots.of[buffer] = min(reversed(fitting), key=sizes.__getitem__)
                free.remove(slots.of[buffer])
            else:
                slots.of[buffer] = len(slots.owners)
                slots.owners.append(buffer)
        ended = [slots.of[buffer] for buffer in ending]
        free += [slot for slot in ended if slots.owners[slot].role == "scratch"]
        slots.released[statement] = [slot for slot in ended if slots.owners[slot].role == "result"]
    return slots


def _overwritable(statement: Statement, buffer: Buffer, ending: list[Buffer]) -> Buffer | None:
    """A buffer that a loop uses for the last time, reading each element just where it writes one of `buffer`."""
    if not isinstance(statement, Loop) or buffer.role != "scratch":
        return None
    if any(assignment.fold and assignment.target.buffer is buffer for assignment in statement.assignments):
        return None
    reads, writes = statement.reads, statement.writes
    for source in ending:
        if source.bytes == buffer.bytes and all(target.buffer is not source for target in writes):
            patterns = {(a.dtype, a.offset, a.strides) for a in reads + writes if a.buffer in (source, buffer)}
            if len(patterns) == 1:
                return source
    return None
