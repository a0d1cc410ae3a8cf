"""Which MLflow run a folder belongs to, as its `tracking.json` records."""

import uuid
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import yaml

from rlcli.base.files import read_json, safe_name, write_json
from rlcli.tracking.store import artifact_root, database_of, exclusive

if TYPE_CHECKING:
    from mlflow import MlflowClient


class RunLink(TypedDict, total=False):
    """What `tracking.json` holds."""

    # The run's `rlcli.identity` tag. It is written before the run is made.
    identity: str
    run_id: str
    # The step of the last row of metrics that the server has.
    sent_step: int
    # The `weights_sha256` of the last model that was logged.
    model_of: str


def write_link(folder: Path, link: RunLink) -> None:
    write_json(folder / "tracking.json", link)


def link_run(client: "MlflowClient", uri: str, folder: Path, name: str | None, parent: str | None) -> RunLink:
    """The link to the folder's run, which is made in the experiment `name` if this store has none for it.

    A tag finds the run again if the server's answer was lost, or if another host of the same study made it first.
    `parent` is the folder of a trial's study.
    """
    tags = {}
    if parent:
        tags["mlflow.parentRunId"] = link_run(client, uri, Path(parent), name, None)["run_id"]
    with exclusive(uri):
        link: RunLink = read_json(folder / "tracking.json") if (folder / "tracking.json").is_file() else {}
        if "run_id" in link and _is_active(client, link["run_id"]):
            return link
        known_identity = _study_identity(folder) or link.get("identity")
        experiment = _experiment_id(client, uri, name or "rlcli")
        identity = safe_name(known_identity or uuid.uuid4().hex)
        tags["rlcli.identity"] = identity
        write_link(folder, {"identity": identity})
        if known_identity:
            run_id = _find_or_create_run(client, experiment, tags, folder.name)
        else:
            run_id = client.create_run(experiment, tags=tags, run_name=folder.name).info.run_id
        link = {"identity": identity, "run_id": run_id, "sent_step": -1}
        write_link(folder, link)
        return link


def _is_active(client: "MlflowClient", run_id: str) -> bool:
    """False if the run was deleted, or belongs to another store."""
    from mlflow.exceptions import MlflowException

    try:
        return client.get_run(run_id).info.lifecycle_stage == "active"
    except MlflowException as error:
        if error.error_code == "RESOURCE_DOES_NOT_EXIST":
            return False
        raise


def _study_identity(folder: Path) -> str | None:
    if not (folder / "study.yaml").is_file():
        return None
    return yaml.safe_load((folder / "study.yaml").read_bytes()).get("identity")


def _find_or_create_run(client: "MlflowClient", experiment: str, tags: dict[str, str], run_name: str) -> str:
    """The oldest run with the identity that `tags` hold."""

    def oldest() -> str | None:
        query = f"tags.`rlcli.identity` = '{tags['rlcli.identity']}'"
        runs = client.search_runs([experiment], query, order_by=["start_time ASC"])
        return runs[0].info.run_id if runs else None

    if existing := oldest():
        return existing
    created = client.create_run(experiment, tags=tags, run_name=run_name).info.run_id
    # Another host may have made one at the same moment. Both then keep the older.
    kept = oldest() or created
    if kept != created:
        client.delete_run(created)
    return kept


def _experiment_id(client: "MlflowClient", uri: str, name: str) -> str:
    """The experiment is made, or restored, if need be."""
    if found := client.get_experiment_by_name(name):
        if found.lifecycle_stage != "active":
            client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)
    database = database_of(uri)
    artifact_location = artifact_root(database, safe_name(name)) if database else None
    return str(client.create_experiment(name, artifact_location))
