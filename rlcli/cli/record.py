"""Play an agent's evaluation episodes into a Minari dataset, for bc and gail to learn from."""

from rlcli import api
from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree

USAGE = "rlcli record run=REF dataset=NAME-v0 [episodes=N] [seed=S]"


def run(tree: Tree) -> None:
    if tree["dataset"] is None:
        raise UsageError(f"Name the dataset: {USAGE}")
    from rlcli.data import demonstrations
    from rlcli.run.evaluation import describe

    name = str(tree["dataset"])
    if (folder := demonstrations.dataset_folder(name)).exists():
        raise UsageError(f"dataset={name} already exists, at {folder}. Choose another name or version.")
    evaluator = api.evaluator_from(tree)
    if len(evaluator.layout.groups) > 1:
        raise UsageError("A dataset holds one pair of spaces, and this run has several policies.")
    episodes: list = []
    result, config = evaluator.play(keep=episodes.append), evaluator.agent.run_config
    source = f"{config.algo['name']} on {config.env.name}"
    demonstrations.save(name, episodes, evaluator.layout.groups[0].spec, f"Recorded by rlcli from {source}.")
    print(f"Recorded {source}: {describe(result)}\nWrote {folder}")
    print(f"Next: rlcli train algo=bc env={config.env.name} algo.dataset={name}")
