"""Make a REF of an agent that Stable-Baselines3 or RL Zoo trained, for eval, enjoy, export and init."""

import shlex
from pathlib import Path

from rlcli.base.console import note
from rlcli.base.settings import validate
from rlcli.base.start_up import load_torch
from rlcli.cli.command import Command, Invocation
from rlcli.config.commands import ImportConfig
from rlcli.config.overrides import word_for


def run(invocation: Invocation) -> None:
    keys = validate(ImportConfig, invocation.tree)
    load_torch()
    from rlcli.zoo.sb3.importer import import_agent

    imported = import_agent(keys, invocation.composer.config_dirs)
    config, out = imported.agent.run_config, Path(str(keys.out)).expanduser()
    for text in imported.notes:
        note(text)
    what = f"{config.algo['name']} on {config.env.name}, at step {imported.agent.steps:,}"
    print(f"Imported {imported.file} into {out}: {what}.")
    print(f"\nScore it:\n  rlcli eval {shlex.quote(word_for('run', out.as_posix()))}")
    print(f"Train it further:\n  {imported.train_command}\n")
    print("\n".join(imported.training_notes))


COMMAND = Command(
    usage="rlcli import file=AGENT.zip env=ENV out=DIR [vecnormalize=FILE --trust] [env.KEY=VALUE ...]",
    description=__doc__,
    run=run,
    output_keys=("out",),
)
