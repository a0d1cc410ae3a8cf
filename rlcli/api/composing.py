"""From a function's arguments to a command's config."""

from rlcli.base.machine import prepare_process
from rlcli.base.trees import Tree
from rlcli.config import overrides as grammar
from rlcli.config.compose import Composer


def composed(command: str, overrides: tuple[str, ...], keys: dict[str, object]) -> Tree:
    prepare_process()
    return Composer(command)([*overrides, *grammar.words(keys)])
