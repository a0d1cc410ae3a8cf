"""From an MLflow run id or model URI to a folder on this disk."""

import contextlib
import hashlib
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import RUNS, cache_folder, read_json, write_json
from rlcli.report.compare.records import Record
from rlcli.tracking.store import database_of, open_client, tracking_uri


@contextlib.contextmanager
def _asking(subject: str) -> Iterator[tuple[Any, str]]:
    """Yields a client and its URI."""
    uri = tracking_uri()
    if (database := database_of(uri)) and not database.exists():
        raise UsageError(f"{subject} needs an MLflow store, and there is none at {database}.")
    try:
        yield open_client(uri), uri
    except UsageError:
        raise
    except Exception as error:
        raise UsageError(f"Can't get {subject} from MLflow at {uri}: {str(error)[:300]}") from error


def fetch(ref: str) -> Path:
    """A model's checkpoint, in the cache; or a run's folder, copied under `runs/` unless it is here already."""
    with _asking(f"run={ref}") as (client, uri):
        return _model(client, ref, uri) if ref.startswith("models:/") else _run(client, ref)


def _model_location(client: Any, ref: str) -> str:
    """MLflow's own lookup goes to whichever store this process used first."""
    name, alias, version = re.fullmatch(r"models:/([^@/]*)(?:@(.*)|/(.*))?", ref).groups()  # type: ignore[union-attr]
    if alias is None and version is None:
        return str(client.get_logged_model(name).artifact_location)
    found = client.get_model_version(name, version) if alias is None else client.get_model_version_by_alias(name, alias)
    return str(client.get_model_version_download_uri(name, found.version))


def _model(client: Any, ref: str, uri: str) -> Path:
    import mlflow

    (cache_folder() / "models").mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache_folder() / "models") as scratch:
        # Only the checkpoint is used. The model's code is never run.
        model = mlflow.artifacts.download_artifacts(_model_location(client, ref), dst_path=scratch, tracking_uri=uri)
        header = next(Path(model).rglob("checkpoint.json"), None)
        if header is None:
            raise UsageError(f"run={ref} is not a model that rlcli logged.")
        target = cache_folder() / "models" / hashlib.sha256(header.read_bytes()).hexdigest()[:32]
        with contextlib.suppress(OSError):
            header.parent.rename(target)
    return target


def _run(client: Any, run_id: str) -> Path:
    run, copy = client.get_run(run_id), RUNS / run_id
    last_step = max((metric.step for metric in client.get_metric_history(run_id, "seconds")), default=-1)
    # If another host has trained it further, an earlier copy here is left as it is.
    later = RUNS / f"{run_id}-{last_step}"
    for folder in (Path(run.data.tags.get("rlcli.folder", copy)), copy, later):
        with contextlib.suppress(UsageError, OSError, KeyError):
            mark = read_json(folder / "tracking.json")
            if mark["run_id"] == run_id and (mark["sent_step"] >= last_step or run.info.status == "RUNNING"):
                return folder
    with tempfile.TemporaryDirectory() as scratch:
        downloaded = Path(client.download_artifacts(run_id, "", scratch))
        if not (downloaded / "config.yaml").is_file():
            raise UsageError(f"run={run_id} holds no rlcli run.")
        write_json(downloaded / "tracking.json", {"run_id": run_id, "sent_step": last_step})
        return Path(shutil.copytree(downloaded, later if copy.exists() else copy, dirs_exist_ok=True))


def fetch_records(experiment: str, metric: str) -> list[Record]:
    """An experiment's runs, apart from studies and their trials."""
    with _asking(f"experiment={experiment}") as (client, _):
        if (found := client.get_experiment_by_name(experiment)) is None:
            names = [known.name for known in client.search_experiments()]
            raise UsageError(f"MLflow has no experiment {experiment}.{suggest(experiment, names)}")
        runs: list[Any] = []
        token = None
        while not runs or token:
            page = client.search_runs([found.experiment_id], page_token=token)
            if not page:
                raise UsageError(f"MLflow's experiment {experiment} has no runs.")
            runs, token = runs + list(page), page.token
        records = []
        for run in (run for run in runs if "env.name" in run.data.params and "stage" not in run.data.tags):
            rows: dict[int, dict[str, Any]] = {}
            for key in {"seconds", metric, metric.replace("eval/", "train/", 1)}:
                for point in client.get_metric_history(run.info.run_id, key):
                    rows.setdefault(point.step, {"step": point.step})[key] = point.value
            history = [rows[step] for step in sorted(rows)]
            records.append(Record(run.info.run_name, run.data.params, history, run.info.status == "FINISHED"))
        return records
