"""The only training loop: collect, update, then do whatever is due."""

import contextlib
import dataclasses
import math
import shutil
import time
from collections import deque
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rlcli.base import signals
from rlcli.base.console import note
from rlcli.base.errors import RlcliError, RunError, explain
from rlcli.base.files import shell_path, write_json
from rlcli.base.seeds import stream
from rlcli.engine.steps import Engine
from rlcli.run.agent import FORMAT, StoredAgent, digest
from rlcli.run.collecting import local_collector
from rlcli.run.evaluation import Result
from rlcli.run.metrics import MetricsLog
from rlcli.run.remote import RemoteCollector
from rlcli.run.selfplay import OpponentPool
from rlcli.run.setup import Setup, seed_globals
from rlcli.run.storage import current, replacing, write_state

# The plain attributes of a run that a checkpoint holds.
_SAVED = "train_seconds", "evaluation", "best", "stop_reason", "exact", "_evaluated_at", "_logged"
# The training episodes that `eval.min_train_return` is compared with.
_RECENT_EPISODES = 10


class Run:
    def __init__(self, setup: Setup, folder: Path) -> None:
        self.folder, self.config, self.hardware = folder, setup.config, setup.hardware
        self.learners, self.evaluator, self.callbacks = setup.learners, setup.evaluator, dict(setup.callbacks)
        self.log = MetricsLog(folder / "metrics.jsonl")
        self.train_seconds = 0.0
        self.evaluation: Result | None = None
        self.best: dict[str, float] | None = None
        self.stop_reason: str | None = None
        self.exact = not self.config.timing_dependence
        self._evaluated_at, self._logged = -1, (0, 0.0)
        self._started = time.monotonic()
        self._recent_returns: deque[float] = deque(maxlen=_RECENT_EPISODES)
        self._arithmetic_before_resume: str | None = None

        config, self.layout = setup.config, setup.layout
        torch.set_num_threads(self.hardware.threads)
        seed_globals(config.seed)
        self.engine = Engine(self.hardware.engine, config.wanted_engine == "auto", config.precision == "bfloat16")
        for learner in self.learners:
            self.engine.attach(learner.to(self.hardware.device))
        self._rng, pool = stream(config.seed, "actions"), None
        if config.selfplay and config.selfplay.pool_size:
            self.callbacks["_pool"] = pool = OpponentPool(config, config.selfplay, self.layout)
        self.collector = RemoteCollector(setup) if config.remote.actors else local_collector(setup, self._rng, pool)

    @property
    def steps(self) -> int:
        return self.collector.steps

    @property
    def seconds(self) -> float:
        """Wall time, over all resumes."""
        return time.monotonic() - self._started

    @property
    def agent(self) -> StoredAgent:
        """The policies as they are now, as a copy on the CPU."""
        agent = self.evaluator.agent
        for copy, learner in zip(agent.policies, self.learners, strict=True):
            copy.load_state_dict(learner.policy.state_dict())
        agent.steps = self.steps
        return agent

    def play(self, episodes: int, watch: Callable[[Any], None]) -> Result:
        """Show the current policy's evaluation episodes to `watch`."""
        self._healthy_agent()
        return self.evaluator.play(episodes, watch)

    def record(self, name: str, value: float) -> None:
        """Add a number to the next row of metrics."""
        self.log.record(name, float(value))

    def stop(self, reason: str) -> None:
        """End the run after this update, as finished."""
        self.stop_reason = self.stop_reason or reason

    @property
    def _is_finished(self) -> bool:
        return self.steps >= self.config.steps or self.stop_reason is not None

    @property
    def _is_worth_evaluating(self) -> bool:
        least, returns = self.config.eval.min_train_return, self._recent_returns
        return least is None or (len(returns) > 0 and sum(returns) / len(returns) >= least)

    def train(self) -> Result:
        config = self.config
        self.log.rewind()
        if not self.steps:
            with _located("At step 0,"):
                self.collector.start()
        self._tell("on_start")
        while not self._is_finished:
            before = self.steps
            self._collect_and_update()

            def is_due(every: int, before: int = before) -> bool:
                return every > 0 and self.steps // every > before // every

            for name, callback in self.callbacks.items():
                if not callback.every or is_due(callback.every):
                    self._call(name, "on_step")
            if (is_due(config.interval(config.eval.every, 10)) and self._is_worth_evaluating) or self._is_finished:
                self._evaluate()
            if is_due(config.interval(config.log.every, 100)) or self._evaluated_at == self.steps:
                self._write_row()
            if is_due(config.interval(config.checkpoint.every, 10)) or self._is_finished or signals.pending():
                self._save()
            if not self._is_finished and signals.pending():
                signals.raise_if_pending(
                    f"Stopped at step {self.steps:,}, after a checkpoint. "
                    f"Continue with: rlcli resume run={shell_path(self.folder)}"
                )
        self._tell("on_end")
        return self._write_result()

    def _collect_and_update(self) -> None:
        start, built_before = time.perf_counter(), self.engine.build_seconds
        self.collector.set_progress(progress := self.steps / self.config.steps)
        for learner in self.learners:
            learner.set_progress(progress)
        if length := self.learners[0].rollout_length:
            batches, episodes = self.collector.collect(length)
        else:
            batches, episodes = [{}] * len(self.learners), []
            self.collector.steps += round(self.learners[0].updates_per_rollout())
        for group, learner, batch in zip(self.layout.groups, self.learners, batches, strict=True):
            prefix = f"algo/{group.name}/" if len(batches) > 1 else "algo/"
            metrics = learner.learn_from(batch) | {name: learner.hp.now[name] for name in learner.hp.moving}
            for name, value in metrics.items():
                if not math.isfinite(value):
                    raise self._diverged(name)
                self.log.record(prefix + name, value)
        for episode in episodes:
            self.log.record_episode(episode)
            self._recent_returns.append(float(episode.mean_return))
        self.train_seconds += time.perf_counter() - start - (self.engine.build_seconds - built_before)

    def _diverged(self, name: str) -> RunError:
        return RunError(
            f"At step {self.steps}, the update's {name} became NaN or infinite, though the env's values were finite. "
            "Try a lower algo.learning_rate, or smaller rewards."
        )

    def _healthy_agent(self) -> StoredAgent:
        agent = self.agent
        if not all(np.isfinite(array).all() for array in agent.weights().values()):
            raise self._diverged("weights")
        return agent

    def _evaluate(self) -> None:
        agent = self._healthy_agent()
        with _located(f"In the evaluation after step {self.steps}:"):
            self.evaluation = result = self.evaluator.play()
        self._evaluated_at = self.steps
        self.record("eval/return", result["return_mean"])
        self.record("eval/return_std", result["return_std"])
        self.record("eval/length", float(np.mean(result["lengths"])))
        for section, prefix in (("info", "eval/info"), ("by_agent", "eval/return")):
            for name, value in result.get(section, {}).items():
                self.record(f"{prefix}/{name}", value)
        if self.best is None or result["score"] >= self.best["score"]:
            self.best = {"score": result["score"], "steps": self.steps}
            with replacing(self.folder / "checkpoints" / "best") as draft:
                agent.save(draft, result["score"])
        self._tell("on_evaluation", result)

    def _write_row(self) -> None:
        steps, seconds = self._logged
        rate = (self.steps - steps) / (self.train_seconds - seconds)
        self.log.write(self.steps, seconds=self.seconds, train_seconds=self.train_seconds, steps_per_second=rate)
        self._logged = self.steps, self.train_seconds

    def _tell(self, hook: str, *arguments: Any) -> None:
        for name in self.callbacks:
            self._call(name, hook, *arguments)

    def _call(self, name: str, hook: str, *arguments: Any) -> None:
        try:
            getattr(self.callbacks[name], hook)(self, *arguments)
        except RlcliError:
            raise
        except Exception as error:
            raise RunError(f"At step {self.steps}, callbacks.{name} failed. {explain(error)}") from error

    def _save(self) -> None:
        # Only now is it known whether the steps could be built as they were before.
        if self.exact and (before := self._arithmetic_before_resume) not in (None, self.engine.arithmetic):
            self.mark_inexact(f"the engine was {before}, and is now {self.engine.arithmetic}")
        agent, checkpoints = self._healthy_agent(), self.folder / "checkpoints"
        score = self.evaluation["score"] if self.evaluation and self._evaluated_at == self.steps else None
        with replacing(checkpoints / "last") as draft:
            agent.save(draft, score)
            write_state(draft / "training", self._state(), current(checkpoints / "last"))
        if keep := self.config.checkpoint.keep:
            with replacing(checkpoints / f"step_{self.steps}") as draft:
                agent.save(draft, score)
            for old in sorted(checkpoints.glob("step_*"), key=lambda path: int(path.name[5:]))[:-keep]:
                shutil.rmtree(old)

    def _state(self) -> dict[str, Any]:
        return {
            "run": {name: getattr(self, name) for name in _SAVED},
            "seconds": self.seconds,
            "hardware": dataclasses.asdict(self.hardware),
            "arithmetic": self.engine.arithmetic,
            "recent_returns": list(self._recent_returns),
            "caveat": self.learners[0].caveat,
            "learners": [learner.state_dict() for learner in self.learners],
            "collector": self.collector.state(),
            "callbacks": {name: callback.state_dict() for name, callback in self.callbacks.items()},
            "log": self.log.state(),
            "rng": self._rng.bit_generator.state,
            "torch_rng": torch.get_rng_state(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        for name in _SAVED:
            setattr(self, name, state["run"][name])
        self._started = time.monotonic() - state["seconds"]
        self._arithmetic_before_resume = state.get("arithmetic", state["hardware"]["engine"])
        self._recent_returns.extend(state.get("recent_returns", []))
        for learner, stored in zip(self.learners, state["learners"], strict=True):
            learner.load_state_dict(
                {k: torch.from_numpy(v) if isinstance(v, np.ndarray) else v for k, v in stored.items()}
            )
        for name, callback in self.callbacks.items():
            if name in state["callbacks"]:
                callback.load_state_dict(state["callbacks"][name])
        self.log.restore(state["log"])
        self._rng.bit_generator.state = state["rng"]
        torch.set_rng_state(torch.from_numpy(state["torch_rng"]))
        self.collector.set_progress(state["collector"]["steps"] / self.config.steps)
        with _located("While replaying the open episodes,"):
            lost = self.collector.restore(state["collector"])
        if lost.any():
            self.mark_inexact(f"{lost.sum()} of the env's copies couldn't return to where they were, and start afresh")
        for learner in self.learners:
            learner.lose_episodes(np.repeat(lost, learner.task.seats // len(lost)))
        if state["caveat"]:
            self.mark_inexact(state["caveat"])
        if state["hardware"] != dataclasses.asdict(self.hardware):
            self.mark_inexact("the device, the threads or the engine differ")

    def mark_inexact(self, reason: str) -> None:
        self.exact = False
        note(f"This resume is inexact: {reason}.")

    def _write_result(self) -> Result:
        result = {"format": FORMAT, **(self.evaluation or {}), "steps": self.steps, "train_seconds": self.train_seconds}
        result |= {"seconds": self.seconds, **dataclasses.asdict(self.hardware), "engine": self.engine.outcome}
        result |= {"weights_sha256": digest(self.agent.weights()), "exact": self.exact}
        result |= {"stop_reason": self.stop_reason, "best": self.best}
        write_json(self.folder / "result.json", result)
        return result

    def close(self) -> None:
        self.collector.close()


@contextlib.contextmanager
def _located(place: str) -> Iterator[None]:
    try:
        yield
    except RunError as error:
        raise RunError(f"{place} {error}") from error
