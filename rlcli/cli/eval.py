"""Score an agent. With no episodes or seed, this repeats the run's own evaluation."""

from rlcli import api
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import EvaluateConfig


def run(tree: Tree) -> None:
    config = validate(EvaluateConfig, tree)
    result = api.evaluate_with(config)
    from rlcli.run.evaluation import describe

    print(f"Policy after {result['steps']:,} steps: {describe(result)}")
    if config.out:
        print(f"Wrote {config.out}")


COMMAND = Command(
    usage="rlcli eval [run=REF | algo=ALGO env=ENV] [episodes=N] [seed=S] [out=FILE.json]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree),
    output_key="out",
)
