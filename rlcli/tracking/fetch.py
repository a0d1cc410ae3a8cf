"""From an MLflow run id or URI to a folder on this disk, and from an experiment to the records of its runs."""

import functools
import hashlib
import re
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import yaml

from rlcli.base.console import note
from rlcli.base.credentials import redact
from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import RUNS, cache_folder, patiently, read_json, write_json
from rlcli.base.trees import Tree, flatten
from rlcli.report.columns import columns_of
from rlcli.report.compare.records import Record, needed_columns
from rlcli.report.plots import MetricRow
from rlcli.tracking.artifacts import UPLOAD_TAG, Artifacts
from rlcli.tracking.logged_model import MODEL_NAME
from rlcli.tracking.mlflow_link import last_step_of, read_link
from rlcli.tracking.relocation import FOLDER_TAG
from rlcli.tracking.store import database_of, failing_fast, open_client, runs_in, tracking_uri
from rlcli.tracking.uploader import valid_key

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

Fetched = TypeVar("Fetched")

# `models:/ID`, `models:/NAME@ALIAS`, or `models:/NAME/` with a version's number, a stage or `latest`.
_MODEL_URI = re.compile(r"models:/(?P<name>[^@/]*)(?:@(?P<alias>.*)|/(?P<version>.*))?", re.DOTALL)
_SECONDS_BEFORE_RETRIES = 0.5, 2.0
# Answers that asking again won't change.
_FINAL_ERRORS = "RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE", "PERMISSION_DENIED", "UNAUTHENTICATED"


def ask_store(subject: str, read: Callable[["MlflowClient"], Fetched]) -> Fetched:
    """Call `read`, and again if it fails. A failure that lasts becomes a message that names `subject` and the store."""
    uri = tracking_uri()
    database = database_of(uri)
    if database and not database.exists():
        raise UsageError(f"{subject} needs an MLflow store, and there is none at {database}.")
    pauses = list(_SECONDS_BEFORE_RETRIES)
    while True:
        try:
            with failing_fast():
                return read(open_client(uri))
        except UsageError:
            raise
        except Exception as error:
            if not pauses or getattr(error, "error_code", None) in _FINAL_ERRORS:
                raise UsageError(f"Can't get {subject} from MLflow at {redact(f'{uri}: {error}')[:500]}") from error
        time.sleep(pauses.pop(0))


def fetch(ref: str) -> Path:
    """A model's checkpoint, in the cache; or a run's folder, copied under `runs/` unless it is here already."""
    return ask_store(f"run={ref}", functools.partial(_fetch, ref))


def _fetch(ref: str, client: "MlflowClient") -> Path:
    if model := _MODEL_URI.fullmatch(ref.rstrip("/")):
        return _fetch_checkpoint(ref, _model_location(client, model["name"], model["alias"], model["version"]))
    run_id, _, path = ref.removeprefix("runs:/").strip("/").partition("/")
    run = client.get_run(run_id)
    if not path:
        return _fetch_run(client, run)
    if path == MODEL_NAME and run.outputs and run.outputs.model_outputs:
        # A run that was trained further has logged several.
        models = [client.get_logged_model(output.model_id) for output in run.outputs.model_outputs]
        return _fetch_checkpoint(ref, max(models, key=lambda model: model.creation_timestamp).artifact_location)
    return _fetch_checkpoint(ref, run.info.artifact_uri, path)


def fetch_run_of(ref: str) -> Path:
    """The folder of the run that `ref` names, or that logged the model or the checkpoint that it names."""
    return ask_store(f"run={ref}", lambda client: _fetch_run(client, client.get_run(run_id_of(client, ref))))


def run_id_of(client: "MlflowClient", ref: str) -> str:
    model = _MODEL_URI.fullmatch(ref.rstrip("/"))
    if not model:
        return ref.removeprefix("runs:/").strip("/").partition("/")[0]
    if version := _version_number(client, model["name"], model["alias"], model["version"]):
        return str(client.get_model_version(model["name"], version).run_id)
    return str(client.get_logged_model(model["name"]).source_run_id)


def _model_location(client: "MlflowClient", name: str, alias: str | None, version: str | None) -> str:
    """MLflow's own lookup goes to whichever store this process used first."""
    if number := _version_number(client, name, alias, version):
        return str(client.get_model_version_download_uri(name, number))
    return str(client.get_logged_model(name).artifact_location)


def _version_number(client: "MlflowClient", name: str, alias: str | None, version: str | None) -> str | None:
    """None if `name` is the id of a logged model."""
    if alias is not None:
        return str(client.get_model_version_by_alias(name, alias).version)
    if version is None and not name.startswith("m-"):
        raise UsageError(f"models:/{name} names no version. Add @best, /latest or a version's number.")
    if version is None or version.isdigit():
        return version
    newest_by_stage = client.get_registered_model(name).latest_versions
    stage = version.lower()
    numbers = [int(found.version) for found in newest_by_stage if stage in ("latest", found.current_stage.lower())]
    if not numbers:
        raise UsageError(f"The model {name} has no version or stage {version}. An alias is written {name}@ALIAS.")
    return str(max(numbers))


