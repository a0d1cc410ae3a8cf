"""What a comparison knows of each run, and how runs fall into groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from rlcli.base.errors import UsageError, suggest
from rlcli.base.files import read_json, read_rows
from rlcli.base.trees import Tree, flatten

_IGNORED = "seed", "env", "out", "name", "log", "tracking", "checkpoint"
_UNSET = "default"


@dataclass
class Record:
    name: str
    # By dotted key.
    config: Tree
    rows: list[dict[str, Any]]
    is_finished: bool

    @property
    def env(self) -> str:
        return str(self.config["env.name"])

    def curve(self, key: str, axis: str) -> np.ndarray:
        """`[2, points]`: the axis, then the metric."""
        return (
            np.array([(row[axis], row[key]) for row in self.rows if key in row and axis in row], float).reshape(-1, 2).T
        )

    def score(self, key: str) -> float:
        """The last value of the metric. A run not yet evaluated has its training episodes."""
        values = [*self.curve(key.replace("eval/", "train/", 1), "step")[1], *self.curve(key, "step")[1]]
        if not values:
            raise UsageError(f"it has no {key} yet")
        return float(values[-1])

    def setting(self, key: str) -> str:
        """A key's value, or a group's choice."""
        return str(next((self.config[k] for k in (key, f"{key}.name", f"overrides.{key}") if k in self.config), _UNSET))


def read_record(folder: Path) -> Record:
    try:
        config = flatten(
            yaml.load((folder / "config.yaml").read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        )
        if "env.name" not in config:
            raise ValueError("its config.yaml names no env")
        is_finished = (folder / "result.json").exists() and bool(read_json(folder / "result.json"))
        return Record(str(folder), config, read_rows(folder / "metrics.jsonl")[0], is_finished)
    except (OSError, ValueError, AttributeError, RecursionError, yaml.YAMLError) as error:
        raise UsageError(" ".join(str(error).split())) from None


def labels_for(records: Sequence[Record], by: Sequence[str]) -> list[str]:
    """By the given keys' values; or else by the overrides that differ, apart from the seed and the env."""
    known = {key for record in records for key in record.config}
    for key in by:
        if not {key, f"{key}.name", f"overrides.{key}"} & known:
            raise UsageError(f"by={key}: no run has that key.{suggest(key, known)}")
    if by:
        return [" ".join(f"{key}={record.setting(key)}" for key in by) for record in records]
    typed = {"algo", *(key.removeprefix("overrides.") for key in known if key.startswith("overrides."))}
    typed = {key for key in typed if key not in _IGNORED and not key.startswith(("log.", "tracking.", "checkpoint."))}

    def shown(record: Record, key: str) -> str:
        # A value that was left alone may differ from env to env, by their presets.
        return record.setting(key) if key == "algo" or f"overrides.{key}" in record.config else _UNSET

    keys = [
        key
        for key in sorted(typed - {"env.workers"})
        if len({shown(record, key) for record in records}) > 1 and len({record.setting(key) for record in records}) > 1
    ]
    return [" ".join(f"{key}={shown(record, key)}" for key in keys or ["algo"]) for record in records]
