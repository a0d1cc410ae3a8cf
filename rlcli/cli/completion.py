"""Shell completion: command names here, and keys and groups through Hydra."""

import os
from collections.abc import Collection

from rlcli.config.compose import Composer
from rlcli.config.launch import complete


def answer_shell(words: list[str], commands: Collection[str]) -> None:
    """Print a shell's set-up script, or for `query=SHELL` the completions of the line in COMP_LINE."""
    request = [word for word in words if "=" in word]
    if not any(word.startswith("query=") for word in request):
        complete(Composer("train"), request)
        return

    line = os.environ.get("COMP_LINE", "")
    program, *typed = line.split() or ["rlcli"]
    if line.endswith(" "):
        # The word to complete has no letters yet.
        typed.append("")

    if len(typed) <= 1:
        prefix = typed[0] if typed else ""
        print(" ".join(name for name in commands if name.startswith(prefix)))
    elif typed[0] in commands:
        # Hydra knows nothing of commands, so it is shown the line without one.
        os.environ["COMP_LINE"] = " ".join([program, *typed[1:]])
        complete(Composer(typed[0]), request)
