"""What Hydra's users expect of it, though rlcli composes without it: `hydra.run.dir` and `${hydra:...}`."""

import os
from collections.abc import Sequence

from rlcli.base.trees import Tree, select
from rlcli.config.groups import Selection
from rlcli.config.overrides import Override

RUN_DIR = "hydra.run.dir"


def hydra_run_dir(selection: Selection, overrides: Sequence[Override]) -> str | None:
    """The last that a file or an override gives. It is another name for `out`."""
    in_files = [select(file.for_hydra, RUN_DIR) for _, file in selection.files]
    typed = [override.value for override in overrides if override.key == RUN_DIR]
    given = [folder for folder in (*in_files, *typed) if folder is not None]
    return str(given[-1]) if given else None


def hydra_facts(selection: Selection, job_number: int) -> Tree:
    """What `${hydra:KEY}` can give."""
    return {
        "job": {"name": "rlcli", "num": job_number, "id": str(job_number)},
        "runtime": {"cwd": os.getcwd(), "choices": selection.choices},
    }
