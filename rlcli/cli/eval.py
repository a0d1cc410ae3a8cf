"""Score a policy. With no episodes or seed, this repeats its run's own evaluation.

With runs or scenarios, every policy plays the same episodes of each scenario, and is compared with the first policy.
"""

from collections.abc import Sequence
from pathlib import Path

from rlcli.api.evaluating import evaluate_one
from rlcli.base.console import print_table
from rlcli.base.settings import validate
from rlcli.base.start_up import load_torch
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import EvaluateConfig


def run(tree: Tree, config_dirs: Sequence[str] = ()) -> None:
    config = validate(EvaluateConfig, tree)
    if config.is_table:
        _print_table(config, config_dirs)
    else:
        _print_score(config, config_dirs)
    if config.trace:
        print(f"Wrote {config.trace}, and its first episode as {Path(config.trace).with_suffix('.png')}")


def _print_score(config: EvaluateConfig, config_dirs: Sequence[str]) -> None:
    result = evaluate_one(config, config_dirs)
    from rlcli.run.evaluation import describe

    policy = f"Policy after {result['steps']:,} steps" if result["steps"] else f"Policy {result['run']}"
    print(f"{policy}: {describe(result)}")
    if config.out:
        print(f"Wrote {config.out}")


def _print_table(config: EvaluateConfig, config_dirs: Sequence[str]) -> None:
    load_torch()
    from rlcli.api.scenarios import evaluate_all
    from rlcli.report.scenarios.output import printed

    table, folder = evaluate_all(config, config_dirs, makes_a_folder=True)
    print_table(*printed(table))
    first, *others = table.wrappers
    paired = f" Each difference is from {first}, on the same episodes." if others else ""
    print(f"Brackets hold 95% intervals over episodes.{paired}")
    for warning in table.warnings:
        print(f"Warning: {warning}")
    print(f"Wrote {Path(str(folder), 'index.html')}, with figures and CSV files.")


COMMAND = Command(
    usage=(
        "rlcli eval [run=REF | algo=ALGO env=ENV] [episodes=N] [seed=S] [out=FILE.json] [trace=FILE.csv]\n"
        "       rlcli eval runs=[REF,...] [env=ENV] [scenarios=[NAME,...]] [out=DIR]"
    ),
    description=__doc__,
    run=lambda invocation: run(invocation.tree, invocation.composer.config_dirs),
    output_keys=("out", "trace"),
)
