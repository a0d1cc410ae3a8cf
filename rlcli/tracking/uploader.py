"""Sends a run's or a study's folder to MLflow. `tracking.json` notes how far it got, so each row is sent once."""

import re
import shutil
import tempfile
from pathlib import Path, PurePosixPath

import yaml

from rlcli.base.credentials import redact
from rlcli.base.files import read_json, read_rows
from rlcli.base.scoring import task_id
from rlcli.base.trees import Tree, flatten
from rlcli.report.plots import learning_curve
from rlcli.tracking import provenance
from rlcli.tracking.artifacts import UPLOAD_TAG, Artifacts
from rlcli.tracking.mlflow_link import link_run, write_link
from rlcli.tracking.registry import publish
from rlcli.tracking.relocation import FOLDER_TAG
from rlcli.tracking.store import open_client

# MLflow's limits.
_MAX_METRICS_IN_A_BATCH = 1000
_MAX_PARAMS_IN_A_BATCH = 100
_MAX_PARAM_LENGTH = 6000
_MAX_KEY_LENGTH = 250


def valid_key(name: str) -> str:
    """MLflow allows few kinds of character in a key, and nothing that could lead elsewhere as a path, such as `..`."""
    return re.sub(r"[^\w\-. /]|\.(?=\.)|(?<=/)[./]|^[./]|[./]$", "_", name)[:_MAX_KEY_LENGTH]


