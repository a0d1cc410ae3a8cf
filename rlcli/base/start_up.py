"""Loading torch, which is most of a command's start-up."""

import gc
import importlib
import sys

_is_own_process = False


def own_the_process() -> None:
    """Say that rlcli is the program, and not a library in the user's."""
    global _is_own_process
    _is_own_process = True


def load_torch() -> None:
    """In rlcli's own processes, keep the garbage collector from going through torch's objects, now and at exit.

    The collector then never frees what exists by now, so call this before any of the user's objects are made.
    """
    if _is_own_process and "torch" not in sys.modules:
        gc.disable()
        try:
            importlib.import_module("torch")
        finally:
            gc.freeze()
            gc.enable()
