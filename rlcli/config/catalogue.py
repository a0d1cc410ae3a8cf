"""The algorithms that the library's files name."""

from pathlib import Path
from typing import Any

from rlcli.base.instantiate import locate
from rlcli.config.compose import Composer
from rlcli.config.library import Library


def algorithms(library: Library) -> dict[str, tuple[Any, Path]]:
    """Each algorithm's class and file, by name."""
    composer = Composer("train", [str(root) for root in library.roots[:-2]])
    return {
        name: (locate(composer([f"algo={name}", "zoo=none"])["algo"]["_target_"], f"algo={name}"), path)
        for name, path in library.options("algo").items()
    }
