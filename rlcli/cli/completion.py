"""Shell completion: command names here, and keys and groups through Hydra."""

import os
from collections.abc import Iterable

from rlcli.config.compose import Composer
from rlcli.config.launch import complete


def run(words: list[str], commands: Iterable[str]) -> None:
    request = [word for word in words if "=" in word]
    line = os.environ.get("COMP_LINE", "")
    program, *typed = line.split() or ["rlcli"]
    if not any(word.startswith("query=") for word in request):
        return complete(Composer("train"), request)
    if len(typed) + line.endswith(" ") <= 1:
        return print(" ".join(name for name in commands if name.startswith("".join(typed))))
    if typed[0] in commands:
        # Hydra knows nothing of commands.
        os.environ["COMP_LINE"] = " ".join([program, *typed[1:]]) + " " * line.endswith(" ")
        complete(Composer(typed[0]), request)
