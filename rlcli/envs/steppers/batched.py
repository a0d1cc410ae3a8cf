"""The stepper of a batched env, which holds all the copies in one object. It runs no Python for each copy."""

import contextlib
from collections.abc import Iterator

import numpy as np
from gymnasium.vector import AutoresetMode

from rlcli.base.console import note_once
from rlcli.base.errors import FAILURES, RunError
from rlcli.base.state import State
from rlcli.envs.batches.env import BatchStep
from rlcli.envs.batches.seating import AgentSeats
from rlcli.envs.batches.sizing import batch_seed
from rlcli.envs.batches.values import culprit, map_leaves
from rlcli.envs.board import Board
from rlcli.envs.copies import ENDLESS, Finished, Outcome, Plan, one_by_one
from rlcli.envs.guard import failure
from rlcli.envs.misfits import Misfit
from rlcli.envs.rows import as_records
from rlcli.envs.schedules import reset_options_at
from rlcli.envs.snapshots import layers_with_state, restore, snapshot
from rlcli.envs.steppers.games import Games
from rlcli.envs.wrappers.batch_host import WrappedBatch
from rlcli.envs.wrappers.stack import Stack

_NOT_RESET = (
    "Warning: a copy's episode ended again on the step that should have reset it, so its episodes are miscounted. "
    "If the batched env doesn't reset copies by itself, set its autoreset_mode to disabled."
)


