"""A stepper in a process of its own. Arrays go through a mapped file, and only commands through the pipes."""

import contextlib
import mmap
import os
import pickle
import select
import subprocess
import sys
import threading
import time
from typing import BinaryIO, Literal

from rlcli.base.errors import RlcliError, RunError
from rlcli.base.machine import serve_parent, start_helper
from rlcli.envs.board import Board
from rlcli.envs.copies import Plan
from rlcli.envs.steppers.stepper import Stepper, make_stepper

# Long enough for the policy to choose the next actions, and short beside an update.
_POLL_SECONDS = 0.003

# The methods of a `Stepper`, and "open", which makes the worker's stepper.
Command = Literal["open", "start", "step", "outcomes", "release", "state_dict", "load_state_dict", "close"]


class EnvWorker:
    """The parent's end. Pickle only ever carries messages between rlcli's own processes."""

    def __init__(self, plan: Plan, board: Board, copies: range, board_file: str) -> None:
        self.copies = copies
        self._board = board
        self._timeout = plan.config.timeout
        self._process = start_helper(__name__, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        self._commands = self._process.stdin
        self._replies = self._process.stdout
        # When the step that is under way was asked for, if it has a time limit.
        self._waiting_since: float | None = None
        self._hung = False
        self.send("open", plan, copies, board_file)

    def send(self, command: Command, *arguments: object) -> None:
        # If the worker is dead, `receive` says so.
        with contextlib.suppress(OSError):
            pickle.dump((command, arguments), self._commands)
            self._commands.flush()
        if command == "step" and self._timeout:
            self._waiting_since = time.monotonic()
        elif command in ("start", "load_state_dict"):
            # One of these comes before the first step.
            threading.Thread(target=self._kill_if_hung, daemon=True).start()

    def receive(self) -> object:
        """Wait for the reply to the last command. An error in the worker is raised here."""
        try:
            reply = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            raise RunError(self._describe_death()) from None
        self._waiting_since = None
        if isinstance(reply, RlcliError):
            raise reply
        return reply

    def _describe_death(self) -> str:
        suspects = [index for index in self.copies if self._board.busy[index]]
        if not suspects:
            suspects = list(self.copies)
        code = self._process.wait()
        cause = f"gave no answer within env.timeout ({self._timeout:g} s)" if self._hung else f"died (exit {code})"
        return f"the worker for copy {', '.join(map(str, suspects))} of the env {cause}."

    def _kill_if_hung(self) -> None:
        # Pipes have no portable timeout, but killing the worker ends the read.
        while self._process.poll() is None:
            time.sleep(0.5)
            since = self._waiting_since
            if since and time.monotonic() - since > self._timeout and self._board.busy[self.copies].any():
                self._hung = True
                self._process.kill()

    def close(self) -> None:
        # The end of its input tells the worker to close its envs and exit.
        with contextlib.suppress(OSError):
            self._commands.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._process.kill()
        self._process.wait()
        self._replies.close()


def serve() -> None:
    """The worker's end: carry out commands until the parent closes the pipe."""
    serve_parent()
    commands = sys.stdin.buffer
    # The pipe back is private: whatever an env prints goes to stderr.
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    stepper: Stepper | None = None
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            _stay_awake(commands)
            command, arguments = pickle.load(commands)
            try:
                if command == "open":
                    stepper = _open(*arguments)
                    reply = None
                else:
                    reply = getattr(stepper, command)(*arguments)
            except RlcliError as error:
                reply = error
            pickle.dump(reply, replies)
            replies.flush()
    if stepper is not None:
        stepper.close()


def _stay_awake(commands: BinaryIO) -> None:
    """Waking a sleeping core can take longer than a step, above all in a virtual machine. So poll for a moment first.

    Any other process that wants the core gets it. Windows can't poll a pipe.
    """
    if hasattr(os, "sched_yield"):
        deadline = time.monotonic() + _POLL_SECONDS
        while not select.select([commands], [], [], 0)[0] and time.monotonic() < deadline:
            os.sched_yield()


def _open(plan: Plan, copies: range, board_file: str) -> Stepper:
    with open(board_file, "r+b") as file:
        board = Board(plan.layout, plan.copies, mmap.mmap(file.fileno(), 0))
    return make_stepper(plan, board, copies)


if __name__ == "__main__":
    serve()
