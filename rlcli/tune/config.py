"""What a study is asked to do. `study.yaml` stores it whole, so a worker needs no other config."""

from typing import Any, Literal

from rlcli.base.seeds import derive
from rlcli.base.settings import Settings, Size
from rlcli.config.tuning import TuneConfig

FORMAT = 1


class Brief(Settings):
    format: int
    # The same on every host that works on the study.
    identity: str
    name: str | None
    tracking: dict[str, Any]
    tune: TuneConfig
    # The run that `train` would make with the same overrides, and the same with no preset.
    baseline: dict[str, Any]
    request: dict[str, Any]
    # For each group in the space, what each of its options changes in the baseline.
    groups: dict[str, dict[str, Any]]
    # Trials take the config's engine, as `train` does, unless this is `eager`: older studies chose that to save builds.
    search_engine: str
    threads: Literal["auto"] | Size

    def seeds(self, stage: str, trials: int = 0) -> list[int]:
        """All come from one stream without repeats. A study that grows gets held-out seeds that it hasn't seen."""
        first, count = {
            "search": (0, self.tune.trial_seeds),
            "confirm": (100, self.tune.confirm_seeds),
            "holdout": (1000 * (trials + 1), self.tune.holdout_seeds),
        }[stage]
        return [derive(int(self.baseline["seed"]), "study", first + index) for index in range(count)]
