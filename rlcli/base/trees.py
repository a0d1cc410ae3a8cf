"""Nested mappings of config values."""

import copy
from collections.abc import Iterable, Mapping
from typing import Any

from rlcli.base.errors import UsageError, suggest

Tree = dict[str, Any]

# Mappings of named entries, where null removes an entry.
STACKS = ("env.wrappers", "callbacks")
# Laid over a key under `env`, it takes that key away. So `eval.env` can drop an argument, to which null is a value.
ABSENT = "<absent>"


def merge(base: Mapping[str, object], layer: Mapping[str, object], path: str = "") -> Tree:
    """`layer` over `base`: mappings merge, and all else replaces."""
    merged: Tree = dict(base)
    for key, value in layer.items():
        here = f"{path}.{key}" if path else key
        if isinstance(value, str) and value == ABSENT and path.startswith("env."):
            merged.pop(key, None)
        elif path in STACKS and value is None:
            if key not in merged:
                raise UsageError(
                    f"{here} is null, which removes an entry, but there is none of that name. "
                    f"To add one without arguments, write {{}}.{suggest(key, merged)}"
                )
            del merged[key]
        elif here in STACKS and value is None:
            merged[key] = {}
        elif isinstance(value, Mapping):
            merged[key] = merge(merged[key] if isinstance(merged.get(key), Mapping) else {}, value, here)
        else:
            merged[key] = copy.deepcopy(value)
    return merged


def is_under(key: str, prefixes: Iterable[str]) -> bool:
    """Whether a dotted key is one of `prefixes`, or lies in a section that is."""
    return any(key == prefix or key.startswith(f"{prefix}.") for prefix in prefixes)


def nest(key: str, value: object) -> Tree:
    """`nest("a.b", 1)` is `{"a": {"b": 1}}`."""
    head, _, rest = key.partition(".")
    return {head: nest(rest, value) if rest else value}


def flatten(tree: Mapping[str, object], prefix: str = "") -> Tree:
    """The leaves by dotted key. An empty mapping is a leaf."""
    leaves: Tree = {}
    for key, value in tree.items():
        if isinstance(value, Mapping) and value:
            leaves |= flatten(value, f"{prefix}{key}.")
        else:
            leaves[f"{prefix}{key}"] = value
    return leaves


def select(tree: object, key: str, default: object = None) -> Any:
    for part in key.split("."):
        if not isinstance(tree, Mapping) or part not in tree:
            return default
        tree = tree[part]
    return tree


def discard(tree: Tree, key: str) -> None:
    parent, _, last = key.rpartition(".")
    holder = select(tree, parent) if parent else tree
    if isinstance(holder, dict):
        holder.pop(last, None)


def difference(tree: Mapping[str, Any], base: Mapping[str, Any], removed: str | None = None) -> Tree:
    """The smallest layer that turns `base` into `tree`. It holds `removed` for each key that `tree` lacks."""
    layer: Tree = {key: removed for key in base if key not in tree}
    for key, value in tree.items():
        if key in base and value == base[key]:
            continue
        both_mappings = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        layer[key] = difference(value, base[key], removed) if both_mappings else value
    return layer
