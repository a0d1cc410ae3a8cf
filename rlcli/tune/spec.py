"""What a study is asked to do. `study.yaml` stores it whole, so a worker needs no other config."""

from pathlib import Path
from typing import Literal

from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.files import to_yaml, write_atomically
from rlcli.base.seeds import derive
from rlcli.base.settings import Settings, Size, validate
from rlcli.base.trees import Tree
from rlcli.config.reading import read_yaml
from rlcli.config.tuning import TuneConfig

FORMAT = 1

Stage = Literal["search", "confirm", "holdout"]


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
    # For each group in the space, what each of its options changes in the baseline.
    groups: dict[str, Tree]
    # Trials take the config's engine, as `train` does, unless this is `eager`: older studies chose that to save builds.
    search_engine: str
    threads: Literal["auto"] | Size

    def seeds(self, stage: Stage, trials: int = 0) -> list[int]:
        """Each stage takes its own range of one stream of seeds.

        The held-out range moves with the number of `trials`, so a study that grows is tested on seeds it hasn't seen.
        """
        first, count = {
            "search": (0, self.tune.trial_seeds),
            "confirm": (100, self.tune.confirm_seeds),
            "holdout": (1000 * (trials + 1), self.tune.holdout_seeds),
        }[stage]
        return [derive(int(self.baseline["seed"]), "study", first + index) for index in range(count)]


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
    trust.vouch_for(spec.model_dump(mode="json"))
    write_atomically(folder / "study.yaml", to_yaml(spec.model_dump(mode="json")))
