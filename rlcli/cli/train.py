"""Train an agent: evaluate and checkpoint as it goes, and log to MLflow."""

import hashlib
import json
from pathlib import Path

from rlcli import api
from rlcli.base.files import RUNS, safe_name
from rlcli.base.trees import Tree
from rlcli.config.jobs import JobInfo

USAGE = "rlcli train algo=ALGO env=ENV [KEY=VALUE ...]"


def run(tree: Tree) -> None:
    api.train_from(tree)


def check(tree: Tree) -> None:
    api.check_lightly(tree | {"out": None})
    from rlcli.run.setup import prepare

    with api.listing_alternatives():
        prepare(tree)


def run_in_sweep(tree: Tree, sweep: JobInfo) -> str:
    """The folder follows from the config, so the same job launched again finds its own run."""
    from rlcli.run.start import start_or_resume

    shown = [f"{key.rpartition('.')[2]}-{value}" for key, value in sweep.swept.items() if not isinstance(value, dict)]
    label = safe_name("-".join([tree["algo"]["name"], tree["env"]["name"], *shown]))[:100]
    identity = hashlib.sha256(json.dumps(tree).encode()).hexdigest()[:6]
    parent = Path(str(tree["out"])) if tree["out"] else RUNS / safe_name(str(tree["name"] or sweep.multirun_name))
    result = start_or_resume(tree | {"out": str(parent / f"{label}-{identity}")})
    return f"{result['folder']}: {result['metric']} {result['score']:.6g} after {result['steps']:,} steps"
