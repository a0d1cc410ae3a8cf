"""A hash of what a Python object would do: its code, and the values that the code reads.

The same definition has the same hash in another process, wherever in a file or a notebook it stands.
"""

import bisect
import dis
import functools
import hashlib
import pickle
import sys
from collections.abc import Iterator
from types import CellType, CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any

from rlcli.base.imports import import_path

_SCALARS = type(None), bool, int, float, complex, str
# Where a class was written, and what Python notes on it as it is used.
_INCIDENTAL = {"__module__", "__doc__", "__firstlineno__", "__dict__", "__weakref__", "__slotnames__", "_abc_impl"}
# By type and id, the objects that can't be looked into, each with its number.
_opaque: dict[type, dict[int, tuple[int, object]]] = {}


def fingerprint(value: object) -> str:
    """Eight hex digits. Code that can be imported counts by its name alone, as it does in any config."""
    digest, pending = hashlib.sha256(), [value]
    # The objects are kept, so that no id is used twice.
    seen: dict[int, tuple[int, object]] = {}
    while pending:
        item = pending.pop()
        if type(item) in _SCALARS:
            digest.update(f"{item!r},".encode())
        elif isinstance(item, bytes | bytearray | pickle.PickleBuffer):
            digest.update(pickle.PickleBuffer(item).raw())
        elif id(item) in seen:
            digest.update(f"@{seen[id(item)][0]},".encode())
        else:
            # Whether equal constants are one object is up to the compiler.
            if not isinstance(item, tuple | frozenset | CodeType):
                seen[id(item)] = len(seen), item
            parts = _parts(item)
            pending += [*parts, len(parts), type(item).__name__]
    return digest.hexdigest()[:8]


def globals_read(function: FunctionType) -> dict[str, object]:
    names = _global_names(function.__code__)
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _parts(item: Any) -> list[object]:
    if type(item) in (list, tuple):
        return list(item)
    if type(item) in (set, frozenset):
        return sorted(item, key=repr)
    if type(item) in (dict, MappingProxyType):
        # A Gymnasium space makes its generator when it is first sampled.
        return [pair for pair in item.items() if not (isinstance(pair[0], str) and pair[0] == "_np_random")]
    if isinstance(item, ModuleType):
        return [item.__name__]
    if path := import_path(item):
        return [path]
    return _parts_of_code(item) or _parts_of_data(item)


def _parts_of_code(item: Any) -> list[object]:
    """Empty for anything that isn't code."""
    if isinstance(item, type):
        members = {name: member for name, member in vars(item).items() if name not in _INCIDENTAL}
        return [item.__name__, item.__bases__, members]
    if isinstance(item, FunctionType):
        return [item.__code__, item.__defaults__, item.__kwdefaults__, item.__closure__, globals_read(item)]
    if isinstance(item, CodeType):
        return [_instructions(item), item.co_consts, item.co_varnames]
    if isinstance(item, CellType):
        return [None if item == CellType() else item.cell_contents]
    if isinstance(item, property):
        return [item.fget, item.fset]
    if isinstance(item, functools.cached_property):
        return [item.func]
    if isinstance(item, staticmethod | classmethod):
        return [item.__func__]
    if callable(item) and "__wrapped__" in getattr(item, "__dict__", ()):
        return [item.__wrapped__]
    return []


def _instructions(code: CodeType) -> str:
    """`np.ones()` compiles in two ways, by whether `np` is imported in the same file. Both give the same text here."""
    kept = [each for each in dis.get_instructions(code) if each.opname not in ("PUSH_NULL", "EXTENDED_ARG")]
    offsets, lines = [each.offset for each in kept], []
    for each in kept:
        argument = each.argval if each.opcode in dis.hasname else each.arg
        if each.opcode in dis.hasjrel:
            argument = bisect.bisect_left(offsets, each.argval)
        lines.append(f"{each.opname.replace('LOAD_METHOD', 'LOAD_ATTR')} {argument}")
    return "\n".join(lines)


def _parts_of_data(item: Any) -> list[object]:
    """What pickle would make it from, unless that changes as the object is used."""
    numpy, pandas, torch = map(sys.modules.get, ("numpy", "pandas", "torch"))
    try:
        if numpy and isinstance(item, numpy.random.Generator):
            return [item.bit_generator.seed_seq.entropy, item.bit_generator.seed_seq.spawn_key]
        if pandas and isinstance(item, pandas.DataFrame | pandas.Series | pandas.Index):
            return [list(getattr(item, "columns", ())), pandas.util.hash_pandas_object(item).to_numpy()]
        if torch and isinstance(item, torch.Tensor):
            return [str(item.dtype), item.detach().cpu().double().numpy()]
        return [list(part) if isinstance(part, Iterator) else part for part in item.__reduce_ex__(5)]
    except Exception:
        # Nothing shows what an open file or a connection holds, so each counts as the first, second or so of its type.
        alike = _opaque.setdefault(type(item), {})
        return [alike.setdefault(id(item), (len(alike), item))[0]]
