"""The schema of each command's keys. Their defaults and meanings are in `conf/rlcli/COMMAND.yaml`.

`train` takes a whole run, `RunConfig`, and `tune` adds `TuneConfig` to that.
"""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from rlcli.base.errors import UsageError
from rlcli.base.settings import Count, NonNegative, Settings, Size
from rlcli.base.trees import Tree


def _as_texts(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [str(item) for item in items if item is not None]


def _as_text_unless_off(value: object) -> str | None:
    return str(value) if value else None


# A name or a path. The override grammar reads `run=7` as a number and `out=true` as a bool, so any value becomes text.
AsText = Annotated[str, BeforeValidator(lambda value: str(value))]
# Several such names. One may be written without brackets, and null is none.
AsTexts = Annotated[list[str], BeforeValidator(_as_texts)]
# A name that `false` or an empty value turns off, as null does.
AsTextUnlessOff = Annotated[str | None, BeforeValidator(_as_text_unless_off)]


class CommandConfig(Settings):
    # Composition has already refused unknown keys. A tree may still hold some that another schema reads.
    model_config = ConfigDict(extra="ignore")


class RefConfig(CommandConfig):
    """Names a stored run: by its REF, or as the newest of an algo and an env."""

    run: AsText | None
    algo: AsText | None
    env: AsText | None


class ResumeConfig(RefConfig):
    # Overrides of the run's own keys, which the run's schema checks.
    changes: Tree


class PlayConfig(RefConfig):
    """What the commands that play an agent's episodes share."""

    episodes: Size | None
    seed: Count | None
    # Overrides of the run's `env` and `eval` keys, which the run's schema checks.
    changes: Tree


class EvaluateConfig(PlayConfig):
    runs: AsTexts = Field(default=[])
    scenarios: AsTexts = Field(default=[])
    out: AsText | None
    trace: AsText | None = None

    @property
    def is_table(self) -> bool:
        return bool(self.runs or self.scenarios)

    @property
    def trace_path(self) -> Path | None:
        if self.trace is None:
            return None
        path = Path(self.trace).expanduser()
        if path.suffix.lower() != ".csv" or path.is_dir() or any(folder.is_file() for folder in path.parents):
            raise UsageError(f"trace={self.trace} should name a .csv file.")
        return path


class EnjoyConfig(PlayConfig):
    video: AsText | None


class RecordConfig(PlayConfig):
    file: AsText | None = None
    dataset: AsText | None


class ExportConfig(RefConfig):
    out: AsText | None
    # An env may name its agents with numbers.
    agent: int | str | None
    prefix: AsText


class DiagnoseConfig(RefConfig):
    out: AsText | None


class ImportConfig(CommandConfig):
    file: AsText | None
    env: AsText | None
    out: AsText | None
    config: AsTextUnlessOff
    vecnormalize: AsTextUnlessOff
    # Overrides of the agent's `env` and `eval` keys, which a run's schema checks.
    changes: Tree


class CleanConfig(CommandConfig):
    yes: bool
    what: Annotated[
        list[Literal["failed", "replays", "builds"]],
        BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    ]
    days: NonNegative
    runs: AsTexts


class CompareConfig(CommandConfig):
    runs: AsTexts
    experiment: AsTextUnlessOff
    by: AsTexts
    metric: AsText
    out: AsText | None


class CheckConfig(CommandConfig):
    """The keys that `check` has beside those of a run."""

    picture: AsText | None


class ListConfig(CommandConfig):
    """`list` has no keys: its subject says what to show."""


class UiConfig(CommandConfig):
    port: Annotated[int, Field(ge=0, le=65535)]


class ZooListConfig(CommandConfig):
    algo: AsText | None
    env: AsText | None


class ZooVerifyConfig(CommandConfig):
    algo: AsText | None
    env: AsText | None
    seeds: Annotated[int, Field(ge=1)]
    record: bool
    episodes: Annotated[int, Field(ge=1)]


class ZooImportConfig(CommandConfig):
    file: AsText | None
    algo: AsTextUnlessOff
    out: AsText
    envs: AsTexts
    overwrite: bool
