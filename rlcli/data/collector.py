"""The only code that steps envs: for training, evaluation, video and demonstrations."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch

from rlcli.base.errors import RunError
from rlcli.data.actors import Actor
from rlcli.data.recorder import Recorder
from rlcli.envs.copies import Episode
from rlcli.envs.pool import Envs, worker_count
from rlcli.envs.spaces import Arrays


class Collector:
    """`lineups` holds each group's actors. The first is the learner; later ones take over the seats that they play."""

    def __init__(self, envs: Envs, lineups: list[list[Actor]]) -> None:
        self.envs, self.lineups = envs, lineups
        self.steps = 0
        self._lockstep = envs.in_step and envs.plan.layout.lockstep and envs.plan.training and not envs.plan.pauses
        self._recorders = [Recorder(seats, self._lockstep) for seats in envs.board.groups]
        for learner, *others in lineups:
            for other in others:
                learner.playing &= ~other.playing

    def __str__(self) -> str:
        workers = worker_count(self.envs.plan)
        return f"{self.envs.plan.copies} env copies in {f'{workers} workers' if workers else 'this process'}"

    def start(self) -> None:
        self.envs.start()

    def set_progress(self, progress: float) -> None:
        self.envs.board.progress[0] = progress

    def close(self) -> None:
        self.envs.close()

    def collect(self, length: int) -> tuple[list[Arrays], list[Episode]]:
        """Step every copy `length` times, or until all have paused. Returns each group's batch, and the ended games."""
        episodes: list[Episode] = []
        pauses = self.envs.plan.pauses
        for recorder in self._recorders:
            recorder.begin(length)
        with torch.no_grad():
            for _ in self.envs.ticks(length):
                episodes += self._tick(record=True)
                if pauses and len(episodes) == self.envs.plan.copies:
                    self.envs.release()
                    break
        return [recorder.finish() for recorder in self._recorders], episodes

    def play(self, keep: Callable[[Arrays], None] | None = None) -> list[Episode]:
        """Play all of the envs' planned episodes. `keep` is given each of the first group's, as a batch of one seat."""
        episodes: list[Episode] = []
        pieces: list[list[Arrays]] = [[] for _ in range(self.envs.board.groups[0].count)]
        self.envs.start()
        with torch.no_grad():
            while len(episodes) < len(self.envs.plan.episodes):
                if keep is None:
                    episodes += self._tick(record=False)
                    continue
                (batch, *_), ended = self.collect(1)
                episodes += ended
                for seat in np.flatnonzero(batch["valid"][0]):
                    pieces[seat].append({name: values[:, [seat]] for name, values in batch.items()})
                    if batch["terminated"][0, seat] or batch["truncated"][0, seat]:
                        keep({name: np.concatenate([piece[name] for piece in pieces[seat]]) for name in batch})
                        pieces[seat].clear()
        return sorted(episodes, key=lambda episode: episode.index)

    def _tick(self, record: bool) -> list[Episode]:
        for actors, recorder in zip(self.lineups, self._recorders, strict=True):
            seats = recorder.seats
            for actor in actors if self._lockstep or seats.acting.any() else ():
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
        for actors, recorder in zip(self.lineups, self._recorders, strict=True):
            ended = recorder.seats.terminated | recorder.seats.truncated
            any_ended = np.count_nonzero(ended)
            if record:
                recorder.close(ended if any_ended else None)
            for actor in actors if any_ended else ():
                for memory in actor.memory.values():
                    memory[ended] = 0
        return episodes

    def state(self) -> dict[str, Any]:
        return {
            "steps": self.steps,
            "envs": self.envs.state_dict(),
            "recorders": [recorder.state() for recorder in self._recorders],
            "memories": [[actor.memory for actor in actors] for actors in self.lineups],
        }

    def restore(self, state: dict[str, Any]) -> np.ndarray:
        """Returns, for each copy, whether it had to start a new episode."""
        self.steps = state["steps"]
        self.envs.load_state_dict(state["envs"])
        exact = ~self.envs.restarted
        for index, (actors, recorder) in enumerate(zip(self.lineups, self._recorders, strict=True)):
            lost = np.repeat(~exact, len(recorder.seats.group.agents))
            recorder.restore(state["recorders"][index])
            recorder.drop(lost)
            for actor, memories in zip(actors, state["memories"][index], strict=True):
                for key, memory in actor.memory.items():
                    memory[:] = np.where(lost[:, None], 0, memories[key])
        return ~exact
