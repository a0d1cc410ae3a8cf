"""MLflow as a sink. Nothing slow is imported until the first sync, which may have to wait for training."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rlcli.tracking.provenance import Origin
    from rlcli.tracking.uploader import Uploader


class MlflowSink:
    """It connects on its first `sync`, and tries again on the next if the server can't be reached."""

    def __init__(self, folder: Path, uri: str, origin: "Origin") -> None:
        self.folder = folder
        self.place = f"MLflow at {uri}"
        self.status: str | None = None
        self.end_time: float | None = None
        self._uri = uri
        self._origin = origin
        self._uploader: Uploader | None = None

    @property
    def cpu_seconds(self) -> float:
        return 0.3 if "mlflow" in sys.modules else 2.0

    def sync(self) -> None:
        from rlcli.tracking.store import failing_fast
        from rlcli.tracking.uploader import Uploader

        with failing_fast():
            if self._uploader is None:
                self._uploader = Uploader(self.folder, self._uri, self._origin)
            self._uploader.send_progress(is_training=not self.status)
            if self.status:
                self._uploader.finish(self.status, self.end_time)
