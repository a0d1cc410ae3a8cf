"""Keeps credentials out of a composed config and out of its overrides, since both are saved."""

import contextlib
import dataclasses
from collections.abc import Mapping

from rlcli.base.credentials import conceal
from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree, merge, nest, select
from rlcli.config.keys import ARGUMENT_KEYS
from rlcli.config.omega import interpolated
from rlcli.config.overrides import Override


def concealed_tree(tree: Tree) -> Tree:
    """`tree` with the name of an environment variable in place of each credential."""
    # Commands on a stored run, such as resume, keep their overrides of its keys under `changes`.
    for prefix in ("", "changes."):
        for key in ARGUMENT_KEYS:
            if arguments := select(tree, prefix + key):
                layer = nest(prefix + key, conceal(arguments, key))
                # Under a path of its own, `merge` keeps a null entry of a stack instead of removing it.
                tree = merge(tree, layer, path="concealed")
    return tree


def concealed_value(override: Override) -> object:
    """The override's value as it may be saved: as typed, unless it holds a credential."""
    if isinstance(override.value, Mapping) and not override.key.startswith(ARGUMENT_KEYS):
        # A whole section, as in `env={kwargs:{token:...}}`, may hold arguments further down.
        return {
            name: concealed_value(dataclasses.replace(override, key=f"{override.key}.{name}", value=part))
            for name, part in override.value.items()
        }
    # Matched as text, not as dotted sections, so that a misspelling such as `storage_url` is covered too.
    if not override.key.startswith(ARGUMENT_KEYS):
        return override.value
    value = override.value
    # `${oc.env:NAME}` may bring a credential in. A reference to another key can't be resolved here, and stays.
    with contextlib.suppress(UsageError):
        value = interpolated({"value": value})["value"]
    concealed = conceal(value, override.key)
    return override.value if concealed == value else concealed
