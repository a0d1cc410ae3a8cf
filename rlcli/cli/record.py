"""Play an agent's evaluation episodes into a Minari dataset, for bc and gail to learn from."""

from rlcli import api
from rlcli.base.errors import UsageError
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import RecordConfig


def run(tree: Tree) -> None:
    config = validate(RecordConfig, tree)
    if config.dataset is None:
        raise UsageError(f"Name the dataset: {COMMAND.usage}")
    from rlcli.data import demonstrations
    from rlcli.data.traces.tracer import EpisodeGatherer
    from rlcli.run.evaluation import describe

    folder = demonstrations.dataset_folder(config.dataset)
    if folder.exists():
        raise UsageError(f"dataset={config.dataset} already exists, at {folder}. Choose another name or version.")
    evaluator = api.evaluator_for(config)
    if len(evaluator.layout.groups) > 1:
        raise UsageError("A dataset holds one pair of spaces, and this run has several policies.")

    gatherer = EpisodeGatherer()
    result, episodes = evaluator.play(listener=gatherer), gatherer.episodes
    run_config = evaluator.agent.run_config
    source = f"{run_config.algo['name']} on {run_config.env.name}"
    demonstrations.save(config.dataset, episodes, evaluator.layout.groups[0].spec, f"Recorded by rlcli from {source}.")
    print(f"Recorded {source}: {describe(result)}")
    print(f"Wrote {folder}")
    print(f"Next: rlcli train algo=bc env={run_config.env.name} algo.dataset={config.dataset}")


COMMAND = Command(
    usage="rlcli record run=REF dataset=NAME-v0 [episodes=N] [seed=S]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree),
)
