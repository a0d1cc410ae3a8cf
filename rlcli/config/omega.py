"""Between plain trees and OmegaConf's containers."""

from typing import cast

from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree


def to_tree(config: DictConfig, *, resolve: bool = False) -> Tree:
    return cast(Tree, OmegaConf.to_container(config, resolve=resolve))


def interpolated(tree: Tree, answers: DictConfig | None = None) -> Tree:
    """`tree` with each `${...}` replaced by its value. Calls that share `answers` get the same `${now:...}`."""
    # OmegaConf is slow, and most configs give it nothing to do.
    if "${" not in repr(tree):
        return tree
    try:
        config = OmegaConf.create(tree)
        if answers is not None:
            OmegaConf.copy_cache(answers, config)
        values = to_tree(config, resolve=True)
        if answers is not None:
            OmegaConf.copy_cache(config, answers)
        return values
    except OmegaConfBaseException as error:
        raise UsageError(f"{error.full_key}: {str(error).splitlines()[0]}") from None
