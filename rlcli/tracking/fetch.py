"""From an MLflow run id or model URI to a folder on this disk."""

import contextlib
import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import RUNS, cache_folder, read_json, write_json
from rlcli.report.compare.records import Record, training_key
from rlcli.report.plots import MetricRow
from rlcli.tracking.store import database_of, open_client, tracking_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

# `models:/ID`, `models:/NAME@ALIAS` or `models:/NAME/VERSION`.
_MODEL_URI = re.compile(r"models:/(?P<name>[^@/]*)(?:@(?P<alias>.*)|/(?P<version>.*))?", re.DOTALL)


@contextlib.contextmanager
def _client_for(subject: str) -> Iterator["MlflowClient"]:
    """Any failure inside becomes a message that names `subject` and the store."""
    uri = tracking_uri()
    database = database_of(uri)
    if database and not database.exists():
        raise UsageError(f"{subject} needs an MLflow store, and there is none at {database}.")
    try:
        yield open_client(uri)
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"Can't get {subject} from MLflow at {uri}: {str(error)[:300]}") from error


def fetch(ref: str) -> Path:
    """A model's checkpoint, in the cache; or a run's folder, copied under `runs/` unless it is here already."""
    with _client_for(f"run={ref}") as client:
        if model := _MODEL_URI.fullmatch(ref):
            return _fetch_model(ref, _model_location(client, model["name"], model["alias"], model["version"]))
        return _fetch_run(client, ref)


def _model_location(client: "MlflowClient", name: str, alias: str | None, version: str | None) -> str:
    """MLflow's own lookup goes to whichever store this process used first."""
    if alias is not None:
        found = client.get_model_version_by_alias(name, alias)
    elif version is not None:
        found = client.get_model_version(name, version)
    else:
        return str(client.get_logged_model(name).artifact_location)
    return str(client.get_model_version_download_uri(name, found.version))


def _fetch_model(ref: str, location: str) -> Path:
    import mlflow

    models = cache_folder() / "models"
    models.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=models) as scratch:
        # Only the checkpoint is used. The model's code is never run.
        model = mlflow.artifacts.download_artifacts(location, dst_path=scratch, tracking_uri=tracking_uri())
        header = next(Path(model).rglob("checkpoint.json"), None)
        if header is None:
            raise UsageError(f"run={ref} is not a model that rlcli logged.")
        target = models / hashlib.sha256(header.read_bytes()).hexdigest()[:32]
        # This fails if the cache has the checkpoint already.
        with contextlib.suppress(OSError):
            header.parent.rename(target)
    return target


def _fetch_run(client: "MlflowClient", run_id: str) -> Path:
    run = client.get_run(run_id)
    last_step = max((metric.step for metric in client.get_metric_history(run_id, "seconds")), default=-1)
    first_copy = RUNS / run_id
    # If another host has trained it further, an earlier copy here is left as it is.
    later_copy = RUNS / f"{run_id}-{last_step}"
    original = Path(run.data.tags.get("rlcli.folder", first_copy))
    for folder in (original, first_copy, later_copy):
        if _is_up_to_date(folder, run, last_step):
            return folder
    with tempfile.TemporaryDirectory() as scratch:
        downloaded = Path(client.download_artifacts(run_id, "", scratch))
        if not (downloaded / "config.yaml").is_file():
            raise UsageError(f"run={run_id} holds no rlcli run.")
        write_json(downloaded / "tracking.json", {"run_id": run_id, "sent_step": last_step})
        target = later_copy if first_copy.exists() else first_copy
        shutil.copytree(downloaded, target, dirs_exist_ok=True)
    return target


def _is_up_to_date(folder: Path, run: "Run", last_step: int) -> bool:
    """Whether `folder` holds this run, and has reached `last_step` or is still training."""
    try:
        link = read_json(folder / "tracking.json")
        return link["run_id"] == run.info.run_id and (link["sent_step"] >= last_step or run.info.status == "RUNNING")
    except (UsageError, OSError, KeyError):
        return False


def fetch_records(experiment: str, metric: str) -> list[Record]:
    """An experiment's runs, apart from studies and their trials."""
    with _client_for(f"experiment={experiment}") as client:
        records = []
        for run in _runs_of(client, experiment):
            is_study = "env.name" not in run.data.params
            is_trial = "stage" in run.data.tags
            if not is_study and not is_trial:
                rows = _metric_rows(client, run.info.run_id, {"seconds", metric, training_key(metric)})
                records.append(Record(run.info.run_name, run.data.params, rows, run.info.status == "FINISHED"))
        return records


def _runs_of(client: "MlflowClient", experiment: str) -> list["Run"]:
    found = client.get_experiment_by_name(experiment)
    if found is None:
        names = [known.name for known in client.search_experiments()]
        raise UsageError(f"MLflow has no experiment {experiment}.{suggest(experiment, names)}")
    page = client.search_runs([found.experiment_id])
    runs = list(page)
    while page.token:
        page = client.search_runs([found.experiment_id], page_token=page.token)
        runs += page
    if not runs:
        raise UsageError(f"MLflow's experiment {experiment} has no runs.")
    return runs


def _metric_rows(client: "MlflowClient", run_id: str, keys: set[str]) -> list[MetricRow]:
    """As `metrics.jsonl` would hold them: a row for each step, in order."""
    by_step: dict[int, MetricRow] = {}
    for key in keys:
        for point in client.get_metric_history(run_id, key):
            by_step.setdefault(point.step, {"step": point.step})[key] = point.value
    return [by_step[step] for step in sorted(by_step)]
