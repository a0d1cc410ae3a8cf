"""A shard in a process of its own. Arrays go through a mapped file, and only commands through the pipes."""

import contextlib
import mmap
import os
import pickle
import select
import subprocess
import sys
import threading
import time
from typing import Any, BinaryIO

from rlcli.base.errors import RlcliError, RunError
from rlcli.base.machine import serve_parent, start_helper
from rlcli.envs.board import Board
from rlcli.envs.copies import Plan
from rlcli.envs.shard import Shard

# Long enough for the policy to choose the next actions, and short beside an update.
_POLL_SECONDS = 0.003


class Worker:
    """The parent's end. Pickle only ever carries messages between rlcli's own processes."""

    def __init__(self, plan: Plan, board: Board, indices: range, board_file: str) -> None:
        self._board, self.copies, self._timeout = board, indices, plan.config.timeout
        self._process: Any = start_helper(__name__, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._waiting_since: float | None = None
        self._hung = False
        self.send("open", plan, indices, board_file)

    def send(self, command: str, *arguments: Any) -> None:
        # If the worker is dead, `receive` says so.
        with contextlib.suppress(OSError):
            pickle.dump((command, arguments), self._process.stdin)
            self._process.stdin.flush()
        if command == "step" and self._timeout:
            self._waiting_since = time.monotonic()
        elif command == "start" or command == "restore":
            threading.Thread(target=self._watch, daemon=True).start()

    def receive(self) -> Any:
        try:
            reply = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            busy = [index for index in self.copies if self._board.busy[index]] or self.copies
            code = self._process.wait()
            cause = f"gave no answer within env.timeout ({self._timeout:g} s)" if self._hung else f"died (exit {code})"
            raise RunError(f"the worker for copy {', '.join(map(str, busy))} of the env {cause}.") from None
        self._waiting_since = None
        if isinstance(reply, RlcliError):
            raise reply
        return reply

    def _watch(self) -> None:
        # Pipes have no portable timeout, but killing the worker ends the read.
        while self._process.poll() is None:
            time.sleep(0.5)
            since = self._waiting_since
            if since and time.monotonic() - since > self._timeout and self._board.busy[self.copies].any():
                self._hung = True
                self._process.kill()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._process.stdin.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(2)
        self._process.kill()
        self._process.wait()
        self._process.stdout.close()


def serve() -> None:
    serve_parent()
    # The pipe back is private: whatever an env prints goes to stderr.
    commands, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    shard = None
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            _stay_awake(commands)
            command, arguments = pickle.load(commands)
            try:
                if command == "open":
                    shard, reply = _open(*arguments), None
                else:
                    reply = getattr(shard, command)(*arguments)
            except RlcliError as error:
                reply = error
            pickle.dump(reply, replies)
            replies.flush()
    if shard:
        shard.close()


def _stay_awake(commands: BinaryIO) -> None:
    """Waking a sleeping core can take longer than a step, above all in a virtual machine. So poll for a moment first.

    Any other process that wants the core gets it. Windows can't poll a pipe.
    """
    if hasattr(os, "sched_yield"):
        deadline = time.monotonic() + _POLL_SECONDS
        while not select.select([commands], [], [], 0)[0] and time.monotonic() < deadline:
            os.sched_yield()


def _open(plan: Plan, indices: range, board_file: str) -> Shard:
    with open(board_file, "r+b") as file:
        return Shard(plan, Board(plan.layout, plan.copies, mmap.mmap(file.fileno(), 0)), indices)


if __name__ == "__main__":
    serve()
