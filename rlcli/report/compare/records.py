"""What a comparison knows of each run, which is its config and its metrics."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from rlcli.base.errors import UsageError
from rlcli.base.files import read_json, read_rows
from rlcli.base.trees import Tree, flatten
from rlcli.report.plots import MetricRow

UNSET = "default"


def training_key(metric: str) -> str:
    """The same metric over training episodes: `eval/return` gives `train/return`."""
    return metric.replace("eval/", "train/", 1)


def spellings(key: str) -> list[str]:
    """Where a flat config may hold a key's value or a group's choice, in the order of preference."""
    return [key, f"{key}.name", f"overrides.{key}"]


@dataclass
class Record:
    """One run's config and metrics, from its folder or from MLflow."""

    name: str
    # By dotted key.
    config: Tree
    rows: list[MetricRow]
    is_finished: bool

    @property
    def env(self) -> str:
        return str(self.config["env.name"])

    def curve(self, key: str, axis: str) -> np.ndarray:
        """`[2, points]`: the axis, then the metric."""
        points = [(row[axis], row[key]) for row in self.rows if key in row and axis in row]
        return np.array(points, float).reshape(-1, 2).T

    def score(self, key: str) -> float:
        """The metric's last value. A run that its score stopped has a test, and one not evaluated its training."""
        test_steps, test_values = self.curve(key.replace("eval/", "test/", 1), "step")
        if test_values.size and test_steps[-1] == self.rows[-1]["step"]:
            return float(test_values[-1])
        for candidate in (key, training_key(key)):
            _, values = self.curve(candidate, "step")
            if values.size:
                return float(values[-1])
        raise UsageError(f"it has no {key} yet")

    def setting(self, key: str) -> str:
        """A key's value, or a group's choice."""
        for spelling in spellings(key):
            if spelling in self.config:
                return str(self.config[spelling])
        return UNSET


def read_record(folder: Path) -> Record:
    # The loader in C is much quicker over many runs, but not every build of PyYAML has it.
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    try:
        config = flatten(yaml.load((folder / "config.yaml").read_bytes(), loader))
        if "env.name" not in config:
            raise ValueError("its config.yaml names no env")
        is_finished = (folder / "result.json").exists() and bool(read_json(folder / "result.json"))
        rows, _ = read_rows(folder / "metrics.jsonl")
        return Record(str(folder), config, rows, is_finished)
    except (OSError, ValueError, AttributeError, RecursionError, yaml.YAMLError) as error:
        raise UsageError(" ".join(str(error).split())) from None
