"""Keeps credentials out of a composed config and out of its overrides, since both are saved."""

import contextlib
import dataclasses
from collections.abc import Mapping

from rlcli.base import trust
from rlcli.base.credentials import Marks, conceal, redact
from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree, flatten, is_under, merge, nest, select
from rlcli.config.keys import ARGUMENT_KEYS
from rlcli.config.omega import interpolated
from rlcli.config.overrides import Override

# Commands on a stored run, such as resume, keep their overrides of its keys under `changes`.
_PREFIXES = "", "changes."


def marks_in(tree: Tree) -> Marks:
    """Only the user may say that a value is no credential, so someone else's `reveal` counts for nothing."""
    concealed, revealed = (_marked_keys(tree, mark) for mark in ("conceal", "reveal"))
    return Marks(concealed, [key for key in revealed if trust.allows(key)])


def _marked_keys(tree: Tree, mark: str) -> list[str]:
    keys = select(tree, mark) or select(tree, f"changes.{mark}") or []
    if not isinstance(keys, list):
        raise UsageError(f"{mark} should be a list of keys, as in {mark}=[env.kwargs.player_token].")
    for key in keys:
        if not is_under(str(key), ARGUMENT_KEYS):
            raise UsageError(f"{mark} names {key}, which is no argument. Those are under {', '.join(ARGUMENT_KEYS)}.")
    return list(map(str, keys))


def concealed_tree(tree: Tree, marks: Marks) -> Tree:
    """`tree` with the name of an environment variable in place of each credential."""
    # The second round finds the values that hold a credential of the first.
    for _ in range(2):
        for prefix in _PREFIXES:
            for key in ARGUMENT_KEYS:
                if arguments := select(tree, prefix + key):
                    layer = nest(prefix + key, conceal(arguments, key, marks))
                    # Under a path of its own, `merge` keeps a null entry of a stack instead of removing it.
                    tree = merge(tree, layer, path="concealed")
    return tree


def refuse_leaks(written: Tree, concealed: Tree) -> None:
    """Only an argument can be concealed, so a `${...}` may bring a credential to no other key."""
    before = flatten(written)
    for key, value in flatten(concealed).items():
        if "${" in str(before.get(key)) and redact(str(value)) != str(value):
            raise UsageError(f"{key}={before[key]} would put a credential in the run's files.")


def concealed_value(override: Override, marks: Marks) -> object:
    """The override's value as it may be saved: as typed, unless it holds a credential."""
    if isinstance(override.value, Mapping) and not override.key.startswith(ARGUMENT_KEYS):
        # A whole section, as in `env={kwargs:{token:...}}`, may hold arguments further down.
        return {
            name: concealed_value(dataclasses.replace(override, key=f"{override.key}.{name}", value=part), marks)
            for name, part in override.value.items()
        }
    # Matched as text, not as dotted sections, so that a misspelling such as `storage_url` is covered too.
    if not override.key.startswith(ARGUMENT_KEYS):
        return override.value
    value = override.value
    # `${oc.env:NAME}` may bring a credential in. A reference to another key can't be resolved here, and stays.
    with contextlib.suppress(UsageError):
        value = interpolated({"value": value})["value"]
    concealed = conceal(value, override.key, marks)
    return override.value if concealed == value else concealed