class BatchedStepper:
    """A `Stepper` whose env is seeded once, for all its copies and episodes.

    A mask here is [copies], or [agents, copies] if it is about agents.
    """

    def __init__(self, plan: Plan, board: Board) -> None:
        self._plan, self._board = plan, board
        self._nobody = np.zeros(plan.copies, bool)
        # For each group, its seats and each of their inputs with its final form, as one item for each seat.
        self._records = [
            (seats, [(as_records(array, 1), as_records(seats.final[name], 1)) for name, array in seats.inputs.items()])
            for seats in board.groups
        ]
        # Counted so that each resume has a new seed.
        self._starts = 0
        # The state as the env was closed. None until it has one.
        self._kept: State | None = None
        self._games: Games | None = None
        self._options = plan.options_of(plan.episodes.start)
        self._outcomes: list[Outcome] = []
        self._make_env()

    def _make_env(self) -> None:
        plan = self._plan
        self._stack = Stack(plan.config, plan.training, render=plan.watch is not None)
        batch = self._stack.env
        assert isinstance(batch, WrappedBatch)
        if batch.copies != plan.copies:
            made = batch.copies
            self._stack.close()
            raise RunError(f"the batched env was made with {made} copies, where {plan.copies} were expected.")
        self.env = batch.env
        seats_of = {agent: seats for seats in self._board.groups for agent in seats.group.agents}
        self._agents = [AgentSeats(seats_of[agent], agent, batch) for agent in batch.agents]
        self._forms = [form for agent in self._agents for form in agent.forms]
        # Whether anything but the env may end an episode.
        self._has_limits = bool(plan.max_steps) or any(form.expired() is not None for form in self._forms)

    @property
    def first_env(self) -> object:
        return self.env.raw

    @contextlib.contextmanager
    def _calling_env(self) -> Iterator[None]:
        guard = self._stack.guard
        try:
            with guard if guard.is_needed else contextlib.nullcontext():
                yield
        except RunError:
            raise
        except FAILURES as error:
            raise failure(culprit(error), error) from error

    def start(self) -> None:
        plan = self._plan
        # The batch has one seed and one set of options, so a plan with cases holds one episode.
        seed = plan.seed_of(plan.episodes.start if plan.cases else self._starts)
        if not plan.cases or plan.cases[plan.episodes.start].seed is None:
            seed = batch_seed(seed)
        self._starts += 1
        self._board.episode[:] = plan.episodes.start + plan.episodes.step * np.arange(plan.copies)
        games = self._games = Games(self.env.agents, plan.copies, plan.config.info)
        for form in self._forms:
            form.wrapper.reseed(seed)
        with self._calling_env():
            self._reset(games, ~self._nobody, seed)
            self._ask_to_act(games)

    def step(self) -> tuple[int, Finished]:
        games, playing, acted = self._games, self._playing, self._acting
        assert games is not None
        with self._calling_env():
            # The env steps every copy, but only the steps of those that were asked for an action count.
            outcome = self.env.step([agent.actions() for agent in self._agents])
            rewards = outcome.rewards.copy()
            np.putmask(rewards, ~acted, 0)
            games.returns += rewards
            games.lengths += playing
            done = outcome.terminated | outcome.truncated
            if self.env.resets.is_undeclared and (done & games.resetting).any():
                note_once(_NOT_RESET)
            games.present &= ~done
            ended = ~(games.any_present() | games.resetting)
            expired, cut = self._ends_from_outside(games, playing & ~ended)
            over = playing & ended
            if self._has_limits:
                over |= expired | cut

            terminated, ends = acted & outcome.terminated, acted & (done | over)
            for place, agent in enumerate(self._agents):
                agent.write_outcome(rewards[place], acted[place], terminated[place], ends[place])
            were_reset = ended if self.env.resets.mode == AutoresetMode.SAME_STEP else self._nobody
            self._write_observations(games, outcome, acted, terminated, were_reset)
            if self._plan.config.info:
                games.add_infos(outcome.infos, playing, were_reset)
            if self._plan.is_traced:
                self._outcomes = games.outcomes(self._board.episode, outcome.infos, were_reset)
            finished = self._finish_games(games, outcome, over, cut, were_reset)

            self._prepare_next_step(games, ended, expired, cut)
        return int(np.count_nonzero(playing)), finished

    def _ends_from_outside(self, games: Games, going_on: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The copies whose episode a wrapper truncates now, and those that the plan's `max_steps` cuts."""
        expired = cut = self._nobody
        for form in self._forms:
            if (own := form.expired()) is not None:
                expired = expired | (own & going_on)
        if self._plan.max_steps:
            cut = going_on & ~expired & (games.lengths == self._plan.max_steps)
        return expired, cut

    def _write_observations(
        self, games: Games, outcome: BatchStep, acted: np.ndarray, terminated: np.ndarray, were_reset: np.ndarray
    ) -> None:
        """Write what the step led to, keep that where it ended an episode, and then write the new episodes' first."""
        begun, must_fit = games.resetting | were_reset, acted & ~terminated
        has_finals = were_reset is not self._nobody and were_reset.any()
        finals = self.env.final_parts(outcome.infos) if has_finals else None
        views = []
        for place, agent in enumerate(self._agents):
            view = agent.reader.read(outcome.parts[place], must_fit[place] | begun)
            views.append(view)
            if has_finals:
                own = finals[place] if finals else None
                view = agent.reader.with_finals(view, own, were_reset, must_fit[place] & were_reset)
            if view.broken is not None and (finals or not has_finals) and (view.broken & terminated[place]).any():
                note_once("Warning: an episode's terminal observation broke its space, so the one before stands in.")
            agent.write_step(view)
        # The env's own state is the next episode's already, where it has been reset.
        self._write_global_state(acted, kept=were_reset)
        self._keep_finals()

        games.present |= begun
        # Without wrappers or finals, the first observations are those just written.
        if (self._forms or has_finals) and begun.any():
            self._stack.set_progress(float(self._board.progress[0]))
            (copies,) = begun.nonzero()
            for agent, view in zip(self._agents, views, strict=True):
                agent.write_first(view, copies)

    def _keep_finals(self) -> None:
        for seats, records in self._records:
            (rows,) = (seats.terminated | seats.truncated).nonzero()
            for inputs, final in records:
                final[rows] = inputs[rows]

    def _write_global_state(self, present: np.ndarray, kept: np.ndarray) -> None:
        """The env's `state()`, or else the observations of the agents that are `present`, side by side."""
        if not self._agents[0].spec.state_size:
            return
        if self.env.state_size:
            state = np.where(kept[:, None], self._agents[0].inputs["state"], self.env.state())
        else:
            parts = [agent.flat_observations() * own[:, None] for agent, own in zip(self._agents, present, strict=True)]
            state = np.concatenate(parts, axis=1)
        for agent in self._agents:
            agent.inputs["state"][:] = state

    def _finish_games(
        self, games: Games, outcome: BatchStep, over: np.ndarray, cut: np.ndarray, were_reset: np.ndarray
    ) -> Finished:
        """Report the games that are `over`, and move their copies on to their next episodes."""
        (rows,) = over.nonzero()
        if not rows.size:
            return []
        indices = self._board.episode[rows]
        finished: Finished = [games.finish(rows, indices, outcome.infos, were_reset, cut)]
        self._board.episode[rows] = indices + self._plan.copies * self._plan.episodes.step
        if not self._plan.pauses:
            return finished
        games.paused |= over
        # The collector counts these, to know when all have paused.
        return [*one_by_one(finished)]

    def _prepare_next_step(self, games: Games, ended: np.ndarray, expired: np.ndarray, cut: np.ndarray) -> None:
        """Do the resets that the env leaves to its caller, and ask the seats to act."""
        resets = self.env.resets
        games.resetting = ended if resets.mode == AutoresetMode.NEXT_STEP else self._nobody
        if self._has_limits:
            # A copy that is not reset on demand waits, until it ends by itself or all the others wait too.
            games.waiting = (games.waiting | expired | cut) & ~ended
        due = expired if resets.are_partial else self._nobody
        # Options reach an episode only through a reset that is called here.
        if resets.mode == AutoresetMode.DISABLED or self._options:
            due = due | ended
        if due is not self._nobody and due.any():
            self._reset(games, due)
        if self._has_limits and games.waiting.any() and (games.waiting | self._out_of_episodes()).all():
            self._reset(games, ~self._nobody)
        self._ask_to_act(games)

    def _out_of_episodes(self) -> np.ndarray:
        episodes = self._plan.episodes
        return self._nobody if episodes == ENDLESS else self._board.episode >= episodes.stop

    def _reset(self, games: Games, rows: np.ndarray, seed: int | None = None) -> None:
        progress = float(self._board.progress[0])
        self._stack.set_progress(progress)
        parts = self.env.reset(rows, seed, reset_options_at(self._options, progress))
        (copies,) = rows.nonzero()
        for agent, part in zip(self._agents, parts, strict=True):
            try:
                view = agent.reader.read(part, rows)
            except Misfit as misfit:
                misfit.args = (f"{misfit} That came from its reset, which returns the whole batch.",)
                raise
            agent.write_first(view, copies)
        games.present |= rows
        games.resetting = games.resetting & ~rows
        games.waiting = games.waiting & ~rows

    def _ask_to_act(self, games: Games) -> None:
        self._playing = ~(games.resetting | games.waiting | games.paused | self._out_of_episodes())
        self._acting = games.present & self._playing
        for place, agent in enumerate(self._agents):
            agent.ask_to_act(self._acting[place])
        self._write_global_state(games.present, kept=self._nobody)
        if self._plan.watch and self._playing[0]:
            self._plan.watch(self.env.raw)

    def outcomes(self) -> list[Outcome]:
        return self._outcomes

    def release(self) -> None:
        """The env has gone on stepping the paused copies, so all begin anew."""
        games = self._games
        assert games is not None
        games.paused[:] = False
        with self._calling_env():
            self._reset(games, ~self._nobody)
            self._ask_to_act(games)

    def reset_disturbs_others(self) -> bool:
        """For `check`: take a step, and reset the first copy and any that ended. The stepper can't go on after it."""
        reader = self._agents[0].reader
        with self._calling_env():
            outcome = self.env.step([agent.actions() for agent in self._agents])
            rows = np.any(outcome.terminated | outcome.truncated, axis=0)
            rows[0] = True
            (others,) = (~rows).nonzero()
            before = reader.read(outcome.parts[0], self._nobody).rows(others).observation
            after = reader.read(self.env.reset(rows, None, None)[0], rows).rows(others).observation
        are_equal: list[bool] = []
        map_leaves(lambda *pair: are_equal.append(np.array_equal(*pair)), before, after)
        return not all(are_equal)

    def _arrays(self) -> list[np.ndarray]:
        """Those of the board that the next step depends on."""
        of_seats = [array for seats in self._board.groups for array in (seats.action, *seats.inputs.values())]
        return [self._board.episode, *of_seats]

    def state_dict(self) -> list[State]:
        state: State = {"starts": self._starts}
        if self._stack.is_closed:
            return [self._kept or state]
        layers = layers_with_state(self.env.raw)
        if layers and self._games is not None:
            forms = [form.state_dict() for form in self._forms]
            own = {"games": self._games.state_dict(), "board": self._arrays(), "forms": forms}
            with self._stack.guard:
                state |= snapshot(layers, own)
        return [state]

    def load_state_dict(self, states: list[State]) -> list[bool]:
        """An env that offers no state begins new episodes."""
        (state,) = states
        # An env with a state is given its old seed again, as it may have kept that, or drawn its constants from it.
        self._starts = state["starts"] - ("snapshot" in state)
        if self._stack.is_closed:
            self._make_env()
        self.start()
        games = self._games
        assert games is not None
        with self._calling_env():
            own = restore(layers_with_state(self.env.raw), state)
            if own is None:
                return [False] * self._plan.copies
            games.load_state_dict(own["games"])
            for array, values in zip(self._arrays(), own["board"], strict=True):
                array[:] = values
            for form, values in zip(self._forms, own["forms"], strict=True):
                form.load_state_dict(values)
            self._ask_to_act(games)
        return [True] * self._plan.copies

    def close(self) -> None:
        if not self._stack.is_closed:
            if self._plan.training:
                (self._kept,) = self.state_dict()
            del self.env, self._agents, self._forms
            self._stack.close()
