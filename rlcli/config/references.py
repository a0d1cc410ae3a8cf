"""Resolves a config's `${...}`, which must give someone else's file nothing that it couldn't name outright."""

import contextlib
import re
from collections.abc import Mapping

from omegaconf import OmegaConf

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree
from rlcli.config.omega import interpolated

# As in `${oc.env:NAME}`. A reference inside another may spell a resolver's name, so it counts too.
_RESOLVER = re.compile(r"\$\{[^}]*[:$]")


def resolved(tree: Tree) -> Tree:
    if "${" not in repr(tree):
        return tree
    # What the user's own references make of the user's own text is the user's too.
    own = {key: _own_part(value, key) for key, value in tree.items()}
    answers = OmegaConf.create({})
    with contextlib.suppress(UsageError):
        trust.choose(interpolated(own, answers))
    return interpolated(tree, answers)


def _own_part(value: object, key: str) -> object:
    """`value` with other people's text left blank. Text of theirs that calls a resolver is refused."""
    if isinstance(value, Mapping):
        return {name: _own_part(part, f"{key}.{name}") for name, part in value.items()}
    if isinstance(value, list):
        return [_own_part(part, key) for part in value]
    if not isinstance(value, str):
        return value
    if _RESOLVER.search(value):
        trust.require(value, key, "calls a resolver, which may read your environment")
    return value if trust.allows(value) else ""
