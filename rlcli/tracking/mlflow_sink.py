"""Sends a run's or a study's folder to MLflow. `tracking.json` notes how far it got, so each row is sent once."""

import re
import shutil
import tempfile
import uuid
from pathlib import Path
from typing import Any

import yaml

from rlcli.base.credentials import redact
from rlcli.base.files import read_json, read_rows, safe_name, write_json
from rlcli.base.trees import flatten
from rlcli.report.plots import learning_curve
from rlcli.tracking import provenance
from rlcli.tracking.registry import log_model
from rlcli.tracking.store import artifact_root, database_of, exclusive, open_client

_MAX_METRICS, _MAX_PARAMS, _MAX_PARAM_LENGTH = 1000, 100, 6000


def _key(name: str) -> str:
    """As MLflow accepts it."""
    return re.sub(r"[^\w\-. /]|\.(?=\.)|(?<=/)[./]|^[./]|[./]$", "_", name)[:250]


class MlflowSink:
    def __init__(self, folder: Path, uri: str, tags: dict[str, str]) -> None:
        self.folder, self.uri, self.tags = folder, uri, dict(tags)
        self.place = f"MLflow at {uri}"
        # Set once the run has stopped.
        self.status: str | None = None
        self._client: Any = None
        self._offset = 0
        self._uploaded: dict[Path, Any] = {}

    def sync(self) -> None:
        if self._client is None:
            self._connect()
        self._send_metrics()
        for path in [self.folder / "checkpoints" / "best", *sorted(self.folder.glob("videos/step_*"))]:
            self._upload(path)
        if self.status:
            self._finish()

    def _connect(self) -> None:
        client, self._is_study = open_client(self.uri), (self.folder / "study.yaml").exists()
        self._config_file = self.folder / ("study.yaml" if self._is_study else "config.yaml")
        self._config = yaml.safe_load(self._config_file.read_bytes())
        self._mark = _attach(client, self.uri, self.folder, self._config["name"], self.tags.get("parent"))
        self._run_id = self._mark["run_id"]
        client.update_run(self._run_id, status="RUNNING")
        self._describe(client)
        self._client = client
        self._upload(self._config_file)

    def _describe(self, client: Any) -> None:
        from mlflow.entities import Param, RunTag

        known = client.get_run(self._run_id).data.params
        values = {_key(key): redact(str(value))[:_MAX_PARAM_LENGTH] for key, value in flatten(self._config).items()}
        params = [Param(key, value) for key, value in values.items() if key not in known]
        for start in range(0, len(params), _MAX_PARAMS):
            client.log_batch(self._run_id, params=params[start : start + _MAX_PARAMS])
        # Params can't change, so what a resume changed is a tag.
        tags = {f"resumed.{key}": value for key, value in values.items() if known.get(key, value) != value}
        tags |= {f"version.{package}": version for package, version in provenance.versions().items()}
        tags |= {"rlcli.folder": str(self.folder)} | {key: value for key, value in self.tags.items() if key != "parent"}
        if commit := provenance.git("rev-parse", "HEAD").strip():
            tags["mlflow.source.git.commit"] = commit
            if self._config["tracking"]["git_diff"]:
                client.log_text(self._run_id, redact(provenance.git("diff", "HEAD")), "git.diff")
        client.log_batch(self._run_id, tags=[RunTag(key, value) for key, value in tags.items()])

    def _send_metrics(self) -> None:
        from mlflow.entities import Metric

        rows, offset = read_rows(self.folder / "metrics.jsonl", self._offset)
        rows = [row for row in rows if row["step"] > self._mark["sent_step"]]
        # MLflow ignores a metric that it already has with the same time, step and value, so a retry is harmless.
        metrics = [
            Metric(_key(name), value, int(row["time"] * 1000), row["step"])
            for row in rows
            for name, value in row.items()
            if name not in ("step", "time")
        ]
        for start in range(0, len(metrics), _MAX_METRICS):
            self._client.log_batch(self._run_id, metrics=metrics[start : start + _MAX_METRICS])
        if rows:
            self._remember(sent_step=rows[-1]["step"])
        self._offset = offset

    def _remember(self, **values: Any) -> None:
        self._mark |= values
        write_json(self.folder / "tracking.json", self._mark)

    def _upload(self, path: Path) -> None:
        stamp = path.exists() and (path.stat().st_mtime_ns, path.stat().st_ino)
        if not stamp or self._uploaded.get(path) == stamp:
            return
        inside = path.relative_to(self.folder)
        if path.is_file():
            self._client.log_artifact(self._run_id, str(path), inside.parent.as_posix() if inside.parent.name else None)
        elif self.status:
            self._client.log_artifacts(self._run_id, str(path), inside.as_posix())
        else:
            # The run may replace this checkpoint at any moment. If it did, the next sync takes the new one.
            with tempfile.TemporaryDirectory() as scratch:
                try:
                    shutil.copytree(path, scratch, dirs_exist_ok=True)
                    if (path.stat().st_mtime_ns, path.stat().st_ino) != stamp:
                        return
                except OSError:
                    return
                self._client.log_artifacts(self._run_id, scratch, inside.as_posix())
        self._uploaded[path] = stamp

    def _finish(self) -> None:
        folder, config = self.folder, self._config
        result = read_json(folder / "result.json") if (folder / "result.json").exists() else {}
        is_trial = "parent" in self.tags
        if not is_trial and not self._is_study:
            title = f"{config['algo']['name']} on {config['env']['name']}"
            learning_curve(read_rows(folder / "metrics.jsonl")[0], title, folder / "learning_curve.png")
            self._upload(folder / "checkpoints" / "last")
        files = [folder / "result.json", folder / "metrics.jsonl", folder / "preset.yaml", *folder.glob("*.png")]
        # A study's result comes from the host that concluded it.
        for path in files if result.get("best_run", True) else ():
            self._upload(path)
        best = folder / (result.get("best_run") or "") / "checkpoints" / "best"
        if result and config["tracking"]["model"] and not is_trial and best.is_dir():
            weights = read_json(best / "checkpoint.json")["weights_sha256"]
            if self._mark.get("model_of") != weights:
                log_model(self._client, self.uri, self._run_id, best)
                self._remember(model_of=weights)
        self._client.set_terminated(self._run_id, self.status)


