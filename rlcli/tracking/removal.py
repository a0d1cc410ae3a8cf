"""What MLflow holds of a run's folder, and taking that out so that nothing in the store points at what is gone."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.base.errors import UsageError
from rlcli.tracking.fetch import ask_store
from rlcli.tracking.logged_model import MODEL_NAME
from rlcli.tracking.mlflow_link import is_a_branch, read_link
from rlcli.tracking.relocation import FOLDER_TAG, local_path
from rlcli.tracking.store import database_of, tracking_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import LoggedModel


@dataclass
class TrackedRun:
    run_id: str
    # RUNNING, FINISHED, FAILED or KILLED.
    status: str
    # Where a store on this disk keeps the run's files, and its models'. A server looks after its own.
    artifacts: Path | None
    model_folders: list[Path]
    # Whether it has a registered version, at which an alias may point, or a model that someone else logged to it.
    is_in_use: bool


def tracked_run(folder: Path) -> TrackedRun | None:
    """None if the folder has no MLflow run of its own, as a copy or a download hasn't."""
    if "run_id" not in read_link(folder):
        return None
    return ask_store("its MLflow run", lambda client: _tracked_run(client, folder))


def _tracked_run(client: "MlflowClient", folder: Path) -> TrackedRun | None:
    link = read_link(folder)
    run = client.get_run(link["run_id"])
    is_sender = Path(run.data.tags.get(FOLDER_TAG, folder)).resolve() == folder.resolve()
    # A folder that was moved has the identity that its run was made with, and one that was downloaded has none.
    if not is_sender and ("identity" not in link or is_a_branch(client, run, folder, link)):
        return None
    models = _models_of(client, link["run_id"])
    model_folders = [_in_the_store(model.artifact_location) for model in models]
    return TrackedRun(
        run_id=link["run_id"],
        status=run.info.status,
        artifacts=_in_the_store(run.info.artifact_uri),
        model_folders=[path for path in model_folders if path],
        is_in_use=any(model.name != MODEL_NAME for model in models) or _is_registered(client, link["run_id"]),
    )


def _in_the_store(location: str) -> Path | None:
    """Its path, if that is beside an SQLite store. A copy of such a store may still use the original's files."""
    database, path = database_of(tracking_uri()), local_path(location)
    return path if database and path and path.resolve().is_relative_to(database.parent.resolve()) else None


def _models_of(client: "MlflowClient", run_id: str) -> list["LoggedModel"]:
    experiment = client.get_run(run_id).info.experiment_id
    return list(client.search_logged_models([experiment], f"source_run_id = '{run_id}'"))


def _is_registered(client: "MlflowClient", run_id: str) -> bool:
    return bool(client.search_model_versions(f"run_id = '{run_id}'"))


def delete(run_id: str) -> None:
    """The run and its logged models. If this is cut short, it can be called again."""

    def delete_with(client: "MlflowClient") -> None:
        if _is_registered(client, run_id):
            raise UsageError("One of its models has just been registered.")
        for model in _models_of(client, run_id):
            client.delete_logged_model(model.model_id)
        if client.get_run(run_id).info.lifecycle_stage == "active":
            client.delete_run(run_id)

    ask_store("its MLflow run", delete_with)
