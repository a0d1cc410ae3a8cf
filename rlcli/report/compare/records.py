"""What a comparison knows of each run, which is its config and a few of its metrics."""

from dataclasses import dataclass

import numpy as np

from rlcli.base.errors import UsageError
from rlcli.base.trees import Tree
from rlcli.report.columns import Columns
from rlcli.report.plots import BASELINE


def training_key(metric: str) -> str:
    """The same metric over training episodes: `eval/return` gives `train/return`."""
    return metric.replace("eval/", "train/", 1)


def _test_key(metric: str) -> str:
    return metric.replace("eval/", "test/", 1)


def needed_columns(metric: str) -> set[str]:
    return {"step", "seconds", "train_seconds", BASELINE, metric, training_key(metric), _test_key(metric)}


@dataclass
class Record:
    """One run's config and metrics, from its folder or from MLflow."""

    name: str
    # By dotted key.
    config: Tree
    columns: Columns
    is_finished: bool

    @property
    def env(self) -> str:
        return str(self.config["env.name"])

    @property
    def steps(self) -> int:
        return int(self.columns["step"][-1])

    def curve(self, key: str, axis: str) -> np.ndarray:
        """`[2, points]`: the axis, then the metric."""
        if key not in self.columns or axis not in self.columns:
            return np.empty((2, 0))
        points = np.stack([self.columns[axis], self.columns[key]])
        return points[:, np.isfinite(points).all(0)]

    def score(self, key: str) -> float:
        """The metric's last value. A run that its score stopped has a test, and one not evaluated its training."""
        test_steps, test_values = self.curve(_test_key(key), "step")
        if test_values.size and test_steps[-1] == self.steps:
            return float(test_values[-1])
        for candidate in (key, training_key(key)):
            _, values = self.curve(candidate, "step")
            if values.size:
                return float(values[-1])
        raise UsageError(f"it has logged no {key}")