def _attach(client: Any, uri: str, folder: Path, name: str | None, parent: str | None) -> dict[str, Any]:
    """The folder's MLflow run, made if this store has none for it.

    A tag finds it again if the server's answer was lost, or if another host of the same study made it first.
    """
    from mlflow.exceptions import MlflowException

    tags = {"mlflow.parentRunId": _attach(client, uri, Path(parent), name, None)["run_id"]} if parent else {}
    with exclusive(uri):
        mark = read_json(folder / "tracking.json") if (folder / "tracking.json").is_file() else {}
        try:
            if "run_id" in mark and client.get_run(mark["run_id"]).info.lifecycle_stage == "active":
                return dict(mark)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
        study = yaml.safe_load((folder / "study.yaml").read_bytes()) if (folder / "study.yaml").is_file() else {}
        known, experiment = study.get("identity") or mark.get("identity"), _experiment(client, uri, name or "rlcli")
        tags["rlcli.identity"] = identity = safe_name(known or uuid.uuid4().hex)
        write_json(folder / "tracking.json", {"identity": identity})

        def oldest() -> str | None:
            query = f"tags.`rlcli.identity` = '{identity}'"
            runs = client.search_runs([experiment], query, order_by=["start_time ASC"]) if known else []
            return runs[0].info.run_id if runs else None

        if (run_id := oldest()) is None:
            own = client.create_run(experiment, tags=tags, run_name=folder.name).info.run_id
            if (run_id := oldest() or own) != own:
                client.delete_run(own)
        write_json(folder / "tracking.json", mark := {"identity": identity, "run_id": run_id, "sent_step": -1})
        return mark


def _experiment(client: Any, uri: str, name: str) -> str:
    if found := client.get_experiment_by_name(name):
        if found.lifecycle_stage != "active":
            client.restore_experiment(found.experiment_id)
        return str(found.experiment_id)
    database = database_of(uri)
    return str(client.create_experiment(name, artifact_root(database, safe_name(name)) if database else None))
