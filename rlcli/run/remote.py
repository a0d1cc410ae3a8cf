"""A collector whose actors are Ray's. Each plays on with the newest weights that it was sent."""

import os
import time
from typing import TYPE_CHECKING

import numpy as np
import torch

from rlcli.base import signals
from rlcli.base.cluster import connect_to_ray
from rlcli.base.console import counted, note
from rlcli.base.credentials import for_other_hosts
from rlcli.base.errors import RunError, explain
from rlcli.base.seeds import derive, stream
from rlcli.base.state import State
from rlcli.base.trees import Tree, merge
from rlcli.data.batches import Rollout
from rlcli.engine.steps import Engine
from rlcli.envs.copies import Finished
from rlcli.envs.spaces import Arrays
from rlcli.run.collecting import local_collector
from rlcli.run.setup import Setup, prepare

if TYPE_CHECKING:
    from ray import ObjectRef
    from ray.actor import ActorHandle

# If each actor is lost this many times in a row, with no rollout between, the actors themselves must be broken.
_MAX_LOSSES = 3


class RemoteActor:
    """Lives on a node of the cluster. It returns its errors as text, which Ray would wrap in a traceback."""

    def __init__(self, tree: Tree, engine: str, environment: dict[str, str]) -> None:
        os.environ.update(environment)
        self._tree, self._engine = tree, Engine(engine, may_fall_back=True)
        self._setup: Setup | None = None

    def _open(self) -> Setup:
        setup = prepare(self._tree, is_resumed=True)
        torch.set_num_threads(1)
        for learner in setup.learners:
            self._engine.attach(learner.policy)
        self._collector = local_collector(setup, stream(setup.config.seed, "actions"))
        return setup

    def collect(self, weights: list[Arrays], progress: float) -> tuple[list[Rollout], Finished, int] | str:
        """The rollouts, the episodes that ended and the steps taken, or else what went wrong."""
        try:
            is_new = self._setup is None
            if self._setup is None:
                self._setup = self._open()
            for learner, own in zip(self._setup.learners, weights, strict=True):
                learner.policy.load_state_dict({name: torch.tensor(array) for name, array in own.items()})
            self._collector.set_progress(progress)
            if is_new:
                self._collector.start()
            self._collector.steps = 0
            rollouts, episodes = self._collector.collect()
            return rollouts, episodes, self._collector.steps
        except Exception as error:
            return explain(error)


class RemoteCollector:
    """The `Source` that hands over whichever actor's rollout is ready first. It replaces a lost actor."""

    huge_value = None

    def __init__(self, setup: Setup) -> None:
        self._setup, self._config = setup, setup.config.remote
        self._ray = connect_to_ray(self._config.address, log_to_driver=False)
        self.steps, self._progress = 0, 0.0
        # Counts over resumes too, so that every actor has a seed of its own.
        self._actors_made = 0
        # Each rollout that has been asked for, and its actor.
        self._rollouts: dict[ObjectRef, ActorHandle] = {}

    def __str__(self) -> str:
        copies = counted(self._setup.config.env.n_envs, "env copy", "env copies")
        return f"{counted(self._config.actors, 'Ray actor')}, each with {copies}"

    def start(self) -> None:
        """The actors start with the first rollout."""

    def set_progress(self, progress: float) -> None:
        self._progress = progress

    def _new_actor(self) -> "ActorHandle":
        config = self._setup.config
        self._actors_made += 1
        # An actor's node may lack the learner's GPU, compiler and bfloat16 instructions.
        machine = {"device": "cpu", "engine": "eager", "precision": "float32"}
        own = {"seed": derive(config.seed, "actor", self._actors_made), **machine}
        tree = merge(config.model_dump(mode="json"), own | {"callbacks": None, "tracking": {"tensorboard": False}})
        kind = self._ray.remote(num_cpus=self._config.cpus, scheduling_strategy="SPREAD")(RemoteActor)
        return kind.remote(tree, self._setup.hardware.engine, for_other_hosts())

    def _ask(self, actor: "ActorHandle") -> None:
        weights = [
            {name: tensor.cpu().numpy() for name, tensor in learner.policy.state_dict().items()}
            for learner in self._setup.learners
        ]
        self._rollouts[actor.collect.remote(weights, self._progress)] = actor

    def collect(self) -> tuple[list[Rollout], Finished]:
        for _ in range(_MAX_LOSSES * self._config.actors):
            while len(self._rollouts) < self._config.actors:
                self._ask(self._new_actor())
            ready = self._first_ready()
            actor = self._rollouts.pop(ready)
            try:
                answer = self._ray.get(ready)
            except self._ray.exceptions.RayError as error:
                note(f"At step {self.steps:,}, an actor was lost ({type(error).__name__}). Another takes its place.")
                self._ray.kill(actor)
                continue
            if isinstance(answer, str):
                raise RunError(f"After step {self.steps}, a remote actor's rollout failed. {answer}")
            self._ask(actor)
            rollouts, episodes, steps = answer
            self.steps += steps
            # Ray's arrays are read-only.
            return [Rollout({name: array.copy() for name, array in own.items()}) for own in rollouts], episodes
        raise RunError(f"After step {self.steps}, the remote actors keep dying. Ray's logs on their nodes say why.")

    def _first_ready(self) -> "ObjectRef":
        began, patience = time.monotonic(), self._setup.config.env.timeout
        while not (ready := self._ray.wait(list(self._rollouts), timeout=1)[0]):
            if time.monotonic() - began > 10:
                signals.raise_if_pending("Stopped while waiting for the actors. The last checkpoint stands.")
            if patience and time.monotonic() - began > patience:
                raise RunError(
                    f"No remote actor sent a rollout within env.timeout ({patience:g} s). Each needs remote.cpus="
                    f"{self._config.cpus:g}, and the cluster has {self._ray.cluster_resources().get('CPU', 0):g}."
                )
        return ready[0]

    def state_dict(self) -> State:
        return {"steps": self.steps, "actors_made": self._actors_made}

    def load_state_dict(self, state: State) -> None:
        self.steps, self._actors_made = state["steps"], state["actors_made"]

    @property
    def restarted(self) -> np.ndarray:
        """The actors' episodes end with them."""
        return np.ones(self._setup.config.env.n_envs, bool)

    def close_envs(self) -> None:
        self.close()
        self._rollouts.clear()

    def close(self) -> None:
        for actor in self._rollouts.values():
            self._ray.kill(actor)
