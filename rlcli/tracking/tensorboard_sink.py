"""Writes a run's metrics into its `tensorboard/` folder, under Stable-Baselines3's names."""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tensorboard.summary.writer.event_file_writer import EventFileWriter

_NAMES = {
    "train/return": "rollout/ep_rew_mean",
    "train/length": "rollout/ep_len_mean",
    "train/info/is_success": "rollout/success_rate",
    "algo/epsilon": "rollout/exploration_rate",
    "eval/return": "eval/mean_reward",
    "eval/length": "eval/mean_ep_length",
    "eval/info/is_success": "eval/success_rate",
    "steps_per_second": "time/fps",
    "seconds": "time/time_elapsed",
    "train_seconds": "time/train_seconds",
    "algo/policy_loss": "train/policy_gradient_loss",
    "algo/temperature": "train/ent_coef",
}


def _renamed(name: str, value: float) -> tuple[str, float]:
    if name == "algo/entropy":
        return "train/entropy_loss", -value
    if name in _NAMES:
        return _NAMES[name], value
    return name.replace("train/", "rollout/", 1).replace("algo/", "train/", 1), value


class TensorBoardSink:
    cpu_seconds = 0.3

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.place = f"TensorBoard in {folder}"
        self.status: str | None = None
        self.end_time: float | None = None
        self._writer: EventFileWriter | None = None
        # How much of `metrics.jsonl` has been read, in bytes.
        self._offset = 0

    def sync(self) -> None:
        from tensorboard.compat.proto.event_pb2 import Event
        from tensorboard.compat.proto.summary_pb2 import Summary
        from tensorboard.summary.writer.event_file_writer import EventFileWriter

        from rlcli.base.files import read_rows

        if self._writer is None:
            # Written anew after a resume, so that no step appears twice.
            shutil.rmtree(self.folder / "tensorboard", ignore_errors=True)
            self._writer = EventFileWriter(str(self.folder / "tensorboard"))
        rows, self._offset = read_rows(self.folder / "metrics.jsonl", self._offset)
        for row in rows:
            step, time = row.pop("step"), row.pop("time")
            renamed = [_renamed(name, value) for name, value in row.items()]
            values = [Summary.Value(tag=tag, simple_value=value) for tag, value in renamed]
            self._writer.add_event(Event(wall_time=time, step=step, summary=Summary(value=values)))
        self._writer.flush()
        if self.status:
            self._writer.close()