class Uploader:
    """Sends one folder to its MLflow run. Making it finds or creates that run, and logs the config."""

    def __init__(self, folder: Path, uri: str, origin: provenance.Origin) -> None:
        self._folder = folder
        self._uri = uri
        self._client = open_client(uri)
        self._is_study = (folder / "study.yaml").exists()
        self._is_trial = "parent" in origin["tags"]
        config_file = folder / ("study.yaml" if self._is_study else "config.yaml")
        self._config: Tree = yaml.safe_load(config_file.read_bytes())
        start = _milliseconds(origin["start_time"])
        self._link = link_run(self._client, uri, folder, self._config["name"], origin["tags"].get("parent"), start)
        self._run_id = self._link["run_id"]
        run = self._client.get_run(self._run_id)
        self._artifacts = Artifacts(run.info.artifact_uri, uri)
        # How much of `metrics.jsonl` has been read, in bytes.
        self._offset = 0
        # The version of each path that the server has.
        self._uploaded: dict[Path, tuple[int, int]] = {}
        self._client.update_run(self._run_id, status="RUNNING")
        self._log_config(run.data.params, origin)
        self._upload(config_file)
        if run.data.params and not self._is_study and not (folder / "result.json").exists():
            # A finished run that is trained further has no result until it finishes again.
            self._artifacts.prune("", lambda name: name == "result.json")

    def send_progress(self, is_training: bool) -> None:
        self._send_metrics()
        for path in [self._folder / "checkpoints" / "best", *sorted(self._folder.glob("videos/step_*"))]:
            self._upload(path, may_be_replaced=is_training)

    def finish(self, status: str, end_time: float | None) -> None:
        folder, config = self._folder, self._config
        result = read_json(folder / "result.json") if (folder / "result.json").exists() else {}
        if not self._is_trial and not self._is_study:
            rows, _ = read_rows(folder / "metrics.jsonl")
            learning_curve(rows, f"{config['algo']['name']} on {config['env']['name']}", folder / "learning_curve.png")
            self._upload_last_checkpoint()
        # A study's files come from the host that concluded it, and only that host's result names a best run.
        is_concluded_elsewhere = "best_run" in result and not result["best_run"]
        if not is_concluded_elsewhere:
            for path in [
                folder / "result.json",
                folder / "metrics.jsonl",
                folder / "preset.yaml",
                *folder.glob("*.png"),
            ]:
                self._upload(path)
        if result and config["tracking"]["model"] and not self._is_trial:
            run_folder = folder / result["best_run"] if result.get("best_run") else folder
            self._log_model_once(run_folder / "checkpoints" / "best")
        self._client.set_terminated(self._run_id, status, _milliseconds(end_time) if end_time else None)

    def _log_config(self, logged: dict[str, str], origin: provenance.Origin) -> None:
        """The config as params, apart from those already `logged`, and what the run was made with as tags."""
        from mlflow.entities import Param, RunTag

        values = {
            valid_key(key): redact(str(value))[:_MAX_PARAM_LENGTH] for key, value in flatten(self._config).items()
        }
        params = [Param(key, value) for key, value in values.items() if key not in logged]
        for start in range(0, len(params), _MAX_PARAMS_IN_A_BATCH):
            self._client.log_batch(self._run_id, params=params[start : start + _MAX_PARAMS_IN_A_BATCH])
        # Params can't change, so what a resume changed is a tag.
        tags = {f"resumed.{key}": value for key, value in values.items() if key in logged and logged[key] != value}
        tags |= {f"version.{package}": version for package, version in provenance.versions().items()}
        tags[FOLDER_TAG] = str(self._folder)
        tags |= {key: value for key, value in origin["tags"].items() if key != "parent"}
        if origin["git_diff"] is not None:
            self._client.log_text(self._run_id, origin["git_diff"], "git.diff")
        self._client.log_batch(self._run_id, tags=[RunTag(key, value) for key, value in tags.items()])

    def _send_metrics(self) -> None:
        from mlflow.entities import Metric

        rows, offset = read_rows(self._folder / "metrics.jsonl", self._offset)
        rows = [row for row in rows if row["step"] > self._link["sent_step"]]
        # MLflow ignores a metric that it already has with the same time, step and value, so a retry is harmless.
        metrics = [
            Metric(valid_key(name), value, _milliseconds(row["time"]), row["step"])
            for row in rows
            for name, value in row.items()
            if name not in ("step", "time")
        ]
        for start in range(0, len(metrics), _MAX_METRICS_IN_A_BATCH):
            self._client.log_batch(self._run_id, metrics=metrics[start : start + _MAX_METRICS_IN_A_BATCH])
        if rows:
            self._link["sent_step"] = rows[-1]["step"]
            write_link(self._folder, self._link)
        self._offset = offset

    def _upload_last_checkpoint(self) -> None:
        last = self._folder / "checkpoints" / "last"
        if not last.is_dir():
            return
        # If this process is killed half-way, the server is left with parts of two checkpoints.
        self._client.set_tag(self._run_id, UPLOAD_TAG, "true")
        self._upload(last)
        self._client.delete_tag(self._run_id, UPLOAD_TAG)
        # A replay's chunks get new names as they change.
        self._artifacts.prune("checkpoints/last", lambda name: not (last / name).exists())

    def _upload(self, path: Path, may_be_replaced: bool = False) -> None:
        """A file or a folder, if it exists and the server lacks this version of it."""
        if not path.exists():
            return
        version = _version_of(path)
        if self._uploaded.get(path) == version:
            return
        relative = PurePosixPath(path.relative_to(self._folder).as_posix())
        if may_be_replaced and not path.is_file():
            # The run may replace this checkpoint at any moment. If it did, the next sync takes the new one.
            with tempfile.TemporaryDirectory() as scratch:
                if not _copy_version(path, version, scratch):
                    return
                self._artifacts.upload(Path(scratch), relative)
        else:
            self._artifacts.upload(path, relative)
        self._uploaded[path] = version

    def _log_model_once(self, checkpoint: Path) -> None:
        if not checkpoint.is_dir():
            return
        header = read_json(checkpoint / "checkpoint.json")
        weights, task = header["weights_sha256"], task_id(header["config"])
        if self._link.get("model_of") != weights or self._link.get("model_task", task) != task:
            publish(self._client, self._uri, self._run_id, checkpoint)
            self._link["model_of"], self._link["model_task"] = weights, task
            write_link(self._folder, self._link)


def _milliseconds(seconds: float) -> int:
    return int(seconds * 1000)


def _version_of(path: Path) -> tuple[int, int]:
    """It changes when the path is written to or replaced."""
    status = path.stat()
    return status.st_mtime_ns, status.st_ino


def _copy_version(folder: Path, version: tuple[int, int], destination: str) -> bool:
    """False if the folder was replaced during the copy."""
    try:
        shutil.copytree(folder, destination, dirs_exist_ok=True)
        return _version_of(folder) == version
    except OSError:
        return False
