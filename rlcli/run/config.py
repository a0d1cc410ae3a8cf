"""The schema of a whole run. It imports no torch, so that most mistakes are answered at once."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from rlcli.base.settings import Count, LowerCase, Mark, NonNegative, Probability, Settings, Size, Text, validate
from rlcli.base.trees import Tree, merge
from rlcli.envs.config import Case, Entry, EnvConfig
from rlcli.nets.config import NetConfig, RNDConfig

Interval = Literal["auto"] | Count


def _known_device(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|cuda(:(0|[1-9][0-9]?))?", name):
        raise ValueError("rlcli runs on the CPU or an NVIDIA GPU, so give auto, cpu, cuda, or cuda:N for GPU number N")
    return name


class EvalConfig(Settings):
    every: Interval
    episodes: Size
    deterministic: bool
    metric: Text
    seed: Count | None
    n_envs: Size
    max_steps: Size
    opponent: Text
    env: Annotated[Tree, Mark.OPEN, Mark.ARGUMENTS]
    after: Probability = 0
    min_train_return: float | None = None
    resize_batch: bool = False
    cases: Annotated[Annotated[list[Case], Field(min_length=1)] | None, Mark.ARGUMENTS] = None
    baseline: Annotated[Text | None, Mark.INCIDENTAL] = None
    baseline_wrappers: Annotated[dict[str, Entry] | None, Mark.INCIDENTAL, Mark.OPEN, Mark.ARGUMENTS] = None
    # A run notes the start of its opponent's `weights_sha256`, since a REF may come to name other weights.
    opponent_weights: Text | None = None


class CheckpointConfig(Settings):
    every: Interval
    keep: Count


class LogConfig(Settings):
    every: Interval
    progress: bool


class TrackingConfig(Settings):
    mlflow: bool
    tensorboard: bool
    model: bool
    git_diff: bool


class SelfPlayConfig(Settings):
    pool_size: Count
    pool_share: Probability
    every: Literal["auto"] | Size


class RemoteConfig(Settings):
    actors: Count
    address: Text | None
    cpus: NonNegative


class RunConfig(Settings):
    seed: Count
    steps: Annotated[Size, Mark.ADJUSTABLE, Mark.PRESET]
    out: Annotated[Text | None, Mark.INCIDENTAL]
    name: Text | None
    zoo: Text
    init: Annotated[Text | None, Mark.PRESET]
    device: Annotated[str, AfterValidator(_known_device), LowerCase, Mark.ADJUSTABLE]
    threads: Annotated[Literal["auto"] | Size, Mark.ADJUSTABLE]
    engine: Annotated[Literal["auto", "fastest", "eager", "native"], LowerCase, Mark.ADJUSTABLE]
    precision: Annotated[Literal["float32", "bfloat16"], LowerCase, Mark.PRESET]
    # Checked by the schema of the algorithm that it names.
    algo: Annotated[Tree, Mark.PRESET, Mark.SEARCHABLE]
    env: Annotated[EnvConfig, Mark.PRESET, Mark.SEARCHABLE]
    net: Annotated[NetConfig, Mark.PRESET, Mark.SEARCHABLE]
    rnd: Annotated[RNDConfig, Mark.PRESET, Mark.SEARCHABLE] = Field(default_factory=RNDConfig)
    remote: Annotated[RemoteConfig, Mark.ADJUSTABLE]
    selfplay: Annotated[SelfPlayConfig | None, Mark.PRESET, Mark.SEARCHABLE]
    callbacks: Annotated[dict[str, Entry], Mark.ADJUSTABLE, Mark.OPEN, Mark.ARGUMENTS, Mark.SEARCHABLE]
    eval: Annotated[EvalConfig, Mark.ADJUSTABLE]
    checkpoint: Annotated[CheckpointConfig, Mark.ADJUSTABLE]
    log: Annotated[LogConfig, Mark.ADJUSTABLE, Mark.INCIDENTAL]
    tracking: Annotated[TrackingConfig, Mark.ADJUSTABLE, Mark.INCIDENTAL]
    conceal: Annotated[list[Text], Mark.ADJUSTABLE, Mark.INCIDENTAL] = Field(default=[])
    reveal: Annotated[list[Text], Mark.ADJUSTABLE, Mark.INCIDENTAL] = Field(default=[])
    # The id of the task that `algo` and `env` give with nothing overridden, which owns the model named after them.
    usual_task: Annotated[Text | None, Mark.ADJUSTABLE, Mark.INCIDENTAL] = None
    # What resumes have changed: each entry has a `step`, and `changes` that map a key to its `from` and `to`.
    history: Annotated[list[Tree], Mark.ADJUSTABLE, Mark.INCIDENTAL] = Field(default=[])
    # What `following.settled` needs. A run applies it as it starts, and stores the outcome alone.
    following: Annotated[Tree | None, Mark.INCIDENTAL] = Field(default_factory=lambda: None, exclude=True)
    # What was typed, by which `rlcli compare` labels runs.
    overrides: Tree = Field(default_factory=dict)

    @property
    def timing_dependence(self) -> str | None:
        """The key by which this run gives up exactness, if there is one."""
        return "remote.actors" if self.remote.actors else "env.asynchronous" if self.env.asynchronous else None

    @property
    def wanted_engine(self) -> str:
        """Only the native engine rounds to bfloat16, so that leaves `auto` no choice."""
        if self.engine in ("auto", "fastest"):
            return "native" if self.precision == "bfloat16" else "auto"
        return self.engine

    def interval(self, every: Interval, times: int) -> int:
        """In steps, where `auto` means `times` in the run."""
        return max(self.steps // times, 1) if every == "auto" else every

    def training_env(self) -> EnvConfig:
        wants_opponents = self.selfplay is not None or self.eval.opponent != "random"
        implied = {"competitive": True} if wants_opponents and self.env.competitive is None else {}
        return self.env.model_copy(update=implied)

    def evaluation_env(self) -> EnvConfig:
        return validate(EnvConfig, merge(self.training_env().model_dump(), self.eval.env, "env"), "eval.env")
