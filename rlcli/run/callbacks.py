"""Callbacks: code that a run calls as it goes."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Protocol

from rlcli.base.console import note, plain
from rlcli.base.errors import RlcliError, RunError, UsageError, explain, suggest
from rlcli.base.instantiate import instantiate, locate
from rlcli.base.settings import Count, NonNegative, Size, checked_arguments
from rlcli.base.state import Parts, State
from rlcli.base.trees import Tree

if TYPE_CHECKING:
    from rlcli.envs.layout import Layout
    from rlcli.run.agent import StoredAgent
    from rlcli.run.config import RunConfig
    from rlcli.run.evaluation import Result


class RunView(Protocol):
    """What a callback sees of a run. `config`, `layout` and `play` are for rlcli's own callbacks, and may change."""

    @property
    def steps(self) -> int: ...

    @property
    def seconds(self) -> float:
        """Wall time, over all resumes."""

    @property
    def folder(self) -> Path: ...

    @property
    def agent(self) -> "StoredAgent":
        """The policies as they are now, as a copy on the CPU."""

    def record(self, name: str, value: float) -> None:
        """Add a number to the next row of metrics."""

    def stop(self, reason: str) -> None:
        """End the run after this update, as finished."""

    @property
    def config(self) -> "RunConfig": ...

    @property
    def layout(self) -> "Layout": ...

    def play(self, episodes: int, watch: Callable[[Any], None]) -> object:
        """Show `watch` the env at each step of the current policy's evaluation episodes."""


class Callback:
    """Override any of the hooks."""

    # Steps between calls of `on_step`; 0 calls it after every update.
    every: int | Literal["auto"] = 0

    def on_start(self, run: RunView) -> None:
        """Before the first step, and again after each resume."""

    def on_step(self, run: RunView) -> None:
        """After an update."""

    def on_evaluation(self, run: RunView, result: "Result") -> None:
        """After each evaluation, with what `rlcli eval` would write."""

    def on_end(self, run: RunView) -> None:
        """After the last update of a run that finished."""

    def state_dict(self) -> State:
        """What a resumed run needs: JSON values and arrays."""
        return {}

    def load_state_dict(self, state: State) -> None:
        """Take back what `state_dict` gave."""


class Callbacks(dict[str, Callback]):
    """A run's callbacks by name, which are called in their order."""

    def call_all(self, hook: str, run: RunView, *arguments: object) -> None:
        for name in self:
            self.call(name, hook, run, *arguments)

    def call(self, name: str, hook: str, run: RunView, *arguments: object) -> None:
        try:
            getattr(self[name], hook)(run, *arguments)
        except RlcliError:
            raise
        except Exception as error:
            raise RunError(f"At step {run.steps}, callbacks.{name} failed. {explain(error)}") from error

    def state_dict(self) -> State:
        return Parts(self).state_dict()

    def load_state_dict(self, state: State) -> None:
        Parts(self).load_state_dict(state)


@dataclass
class StopAtReturn(Callback):
    """Stop once an evaluation's `eval.metric` reaches `threshold`."""

    threshold: float

    def on_evaluation(self, run: RunView, result: "Result") -> None:
        if result["score"] >= self.threshold:
            run.stop(f"{result['metric']} reached {plain(self.threshold)}")


@dataclass
class StopOnPlateau(Callback):
    """Stop after `patience` evaluations in a row that don't beat the best by more than `min_gain`."""

    patience: Size = 5
    min_gain: NonNegative = 0.0

    def __post_init__(self) -> None:
        self._best: float | None = None
        self._waited = 0

    def on_evaluation(self, run: RunView, result: "Result") -> None:
        self._waited += 1
        if self._best is None or result["score"] > self._best + self.min_gain:
            self._best, self._waited = result["score"], 0
        if self._waited >= self.patience:
            run.stop(f"no improvement in {self._waited} evaluations")

    def state_dict(self) -> State:
        return {"best": self._best, "waited": self._waited}

    def load_state_dict(self, state: State) -> None:
        self._best, self._waited = state["best"], state["waited"]


@dataclass
class StopAfterTime(Callback):
    """Stop after this many `seconds`, counted over resumes. Where it stops then depends on the machine."""

    seconds: NonNegative

    @property
    def reason(self) -> str:
        return f"{self.seconds:g} s have passed"

    def on_step(self, run: RunView) -> None:
        if run.seconds >= self.seconds:
            run.stop(self.reason)


@dataclass
class Video(Callback):
    """Film the agent into `videos/` every so many steps, and at the end. `auto` is a fifth of the run."""

    every: Literal["auto"] | Count = "auto"
    episodes: Size = 1
    format: Literal["mp4", "gif"] = "mp4"

    def on_start(self, run: RunView) -> None:
        # To the run, 0 would mean after every update. Here it means at the end alone.
        self.every = run.config.interval(self.every, 5) or sys.maxsize
        self._works = True

    def on_step(self, run: RunView) -> None:
        from rlcli.report.video import Film

        path = run.folder / "videos" / f"step_{run.steps}.{self.format}"
        if not self._works or path.exists():
            return
        try:
            with contextlib.closing(Film(path, run.layout.steps_per_second)) as film:
                run.play(self.episodes, film.add)
        except Exception as error:
            self._works = False
            note(f"No more videos will be made, and training goes on: {explain(error)}")

    on_end = on_step


BUILT_IN: dict[str, type[Callback]] = {
    "stop_at_return": StopAtReturn,
    "stop_on_plateau": StopOnPlateau,
    "stop_after_time": StopAfterTime,
    "video": Video,
}


def make_callbacks(entries: dict[str, Tree]) -> dict[str, Callback]:
    return {name: _make(name, entry) for name, entry in entries.items()}


def _make(name: str, entry: Tree) -> Callback:
    where, arguments = f"callbacks.{name}", dict(entry)
    if target := arguments.pop("_target_", None):
        factory = locate(target, f"{where}._target_")
        if isinstance(factory, Callback) and not arguments:
            return factory
        if not (isinstance(factory, type) and issubclass(factory, Callback)):
            raise UsageError(f"{where}._target_={target} should be a subclass of rlcli.Callback.")
        return instantiate(factory, arguments, where=f"{where}._target_", failure=f"{where} can't be made.")
    kind = str(arguments.pop("type", name)).lower()
    if kind not in BUILT_IN:
        raise UsageError(f"{where}: unknown callback {kind}.{suggest(kind, BUILT_IN)}")
    return BUILT_IN[kind](**checked_arguments(BUILT_IN[kind], arguments, where))
