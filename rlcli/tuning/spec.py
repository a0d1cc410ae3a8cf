"""What a study is asked to do. `study.yaml` stores it whole, so a worker needs no other config."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from rlcli.base.errors import UsageError
from rlcli.base.files import to_yaml, write_atomically
from rlcli.base.seeds import derive
from rlcli.base.settings import Settings, Size, validate
from rlcli.base.trees import Tree, merge
from rlcli.config.reading import read_yaml
from rlcli.config.tuning import TuneConfig

# Since format 2, a study draws its own held-out seeds, and scores its search on the baseline's task.
# Since format 3, `time` covers all its stages.
FORMAT = 3

Stage = Literal["search", "confirm", "holdout", "long"]


class Rates(Settings):
    """Seconds for each of an env's steps, and for each unit of acting and of learning that `cost` counts."""

    env: float
    acting: float
    learning: float


class Rival(Settings):
    """Another algorithm that `algo=auto` searches, with what `StudySpec` holds of the first."""

    baseline: Tree
    space: Tree
    groups: dict[str, Tree]


class StudySpec(Settings):
    format: int
    # The same on every host that works on the study.
    identity: str
    name: str | None
    tracking: Tree
    tune: TuneConfig
    # The run that `train` would make with the same overrides.
    baseline: Tree
    # The config as it was asked for, with no preset applied. A continued study is compared with this.
    request: Tree
    # For each group in the space, what each of its options changes in the baseline: a layer, or a list of them.
    groups: dict[str, Tree]
    # Trials take the config's engine, as `train` does, unless this is `eager`: older studies chose that to save builds.
    search_engine: str
    threads: Literal["auto"] | Size
    # The dotted keys that the command line set.
    typed: tuple[str, ...] = ()
    # The dotted keys of the space, the sampler and the pruner that have the algorithm's defaults.
    left_alone: tuple[str, ...] = Field(default=(), exclude=True)
    rivals: dict[str, Rival] = Field(default={})
    # Whether `algo=auto` found only one algorithm that fits.
    has_no_choice: bool = False
    # The points of the first trials, by where each comes from.
    starts: dict[str, Tree] = Field(default={})
    # By algorithm. It is empty where the study has no use for costs.
    rates: dict[str, Rates] = Field(default={})
    baseline_cost: float = 0.0
    # A point that costs more than this many times the baseline is drawn again.
    cost_limit: float | None = None
    # Whether each trial gets the steps that cost as much as the baseline's, and whether those were cut to fit the time.
    has_equal_costs: bool = False
    is_shortened: bool = False
    # The cost of the one long run that the winner and the baseline each get, as short runs make poor policies.
    long_run_cost: float = 0.0

    @property
    def is_first_format(self) -> bool:
        """Such a study goes on choosing as it began, so that its old and new trials can be compared."""
        return self.format == 1

    @property
    def algorithms(self) -> list[str]:
        """The baseline's comes first."""
        return [self.baseline["algo"]["name"], *self.rivals]

    @property
    def is_auto(self) -> bool:
        return bool(self.rivals) or self.has_no_choice

    @property
    def times_all_stages(self) -> bool:
        return self.format >= 3

    @property
    def skips_early_evaluations(self) -> bool:
        return self.format >= 3

    def on_a_worker(self, tree: Tree) -> Tree:
        """A run's config, with its share of the cores."""
        changes: Tree = {"threads": self.threads}
        if tree["env"]["workers"] == "auto" and self.tune.workers != 1:
            # The study's workers already fill the cores.
            changes["env"] = {"workers": 0}
        return merge(tree, changes)

    def as_stored(self) -> Tree:
        """Without the keys that came after it was made, since trust is noted by a file's content."""
        return self.model_dump(mode="json", exclude_unset=True)

    def seeds(self, stage: Stage, trials: int = 0) -> list[int]:
        """Each stage takes its own range of seeds. The held-out ones come from a stream that the study drew.

        The held-out range moves with the number of `trials`, so a study that grows is tested on seeds it hasn't seen.
        """
        tune, held_out = self.tune, 1000 * (trials + 1)
        indices = {
            "search": [*range(tune.trial_seeds), *range(200, 200 + tune.most_extra_seeds)],
            "confirm": range(100, 100 + tune.confirm_seeds),
            "long": [300],
            "holdout": range(held_out, held_out + tune.holdout_seeds),
        }[stage]
        seed, purpose = int(self.baseline["seed"]), "study"
        if stage == "holdout" and self.tune.holdout_draw is not None:
            seed, purpose = self.tune.holdout_draw, "held-out seeds"
        return [derive(seed, purpose, index) for index in indices]


def parse_spec(stored: Tree, place: str | Path) -> StudySpec:
    """`place` says where it was stored, for messages."""
    if stored.get("format", 0) > FORMAT:
        raise UsageError(f"The study in {place} is in a newer format. Upgrade rlcli.")
    return validate(StudySpec, stored)


def has_spec(folder: Path) -> bool:
    return (folder / "study.yaml").is_file()


def read_spec(folder: Path) -> StudySpec:
    return parse_spec(read_yaml(folder / "study.yaml"), folder)


def write_spec(folder: Path, spec: StudySpec) -> None:
    write_atomically(folder / "study.yaml", to_yaml(spec.as_stored()))
