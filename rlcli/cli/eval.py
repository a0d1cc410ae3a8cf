"""Score an agent. With no episodes or seed, this repeats the run's own evaluation."""

from rlcli import api
from rlcli.base.trees import Tree

USAGE = "rlcli eval [run=REF | algo=ALGO env=ENV] [episodes=N] [seed=S] [out=FILE.json]"


def run(tree: Tree) -> None:
    result = api.evaluate_from(tree)
    from rlcli.run.evaluation import describe

    print(f"Policy after {result['steps']:,} steps: {describe(result)}")
    if tree["out"]:
        print(f"Wrote {tree['out']}")
