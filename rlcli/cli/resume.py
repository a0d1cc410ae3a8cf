"""Continue a stopped run in its own folder. It ends with the same weights as one left alone."""

from rlcli import api
from rlcli.cli.command import Command

COMMAND = Command(
    usage="rlcli resume run=REF [steps=N] [KEY=VALUE ...]",
    description=__doc__,
    run=lambda invocation: api.resume_from(invocation.tree),
)
