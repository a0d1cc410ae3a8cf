"""A checkpoint as an MLflow model, which loads with no pickle and without rlcli installed."""

import functools
import importlib
import io
import os
import tempfile
import zipfile
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.base.files import read_json

if TYPE_CHECKING:
    from mlflow.models import ModelSignature
    from mlflow.models.model import ModelInfo

MODEL_NAME = "policy"
# rlcli's own source goes into the model, which then needs only these.
_REQUIREMENTS = "mlflow torch gymnasium pettingzoo safetensors pydantic psutil filelock platformdirs pyyaml"


def log_model(uri: str, run_id: str, checkpoint: Path) -> "ModelInfo":
    import mlflow.pyfunc

    # These are global, which is harmless in the tracking process alone.
    mlflow.set_tracking_uri(uri)
    # A uv project in the working folder describes the user's environment, not the model's.
    os.environ["MLFLOW_UV_AUTO_DETECT"] = "false"
    with tempfile.TemporaryDirectory() as scratch, mlflow.start_run(run_id):
        source = Path(scratch, "rlcli.zip")
        source.write_bytes(_zipped_source())
        return mlflow.pyfunc.log_model(
            name=MODEL_NAME,
            python_model=str(Path(__file__).with_name("policy_model.py")),
            # As `code_paths`, the source would hide an installed rlcli from whoever loads the model.
            artifacts={"checkpoint": checkpoint.absolute().as_uri(), "source": source.as_uri()},
            pip_requirements=[f"{name}=={metadata.version(name).split('+')[0]}" for name in _REQUIREMENTS.split()],
            signature=_signature(checkpoint),
        )


def load_ahead() -> None:
    """The part of `log_model` that needs no checkpoint."""
    _zipped_source()
    # MLflow tags a model with the working folder's commit.
    for module in ("mlflow.pyfunc", "git"):
        importlib.import_module(module)


@functools.cache
def _zipped_source() -> bytes:
    package, content = Path(__file__).parents[1], io.BytesIO()
    # Some installers date their files before 1980, which a zip file can't hold.
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive:
        for module in sorted(package.rglob("*.py")):
            archive.write(module, module.relative_to(package.parent))
    return content.getvalue()


def _signature(checkpoint: Path) -> "ModelSignature":
    """MLflow drops any `params` of `predict` that are not declared here."""
    from mlflow.models import ModelSignature
    from mlflow.types import ParamSchema, ParamSpec

    deterministic = read_json(checkpoint / "checkpoint.json")["config"]["eval"]["deterministic"]
    params = [
        ParamSpec("agent", "string", ""),
        ParamSpec("deterministic", "boolean", deterministic),
        ParamSpec("reset", "boolean", False),
    ]
    return ModelSignature(params=ParamSchema(params))