def _fetch_checkpoint(ref: str, location: str, path: str = "") -> Path:
    """The one checkpoint among some artifacts. A model's code is never run."""
    models = cache_folder() / "models"
    models.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=models) as scratch:
        downloaded = Path(scratch, "artifacts")
        downloaded.mkdir()
        Artifacts(location, tracking_uri()).download(path, str(downloaded))
        headers = list(downloaded.rglob("checkpoint.json"))
        if len(headers) != 1:
            raise UsageError(f"run={ref} is not a model or a checkpoint that rlcli logged.")
        target = models / hashlib.sha256(headers[0].read_bytes()).hexdigest()[:32]
        # File by file, since another process may be reading this checkpoint, or a cleaner may have taken part of it.
        target.mkdir(exist_ok=True)
        for file in headers[0].parent.iterdir():
            patiently(functools.partial(file.replace, target / file.name))
    return target


def _fetch_run(client: "MlflowClient", run: "Run") -> Path:
    run_id = run.info.run_id
    last_step = last_step_of(client, run_id)
    first_copy = RUNS / run_id
    # If another host has trained it further, an earlier copy here is left as it is.
    later_copy = RUNS / f"{run_id}-{last_step}"
    original = Path(run.data.tags.get(FOLDER_TAG, first_copy))
    for folder in (original, first_copy, later_copy):
        if _is_up_to_date(folder, run, last_step):
            return folder
    with tempfile.TemporaryDirectory() as scratch:
        downloaded = Artifacts(run.info.artifact_uri, tracking_uri()).download("", scratch)
        if not (downloaded / "config.yaml").is_file():
            raise UsageError(f"run={run_id} holds no rlcli run.")
        _drop_stale_files(downloaded, run)
        target = later_copy if first_copy.exists() else first_copy
        shutil.copytree(downloaded, target, dirs_exist_ok=True)
    # This comes last, as it marks the copy as whole.
    write_json(target / "tracking.json", {"run_id": run_id, "sent_step": last_step})
    return target


def _drop_stale_files(folder: Path, run: "Run") -> None:
    last, result = folder / "checkpoints" / "last", folder / "result.json"
    if UPLOAD_TAG in run.data.tags:
        note(f"MLflow has only part of this run's last checkpoint. The whole is in {run.data.tags.get(FOLDER_TAG)}.")
        shutil.rmtree(last, ignore_errors=True)
    # The run finished once, and was then trained further.
    if result.is_file() and last.is_dir() and read_json(result)["steps"] < read_json(last / "checkpoint.json")["steps"]:
        result.unlink()


def _is_up_to_date(folder: Path, run: "Run", last_step: int) -> bool:
    """Whether `folder` holds this run, and has reached `last_step` or is still training."""
    link = read_link(folder)
    return link.get("run_id") == run.info.run_id and (link["sent_step"] >= last_step or run.info.status == "RUNNING")


def fetch_records(experiment: str, metric: str) -> list[Record]:
    """An experiment's runs, apart from studies and their trials."""
    subject = f"experiment={experiment}"
    records = []
    for run in ask_store(subject, functools.partial(_runs_of, experiment)):
        is_study = "env.name" not in run.data.params
        is_trial = "stage" in run.data.tags
        if not is_study and not is_trial:
            records.append(ask_store(subject, functools.partial(_record, run, metric)))
    return records


def _runs_of(experiment: str, client: "MlflowClient") -> list["Run"]:
    found = client.get_experiment_by_name(experiment)
    if found is None:
        names = [known.name for known in client.search_experiments()]
        raise UsageError(f"MLflow has no experiment {experiment}.{suggest(experiment, names)}")
    runs = runs_in(client, found.experiment_id)
    if not runs:
        raise UsageError(f"MLflow's experiment {experiment} has no runs.")
    return runs


def _record(run: "Run", metric: str, client: "MlflowClient") -> Record:
    keys = {key for key in needed_columns(metric) if valid_key(key) in run.data.metrics}
    config = _config_of(run)
    flat_config = flatten(config) if config else run.data.params
    columns = columns_of(_metric_rows(client, run.info.run_id, keys))
    return Record(run.info.run_name, flat_config, columns, run.info.status == "FINISHED")


def _config_of(run: "Run") -> Tree | None:
    """The run's `config.yaml`, if the store still has it. Params hold only text, and miss what a resume changed."""
    artifacts = Artifacts(run.info.artifact_uri, tracking_uri())
    if "config.yaml" not in artifacts.names():
        return None
    with tempfile.TemporaryDirectory() as scratch:
        return yaml.safe_load(artifacts.download("config.yaml", scratch).read_bytes())


def _metric_rows(client: "MlflowClient", run_id: str, keys: set[str]) -> list[MetricRow]:
    """As `metrics.jsonl` would hold them: a row for each step, in order."""
    by_step: dict[int, MetricRow] = {}
    for key in keys:
        for point in client.get_metric_history(run_id, valid_key(key)):
            by_step.setdefault(point.step, {"step": point.step})[key] = point.value
    return [by_step[step] for step in sorted(by_step)]
