"""Between plain trees and OmegaConf's containers."""

from typing import cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree


def to_tree(config: DictConfig, *, resolve: bool = False) -> Tree:
    return cast(Tree, OmegaConf.to_container(config, resolve=resolve))


def interpolated(tree: Tree) -> Tree:
    """`tree` with each `${...}` replaced by its value."""
    # OmegaConf is slow, and most configs give it nothing to do.
    if "${" not in repr(tree):
        return tree
    try:
        return to_tree(OmegaConf.create(tree), resolve=True)
    except OmegaConfBaseException as error:
        raise UsageError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
