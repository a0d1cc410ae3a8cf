"""Scopes that leave the process's own settings and random streams as they found them."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """One thread, so that any machine repeats the score, and no mark left on the global random streams."""
    with _threads_and_streams_restored():
        torch.set_num_threads(1)
        yield


@contextlib.contextmanager
def globals_restored() -> Iterator[None]:
    """On the way out, torch's settings and the global random streams are as they were before a run set them."""
    is_deterministic = torch.are_deterministic_algorithms_enabled()
    only_warns, benchmarks = torch.is_deterministic_algorithms_warn_only_enabled(), torch.backends.cudnn.benchmark
    try:
        with _threads_and_streams_restored():
            yield
    finally:
        torch.backends.cudnn.benchmark = benchmarks
        # This call is slow, as it imports torch's compiler, and only a run on a GPU needs it.
        if torch.are_deterministic_algorithms_enabled():
            torch.use_deterministic_algorithms(is_deterministic, warn_only=only_warns)


@contextlib.contextmanager
def _threads_and_streams_restored() -> Iterator[None]:
    threads, python_state, numpy_state = torch.get_num_threads(), random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        torch.set_num_threads(threads)
        random.setstate(python_state)
        np.random.set_state(numpy_state)
