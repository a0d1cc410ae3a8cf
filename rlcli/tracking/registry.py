"""A policy as an MLflow model, registered as `ALGO-ENV` with the alias `best` on its highest score."""

import shutil
import tempfile
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.base.files import read_json, safe_name
from rlcli.base.trees import Tree
from rlcli.tracking.store import exclusive

if TYPE_CHECKING:
    from mlflow import MlflowClient

# rlcli's own source goes into the model, which then needs only these.
_REQUIREMENTS = "mlflow", "torch", "gymnasium", "pettingzoo", "safetensors", "pydantic", "psutil", "filelock", "pyyaml"


def model_name(config: Tree) -> str:
    return safe_name(f"{config['algo']['name']}-{config['env']['name']}")


def log_model(client: "MlflowClient", uri: str, run_id: str, checkpoint: Path) -> None:
    import mlflow.pyfunc

    # These are global, which is harmless in the tracking process alone.
    mlflow.set_tracking_uri(uri)
    mlflow.set_registry_uri(uri)
    header = read_json(checkpoint / "checkpoint.json")
    name = model_name(header["config"])
    metric = header["config"]["eval"]["metric"]
    with tempfile.TemporaryDirectory() as scratch:
        ignored = shutil.ignore_patterns("__pycache__", "shipped")
        source = shutil.copytree(Path(__file__).parents[1], Path(scratch, "rlcli"), ignore=ignored)
        with mlflow.start_run(run_id):
            model = mlflow.pyfunc.log_model(
                name="policy",
                python_model=str(Path(__file__).with_name("policy_model.py")),
                artifacts={"checkpoint": str(checkpoint)},
                code_paths=[str(source)],
                pip_requirements=[f"{package}=={metadata.version(package).split('+')[0]}" for package in _REQUIREMENTS],
                signature=False,
            )
    with exclusive(uri):
        if not client.search_registered_models(f"name = '{name}'"):
            client.create_registered_model(name)
        tags = {"score": repr(header["score"]), "metric": metric}
        version = client.create_model_version(name, model.model_uri, run_id, tags, model_id=model.model_id)
        if _is_new_best(client, name, metric, header["score"]):
            client.set_registered_model_alias(name, "best", version.version)


def _is_new_best(client: "MlflowClient", name: str, metric: str, score: float) -> bool:
    """The alias also moves on a tie, and from a version that was scored by another metric."""
    best_version = client.get_registered_model(name).aliases.get("best")
    if not best_version:
        return True
    best = client.get_model_version(name, best_version).tags
    return best.get("metric") != metric or score >= float(best["score"])
