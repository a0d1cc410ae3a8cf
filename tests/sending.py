"""Sending folders to a real MLflow store from the test's own process, which is much quicker than a tracked run."""

import os
from pathlib import Path

import pytest
from helpers import read

from rlcli.tracking.mlflow_sink import MlflowSink
from rlcli.tracking.provenance import origin
from rlcli.tracking.store import open_client, tracking_uri

NO_MODEL = "tracking.model=false"


def send(folder, status="FINISHED"):
    """Returns the id of the folder's MLflow run."""
    import mlflow

    sink = MlflowSink(Path(folder).absolute(), tracking_uri(), origin({}))
    sink.status = status
    with pytest.MonkeyPatch.context() as patch:
        # Logging a model points the whole process at the store.
        patch.setattr(os, "environ", os.environ.copy())
        try:
            sink.sync()
        finally:
            mlflow.set_tracking_uri(None)
    return read(Path(folder, "tracking.json"))["run_id"]


def client():
    return open_client(tracking_uri())


def artifacts(run_id, folder=None):
    return {Path(item.path).name for item in client().list_artifacts(run_id, folder)}
