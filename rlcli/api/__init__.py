"""The public Python API, and what the commands share with it.

Overrides are the command line's words, or keyword arguments for top-level keys.
"""

from rlcli.api.evaluating import evaluate, evaluate_from
from rlcli.api.playing import load
from rlcli.api.training import check_lightly, listing_alternatives, resume, resume_from, train, train_from

__all__ = [
    "check_lightly",
    "evaluate",
    "evaluate_from",
    "listing_alternatives",
    "load",
    "resume",
    "resume_from",
    "train",
    "train_from",
]
