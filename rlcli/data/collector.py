"""The only code that steps envs: for training, evaluation, video and demonstrations."""

from collections.abc import Callable

import numpy as np
import torch

from rlcli.base.console import counted
from rlcli.base.errors import RunError
from rlcli.base.state import State
from rlcli.data.actors import Actor
from rlcli.data.batches import Rollout
from rlcli.data.recorder import Recorder
from rlcli.envs.copies import Episode, Finished, one_by_one
from rlcli.envs.pool import Envs, worker_count


class Collector:
    """The `Source` for envs on this machine.

    `actors` holds a list for each group of agents. The first actor in it is the learner, whose steps are recorded.
    Any others are opponents, which take over the seats that they play.
    """

    def __init__(self, envs: Envs, actors: list[list[Actor]], rollout_length: int = 1) -> None:
        self.envs, self.actors, self.rollout_length = envs, actors, rollout_length
        self.steps = 0
        # Whether every seat acts on every step, which lets the recorders take a quicker path.
        self._lockstep = envs.in_step and envs.plan.layout.lockstep and envs.plan.training and not envs.plan.pauses
        self._recorders = [Recorder(seats, self._lockstep) for seats in envs.board.groups]
        self._groups = list(zip(actors, self._recorders, strict=True))
        for learner, *opponents in actors:
            for opponent in opponents:
                learner.playing &= ~opponent.playing

    def __str__(self) -> str:
        workers = worker_count(self.envs.plan)
        place = counted(workers, "worker") if workers else "this process"
        return f"{counted(self.envs.plan.copies, 'env copy', 'env copies')} in {place}"

    def start(self) -> None:
        self.envs.start()

    def set_progress(self, progress: float) -> None:
        self.envs.board.progress[0] = progress

    @property
    def huge_value(self) -> str | None:
        return self.envs.huge_value

    def close_envs(self) -> None:
        self.envs.close_envs()

    def close(self) -> None:
        self.envs.close()

    def collect(self) -> tuple[list[Rollout], Finished]:
        return self.collect_steps(self.rollout_length)

    def collect_steps(self, length: int) -> tuple[list[Rollout], Finished]:
        """Step every copy `length` times, or until all have paused at an episode's end."""
        episodes: Finished = []
        pauses = self.envs.plan.pauses
        for recorder in self._recorders:
            recorder.begin(length)
        # As `no_grad`, in a third of the time. Many rollouts are one step long.
        with torch.set_grad_enabled(False):
            for _ in self.envs.ticks(length):
                episodes += self._step(record=True)
                if pauses and len(episodes) == self.envs.plan.copies:
                    self.envs.release()
                    break
        return [recorder.finish() for recorder in self._recorders], episodes

    def play(self, listener: Callable[[list[Rollout]], None] | None = None) -> list[Episode]:
        """Play the started envs' episodes. `listener` is given each step's transitions, as a rollout for each group."""
        episodes: list[Episode] = []
        with torch.no_grad():
            while len(episodes) < len(self.envs.plan.episodes):
                if listener is None:
                    episodes += one_by_one(self._step(record=False))
                else:
                    rollouts, ended = self.collect_steps(1)
                    episodes += one_by_one(ended)
                    listener(rollouts)
        return sorted(episodes, key=lambda episode: episode.index)

    def _step(self, record: bool) -> Finished:
        """Act, step the envs, and note the outcome. It is one method, as each call here costs time at every step."""
        for actors, recorder in self._groups:
            seats = recorder.seats
            if not self._lockstep and not seats.acting.any():
                continue
            for actor in actors:
                outputs = actor.act()
                if actor is actors[0]:
                    seats.action[:] = outputs["action"]
                    if record:
                        recorder.open(seats.inputs | actor.memory | outputs, actor.playing)
                else:
                    np.copyto(seats.action, outputs["action"], where=actor.playing[:, None])
                for key, memory in actor.memory.items():
                    np.copyto(memory, outputs.get(f"next.{key}", memory), where=seats.acting[:, None])

        try:
            steps, episodes = self.envs.step()
        except RunError as error:
            raise RunError(f"At step {self.steps + self.envs.plan.copies}, {error}") from error
        self.steps += steps

        for actors, recorder in self._groups:
            ended = recorder.seats.terminated | recorder.seats.truncated
            any_ended = np.count_nonzero(ended)
            if record:
                recorder.close(ended if any_ended else None)
            if any_ended:
                for actor in actors:
                    for memory in actor.memory.values():
                        memory[ended] = 0
        return episodes

    @property
    def restarted(self) -> np.ndarray:
        return self.envs.restarted

    def state_dict(self) -> State:
        return {
            "steps": self.steps,
            "envs": self.envs.state_dict(),
            "recorders": [recorder.state_dict() for recorder in self._recorders],
            "memories": [[actor.memory for actor in actors] for actors in self.actors],
        }

    def load_state_dict(self, state: State) -> None:
        self.steps = state["steps"]
        self.envs.load_state_dict(state["envs"])
        for group, (actors, recorder) in enumerate(self._groups):
            lost_seats = np.repeat(self.restarted, len(recorder.seats.group.agents))
            recorder.load_state_dict(state["recorders"][group])
            recorder.drop(lost_seats)
            for actor, memories in zip(actors, state["memories"][group], strict=True):
                for key, memory in actor.memory.items():
                    memory[:] = np.where(lost_seats[:, None], 0, memories[key])
