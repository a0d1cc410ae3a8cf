"""Test an env as training will use it: its API, the spaces after each wrapper, whether a seed repeats, and whether
two copies can run at once."""

from collections.abc import Sequence
from pathlib import Path

from rlcli.base.console import counted, print_table
from rlcli.base.errors import RunError, UsageError
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import CheckConfig
from rlcli.run.config import RunConfig


def run(tree: Tree, words: Sequence[str] = ()) -> None:
    from rlcli.envs import checks
    from rlcli.envs.layout import probe
    from rlcli.envs.make import KIND_NAMES
    from rlcli.nets.reading import describe_reading

    picture = validate(CheckConfig, tree).picture
    if picture is not None and Path(picture).suffix.lower() != ".png":
        raise UsageError(f"picture={picture} should be a .png file.")
    config = validate(RunConfig, {key: value for key, value in tree.items() if key not in CheckConfig.model_fields})
    env = config.training_env()

    print_table(["after", "agents", "observation", "action"], checks.stages(env))
    layout = probe(env, config.seed)
    scoring = ", scored as a competitive game" if layout.competitive else ""
    print(f"\n{env.id} is a {KIND_NAMES[layout.kind]} env{scoring}.")
    for group in layout.groups:
        print(f"Policy {group.name}, for {counted(len(group.agents), 'agent')}: {group.spec}")
        for phrase in describe_reading(group.spec, config.net, bool(config.algo.get("standardize_obs"))):
            print(f"  It reads {phrase}.")

    trial = checks.try_out(env, layout, config.seed)
    print(f"It takes {trial.steps_per_second:,.0f} random steps/s.")
    if picture:
        from rlcli.report.plots import draw_observation

        draw_observation(trial.view, layout.groups[0].spec.stacked_frames, Path(picture))
        print(f"Wrote {picture}")
    for warning in (*layout.warnings, *trial.warnings):
        print(f"Warning: {warning}")
    if trial.problems:
        raise RunError("\n".join(trial.problems))
    print("The API and the spaces hold, and a seed repeats.")
    rest = ", with the same env.* overrides" if any(word.lstrip("+~").startswith("env.") for word in words) else ""
    print(f"Next: rlcli train algo={config.algo['name']} env={env.name}{rest}")


COMMAND = Command(
    usage="rlcli check env=ENV [picture=FILE.png] [KEY=VALUE ...]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree, invocation.words),
    output_key="picture",
)
