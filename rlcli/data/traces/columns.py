"""The names of a trace's columns."""

from rlcli.envs.leaves import Leaf
from rlcli.envs.spaces import Spec

# With `episode`, these say which episode a row belongs to. A trace has those that it needs.
OWNERS = "policy", "scenario", "agent"
OUTCOMES = "reward", "terminated", "truncated"


def leaf_name(prefix: str, leaf: Leaf) -> str:
    return ".".join([prefix, *map(str, leaf.path)])


def leaf_columns(prefix: str, leaf: Leaf) -> list[str]:
    """One for each value, counted in C order. A scalar that has a key of its own needs no number."""
    name = leaf_name(prefix, leaf)
    if leaf.path and not leaf.shape:
        return [name]
    return [f"{name}.{index}" for index in range(leaf.size)]


def mask_columns(spec: Spec) -> list[str]:
    return [f"mask.{index}" for index in range(sum(spec.actions.choices))] if spec.masked else []
