"""`metrics.jsonl`: one row for each logging interval, holding the mean of what was recorded in it."""

import json
import math
import time
from pathlib import Path

import numpy as np

from rlcli.base.state import State
from rlcli.envs.copies import Episode, EpisodeBatch
from rlcli.run.evaluation import MAX_LISTED_AGENTS, Result


class MetricsLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        # The sum and the count of each metric since the last row.
        self._totals: dict[str, list[float]] = {}
        # The file's length in bytes.
        self._size = 0
        # The newest value of each metric.
        self.latest: dict[str, float] = {}

    def record(self, name: str, value: float) -> None:
        total = self._totals.setdefault(name, [0.0, 0])
        total[0] += value
        total[1] += 1

    def record_episodes(self, ended: Episode | EpisodeBatch) -> None:
        self._record_each("train/return", ended.mean_return)
        self._record_each("train/length", ended.length)
        for name, value in ended.info.items():
            self._record_each(f"train/info/{name}", value)
        if 1 < len(ended.returns) <= MAX_LISTED_AGENTS:
            for agent, score in ended.returns.items():
                self._record_each(f"train/return/{agent}", score)

    def _record_each(self, name: str, values: float | np.ndarray) -> None:
        """One game's value, or a batch's, in which NaN marks a game that has none."""
        if not isinstance(values, np.ndarray):
            self.record(name, values)
        elif (present := values[~np.isnan(values)]).size:
            total = self._totals.setdefault(name, [0.0, 0])
            # A running sum adds in order, and so rounds as recording them one by one does.
            total[0] = float(np.concatenate([total[:1], present]).cumsum()[-1])
            total[1] += present.size

    def record_evaluation(self, result: Result, prefix: str = "eval") -> None:
        self.record(f"{prefix}/return", result["return_mean"])
        self.record(f"{prefix}/return_std", result["return_std"])
        self.record(f"{prefix}/length", float(np.mean(result["lengths"])))
        for name, value in result["info"].items():
            self.record(f"{prefix}/info/{name}", value)
        for agent, score in result.get("by_agent", {}).items():
            self.record(f"{prefix}/return/{agent}", score)

    def write(self, step: int, **exact: float) -> None:
        means = {name: total / count for name, (total, count) in self._totals.items() if math.isfinite(total)}
        row = {"step": step, "time": round(time.time(), 3), **exact, **means}
        line = (json.dumps(row) + "\n").encode()
        with self.path.open("ab") as file:
            file.write(line)
        self._size += len(line)
        self._totals.clear()
        self.latest |= row

    def rewind(self) -> None:
        """Drop the rows written after the checkpoint: the run is about to write them again."""
        with self.path.open("ab") as file:
            self._size = min(self._size, file.tell())
            file.truncate(self._size)

    def state_dict(self) -> State:
        return {"totals": self._totals, "size": self._size, "latest": self.latest}

    def load_state_dict(self, state: State) -> None:
        self._totals, self._size, self.latest = state["totals"], state["size"], state["latest"]
