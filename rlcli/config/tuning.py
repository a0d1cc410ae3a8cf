"""The keys that `rlcli tune` has beside those of a run."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from rlcli.base.settings import Count, LowerCase, Mark, Settings, Size, Text
from rlcli.base.trees import Tree

DEFAULT_TRIALS = 40


class TuneConfig(Settings):
    trials: Annotated[Size | None, Mark.ADJUSTABLE]
    time: Annotated[PositiveFloat | None, Mark.ADJUSTABLE]
    workers: Annotated[Literal["auto"] | Size, Mark.ADJUSTABLE]
    objective: Annotated[Literal["final", "auc"], LowerCase]
    trial_seeds: Annotated[Size, Field(le=100)]
    finalists: Size
    confirm_seeds: Annotated[Count, Field(le=100)]
    holdout_seeds: Annotated[Size, Field(le=1000)]
    alpha: Annotated[float, Field(gt=0, le=0.05)]
    publish: Annotated[bool, Mark.ADJUSTABLE]
    storage: Annotated[Text | None, Mark.ADJUSTABLE, Mark.ARGUMENTS]
    study: Text | None
    sampler: Annotated[Tree, Mark.OPEN]
    pruner: Annotated[Tree, Mark.OPEN]
    space: Annotated[Tree, Mark.OPEN]
    holdout_draw: Count | None = None

    @property
    def trial_budget(self) -> float:
        """How many trials the search may run. With `time` alone, only the clock ends it."""
        if self.trials:
            return self.trials
        return float("inf") if self.time else DEFAULT_TRIALS
