"""The process that a supervisor starts: a worker, or the one that waits for a launcher's workers."""

import json
import sys
from pathlib import Path

from rlcli.base.console import note
from rlcli.base.errors import Stopped, explain
from rlcli.base.machine import prepare_process, serve_parent
from rlcli.base.start_up import load_torch, own_the_process


def serve() -> None:
    """Its one argument is the JSON list that `Supervisor` makes."""
    # Before the slow imports, during which a Ctrl-C would print a traceback from each worker.
    serve_parent()
    prepare_process()
    own_the_process()
    load_torch()
    from rlcli.tuning.launched import launch_workers
    from rlcli.tuning.spec import read_spec
    from rlcli.tuning.worker import work_on

    name, deadline, permit, config_dirs, launcher_words = json.loads(sys.argv[1])
    folder = Path(name)
    try:
        if launcher_words:
            launch_workers(folder, deadline, permit, config_dirs, launcher_words)
        else:
            work_on(folder, read_spec(folder), deadline, permit)
    except Stopped:
        return
    except Exception as error:
        note(f"Error in a worker: {explain(error)}")
        sys.exit(1)


if __name__ == "__main__":
    serve()
