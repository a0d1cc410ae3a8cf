"""What a comparison knows of each run, and how runs fall into groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import yaml

from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import read_json, read_rows
from rlcli.base.trees import Tree, flatten, is_under
from rlcli.report.plots import MetricRow

# Overrides that never put two runs in different groups: these keys, and all the keys in these sections.
_IGNORED_KEYS = "seed", "env", "env.workers", "out", "name"
_IGNORED_SECTIONS = "log", "tracking", "checkpoint"
_UNSET = "default"


def training_key(metric: str) -> str:
    """The same metric over training episodes: `eval/return` gives `train/return`."""
    return metric.replace("eval/", "train/", 1)


def _spellings(key: str) -> list[str]:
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
        """The last value of the metric. A run not yet evaluated has its training episodes."""
        for candidate in (key, training_key(key)):
            _, values = self.curve(candidate, "step")
            if values.size:
                return float(values[-1])
        raise UsageError(f"it has no {key} yet")

    def setting(self, key: str) -> str:
        """A key's value, or a group's choice."""
        for spelling in _spellings(key):
            if spelling in self.config:
                return str(self.config[spelling])
        return _UNSET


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


def labels_for(records: Sequence[Record], by: Sequence[str]) -> list[str]:
    """By the given keys' values; or else by the overrides that differ, apart from the seed and the env."""
    known = {key for record in records for key in record.config}
    for key in by:
        if known.isdisjoint(_spellings(key)):
            raise UsageError(f"by={key}: no run has that key.{suggest(key, known)}")
    if by:
        return [" ".join(f"{key}={record.setting(key)}" for key in by) for record in records]
    overridden = {key.removeprefix("overrides.") for key in known if key.startswith("overrides.")}
    keys = [key for key in sorted(overridden | {"algo"}) if _tells_apart(key, records)] or ["algo"]
    return [" ".join(f"{key}={_typed_setting(record, key)}" for key in keys) for record in records]


def _typed_setting(record: Record, key: str) -> str:
    """A value that was left alone shows as `default`, as presets may make it differ from env to env."""
    if key == "algo" or f"overrides.{key}" in record.config:
        return record.setting(key)
    return _UNSET


def _tells_apart(key: str, records: Sequence[Record]) -> bool:
    """Whether the runs differ in a key both as it was typed and in its value, which may be the default typed out."""
    if key in _IGNORED_KEYS or is_under(key, _IGNORED_SECTIONS):
        return False
    typed = {_typed_setting(record, key) for record in records}
    values = {record.setting(key) for record in records}
    return len(typed) > 1 and len(values) > 1
