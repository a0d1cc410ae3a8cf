"""The files that MLflow keeps for a run or a model, on this disk or wherever its server puts them."""

import contextlib
from collections.abc import Callable
from pathlib import Path, PurePosixPath

from rlcli.tracking.relocation import local_path
from rlcli.tracking.store import registry_uri

# A run has this tag while its last checkpoint is being uploaded, and keeps it if that is cut short.
UPLOAD_TAG = "rlcli.uploading"


class Artifacts:
    def __init__(self, location: str, tracking_uri: str) -> None:
        from mlflow.store.artifact.artifact_repository_registry import get_artifact_repository

        self._folder = local_path(location)
        self._repository = get_artifact_repository(location, tracking_uri, registry_uri(tracking_uri))

    def upload(self, source: Path, path: PurePosixPath) -> None:
        """A file or a folder. A file keeps its name, so `path` must end in it."""
        if source.is_dir():
            self._repository.log_artifacts(str(source), str(path))
        else:
            self._repository.log_artifact(str(source), str(path.parent) if path.parent.name else None)

    def download(self, path: str, destination: str) -> Path:
        return Path(self._repository.download_artifacts(path, destination))

    def names(self, folder: str = "") -> list[str]:
        return [PurePosixPath(item.path).name for item in self._repository.list_artifacts(folder or None)]

    def prune(self, folder: str, is_stale: Callable[[str], bool]) -> None:
        """Delete files by name, where the store allows it. Those who read them must expect stale ones anyway."""
        with contextlib.suppress(Exception):
            for name in filter(is_stale, self.names(folder)):
                if self._folder:
                    # MLflow's own deletion decodes a `%` in the path once too often.
                    (self._folder / folder / name).unlink()
                else:
                    self._repository.delete_artifacts(PurePosixPath(folder, name).as_posix())
