"""Loading MLflow and Matplotlib is most of what tracking a short run costs, so a spare core does it early."""

import functools
import importlib
import tempfile
from collections.abc import Callable
from importlib import metadata
from pathlib import Path


def steps(uri: str) -> list[Callable[[], object]]:
    """They are apart because a core may not stay spare for all of them."""
    return [_import_mlflow, functools.partial(_load_store, uri), _draw_a_curve, _load_model_logging]


def _import_mlflow() -> None:
    from rlcli.tracking.store import import_mlflow

    import_mlflow()


def _load_store(uri: str) -> None:
    """The project's own store isn't made yet, as the run may still be refused."""
    from rlcli.tracking.store import database_of, empty_store

    if database := database_of(uri):
        importlib.import_module("mlflow.store.tracking.sqlalchemy_store")
        if not database.exists():
            empty_store()


def _draw_a_curve() -> None:
    """Matplotlib loads its fonts and its backend only as it draws."""
    from rlcli.report.plots import learning_curve

    with tempfile.TemporaryDirectory() as scratch:
        learning_curve([{"step": 1, "train/return": 1}], "", Path(scratch, "curve.png"))


def _load_model_logging() -> None:
    from rlcli.tracking.logged_model import load_ahead

    load_ahead()


def shorten_package_scans() -> None:
    """MLflow reads all installed packages' metadata a dozen times. This changes the whole process, so only ours."""
    # It only serves to guess the version of a package that has no metadata, and a model's requirements all have some.
    metadata.packages_distributions = dict
    # `select` takes the same arguments as `entry_points`.
    everything = functools.cache(metadata.entry_points)
    metadata.entry_points = lambda **wanted: everything().select(**wanted)  # type: ignore[assignment]
