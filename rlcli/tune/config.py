"""What a study is asked to do. `study.yaml` stores it whole, so a worker needs no other config."""

from typing import Annotated, Any, Literal

from pydantic import Field

from rlcli.base.seeds import derive
from rlcli.base.settings import Count, LowerCase, Settings, Size, Text

DEFAULT_TRIALS = 40
FORMAT = 1


class TuneConfig(Settings):
    trials: Size | None
    time: Annotated[float, Field(gt=0)] | None
    workers: Literal["auto"] | Size
    objective: Annotated[Literal["final", "auc"], LowerCase]
    trial_seeds: Annotated[Size, Field(le=100)]
    finalists: Size
    confirm_seeds: Annotated[Count, Field(le=100)]
    holdout_seeds: Annotated[Size, Field(le=1000)]
    alpha: Annotated[float, Field(gt=0, le=0.05)]
    publish: bool
    storage: Text | None
    study: Text | None
    sampler: dict[str, Any]
    pruner: dict[str, Any]
    space: dict[str, Any]

    @property
    def trial_budget(self) -> float:
        return self.trials or (float("inf") if self.time else DEFAULT_TRIALS)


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
