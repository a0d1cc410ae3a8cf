"""Search for better hyperparameters, confirm them on unseen seeds, and publish them as a preset.

Every key of `rlcli train` applies to the trials. The groups are sampler=tpe|random|cmaes|grid and
pruner=median|hyperband|none. space=none clears the algorithm's own search space.
"""

from rlcli import api
from rlcli.base.console import note
from rlcli.base.start_up import load_torch
from rlcli.cli.command import Command, Invocation
from rlcli.tracking.tracker import expecting


def run(invocation: Invocation) -> None:
    tree, words = invocation.tree, invocation.words
    if not any(word.lstrip("+").startswith(("algo=", "env=", "experiment=")) for word in words):
        note(f"No algo or env was named. Tuning the defaults: algo={tree['algo']['name']} env={tree['env']['name']}")
    with expecting(tree["tracking"]):
        load_torch()
        from rlcli.tune.coordinator import tune

        with api.listing_alternatives():
            tune(tree, invocation.composer, words)


COMMAND = Command(
    usage="rlcli tune algo=ALGO env=ENV [trials=N] [workers=N] [out=DIR] ['+space.KEY=interval(LOW,HIGH)' ...]",
    description=__doc__,
    run=run,
    launches_workers=True,
)
