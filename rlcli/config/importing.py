"""The schema of `rlcli import`. Its defaults and meanings are in `conf/rlcli/import.yaml`."""

from rlcli.base.trees import Tree
from rlcli.config.commands import AsText, AsTextUnlessOff, CommandConfig


class ImportConfig(CommandConfig):
    file: AsText | None
    env: AsText | None
    out: AsText | None
    config: AsTextUnlessOff
    vecnormalize: AsTextUnlessOff
    # Overrides of the agent's `env` and `eval` keys, which a run's schema checks.
    changes: Tree
