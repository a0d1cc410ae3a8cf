"""The `rlcli` command."""

import os
import sys


def run() -> None:
    # Python orders a set of strings by a seed that only a new process can fix, and an env may rely on that order.
    can_restart = os.name == "posix" and sys.gettrace() is None and not sys.flags.ignore_environment
    if "PYTHONHASHSEED" not in os.environ and can_restart:
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {"PYTHONHASHSEED": "0"})
    # Only now, so that a process which restarts imports nothing twice.
    from rlcli.base.start_up import own_the_process
    from rlcli.cli.main import main

    own_the_process()
    main()


if __name__ == "__main__":
    run()
