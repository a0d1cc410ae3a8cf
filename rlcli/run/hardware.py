"""What `auto` means for the device, the threads and the engine. Only the config and the machine decide."""

import os
from dataclasses import dataclass

import torch

from rlcli.algos.base import Algorithm
from rlcli.base.console import counted, note_once
from rlcli.base.errors import UsageError
from rlcli.base.machine import cores
from rlcli.engine.compiler import advice, compiler
from rlcli.engine.native import has_bfloat16
from rlcli.run.config import RunConfig

# Below these sizes, handing work to other threads or to a GPU costs more than it saves.
_PARAMETERS_FOR_THREADS = 150_000
_PARAMETERS_FOR_GPU = 1_000_000
_MAX_THREADS = 8

# Roughly what a native call saves, in seconds, and what a run must save to be worth a build.
_SAVED_PER_ACT = 0.0003
# With hundreds of seats, what fused loops save on each one's row outweighs that.
_SAVED_PER_SEAT = 2e-6
_SAVED_PER_UPDATE = 0.002
_SAVED_PER_REMEMBERED_STEP = 0.0003
_WORTH_A_BUILD = 2.0


@dataclass(frozen=True)
class Hardware:
    device: str
    threads: int
    engine: str

    def __str__(self) -> str:
        return f"device {self.device}, {counted(self.threads, 'thread')}, {self.engine} engine"

    def activate(self) -> None:
        """Set torch up for this hardware, before the first step runs."""
        torch.set_num_threads(self.threads)
        if self.device != "cpu":
            # cuBLAS reads this when it is first used.
            os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
            torch.backends.cudnn.benchmark = False
            # An operation with no deterministic form, in a user's encoder, shouldn't end the run.
            torch.use_deterministic_algorithms(True, warn_only=True)


def _native_saving(config: RunConfig, learner: Algorithm) -> float:
    """Roughly the seconds that the native engine would save this run."""
    if learner.is_offline:
        acts, updates = 0.0, float(config.steps)
    else:
        acts = config.steps / learner.task.copies
        updates = acts / learner.rollout_length * learner.updates_per_rollout()
    if learner.reward_model is not None:
        updates += acts / learner.rollout_length * learner.reward_model.updates_per_rollout()
    per_update = _SAVED_PER_UPDATE
    if config.net.memory:
        per_update += _SAVED_PER_REMEMBERED_STEP * config.net.sequence_length
    return acts * max(_SAVED_PER_ACT, _SAVED_PER_SEAT * learner.task.seats) + updates * per_update


def choose_hardware(config: RunConfig, learners: list[Algorithm]) -> Hardware:
    size = max(sum(parameter.numel() for parameter in learner.parameters()) for learner in learners)
    images = any(learner.policy.preprocessor.has_images for learner in learners)
    device, threads = config.device, config.threads
    if device == "auto":
        device = "cuda" if (images or size >= _PARAMETERS_FOR_GPU) and torch.cuda.is_available() else "cpu"
    elif device != "cpu" and (torch.device(device).index or 0) >= torch.cuda.device_count():
        raise UsageError(f"device={device}, but torch finds {counted(torch.cuda.device_count(), 'GPU')} here.")
    if threads == "auto":
        threads = min(cores(), _MAX_THREADS) if device == "cpu" and (images or size >= _PARAMETERS_FOR_THREADS) else 1
    return Hardware(device, threads, _engine(config, learners[0], device))


def _engine(config: RunConfig, learner: Algorithm, device: str) -> str:
    if config.precision == "bfloat16":
        needs = {
            "the native engine": config.engine != "eager" and learner.supports.native and compiler(),
            "Linux on a CPU with bfloat16 instructions": device == "cpu" and has_bfloat16(),
        }
        if missing := [need for need, is_met in needs.items() if not is_met]:
            raise UsageError(f"precision=bfloat16 needs {' and '.join(missing)}.")
    if config.engine == "native" and device == "cpu" and not compiler():
        raise UsageError(f"engine=native needs a C compiler, and none was found. {advice()}")
    if config.wanted_engine != "auto":
        return config.wanted_engine
    is_worth_a_build = config.engine == "fastest" or _native_saving(config, learner) >= _WORTH_A_BUILD
    if device != "cpu" or not learner.supports.native or not is_worth_a_build:
        return "eager"
    if not compiler():
        note_once(f"No C compiler was found, so the slower eager engine runs. {advice()}")
        return "eager"
    return "native"
