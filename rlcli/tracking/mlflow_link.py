"""Which MLflow run a folder belongs to, as its `tracking.json` records."""

import os
import uuid
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import yaml

from rlcli.base.console import note
from rlcli.base.errors import UsageError
from rlcli.base.files import read_json, safe_name, write_json
from rlcli.tracking.relocation import FOLDER_TAG, artifact_root
from rlcli.tracking.store import database_of, exclusive, runs_in

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run


class RunLink(TypedDict, total=False):
    """What `tracking.json` holds."""

    # The run's `rlcli.identity` tag. It is written before the run is made.
    identity: str
    run_id: str
    # The step of the last row of metrics that the server has.
    sent_step: int
    # The `weights_sha256` of the last model that was logged.
    model_of: str
    # The task on which that model was scored.
    model_task: str


def read_link(folder: Path) -> RunLink:
    """Empty if the folder has none that can be read."""
    try:
        return read_json(folder / "tracking.json")
    except UsageError:
        return {}


def write_link(folder: Path, link: RunLink) -> None:
    write_json(folder / "tracking.json", link)


def link_run(
    client: "MlflowClient", uri: str, folder: Path, name: str | None, parent: str | None, start_time: int
) -> RunLink:
    """The link to the folder's run, which is made in the experiment `name` if this store has none for it.

    A tag finds the run again if the server's answer was lost, or if another host of the same study made it first.
    `parent` is the folder of a trial's study, and `start_time` is in milliseconds.
    """
    tags = {}
    if parent:
        tags["mlflow.parentRunId"] = link_run(client, uri, Path(parent), name, None, start_time)["run_id"]
    with exclusive(uri):
        link = read_link(folder)
        if "run_id" in link and (run := _active_run(client, link["run_id"])):
            if not is_a_branch(client, run, folder, link):
                return link
            note(f"Another copy of {folder.name} has its MLflow run, so this one gets a run of its own.")
            link = {}
        known_identity = _study_identity(folder) or link.get("identity")
        experiment = _experiment_id(client, uri, name or _default_experiment(client))
        identity = safe_name(known_identity or uuid.uuid4().hex)
        tags["rlcli.identity"] = identity
        write_link(folder, {"identity": identity})
        if known_identity:
            run_id = _find_or_create_run(client, experiment, start_time, tags, folder.name)
        else:
            run_id = client.create_run(experiment, start_time, tags, folder.name).info.run_id
        link = {"identity": identity, "run_id": run_id, "sent_step": -1}
        write_link(folder, link)
        return link


def last_step_of(client: "MlflowClient", run_id: str) -> int:
    return max((int(metric.step) for metric in client.get_metric_history(run_id, "seconds")), default=-1)


def is_a_branch(client: "MlflowClient", run: "Run", folder: Path, link: RunLink) -> bool:
    """Whether the folder is one of several copies, whose metrics would be mixed. A study's hosts share one run."""
    sender = Path(run.data.tags.get(FOLDER_TAG, folder))
    if sender.resolve() == folder.resolve() or (folder / "study.yaml").is_file():
        return False
    is_sender_here = read_link(sender).get("run_id") == link["run_id"]
    return is_sender_here or last_step_of(client, link["run_id"]) > link["sent_step"]


def _active_run(client: "MlflowClient", run_id: str) -> "Run | None":
    """None if the run was deleted, or belongs to another store."""
    from mlflow.exceptions import MlflowException

    try:
        run = client.get_run(run_id)
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return None
        raise
    return run if run.info.lifecycle_stage == "active" else None


def _study_identity(folder: Path) -> str | None:
    if not (folder / "study.yaml").is_file():
        return None
    return yaml.safe_load((folder / "study.yaml").read_bytes()).get("identity")


def _find_or_create_run(
    client: "MlflowClient", experiment: str, start_time: int, tags: dict[str, str], run_name: str
) -> str:
    """The oldest run with the identity that `tags` hold."""

    def oldest() -> str | None:
        query = f"tags.`rlcli.identity` = '{tags['rlcli.identity']}'"
        runs = client.search_runs([experiment], query, order_by=["start_time ASC"])
        return runs[0].info.run_id if runs else None

    if existing := oldest():
        return existing
    created = client.create_run(experiment, start_time, tags, run_name).info.run_id
    # Another host may have made one at the same moment. Both then keep the older.
    kept = oldest() or created
    if kept != created:
        client.delete_run(created)
    return kept


def _default_experiment(client: "MlflowClient") -> str:
    if name := os.environ.get("MLFLOW_EXPERIMENT_NAME"):
        return name
    if experiment_id := os.environ.get("MLFLOW_EXPERIMENT_ID"):
        return str(client.get_experiment(experiment_id).name)
    return "rlcli"


def _experiment_id(client: "MlflowClient", uri: str, name: str) -> str:
    """The experiment is made, or restored, if need be."""
    if found := client.get_experiment_by_name(name):
        if found.lifecycle_stage != "active":
            # A deleted experiment keeps its name, and MLflow restores it only together with all of its runs.
            deleted = runs_in(client, found.experiment_id, deleted=True)
            client.restore_experiment(found.experiment_id)
            for run in deleted:
                client.delete_run(run.info.run_id)
        return str(found.experiment_id)
    database = database_of(uri)
    artifact_location = artifact_root(database, safe_name(name)) if database else None
    # MLflow's pages otherwise guess from the contents whether to show runs or the traces of language models.
    return str(client.create_experiment(name, artifact_location, {"mlflow.experimentKind": "custom_model_development"}))
