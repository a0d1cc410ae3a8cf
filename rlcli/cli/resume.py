"""Continue a stopped run in its own folder. It ends with the same weights as one left alone."""

from rlcli import api
from rlcli.base.trees import Tree

USAGE = "rlcli resume run=REF [steps=N] [KEY=VALUE ...]"


def run(tree: Tree) -> None:
    api.resume_from(tree)
