"""What a wrapper stack does with the env's frames: how many a step skips, and how many an observation holds."""

import numpy as np

from rlcli.envs.wrappers.agents import BlackDeath
from rlcli.envs.wrappers.history import FrameStack
from rlcli.envs.wrappers.lambdas import ObservationLambda
from rlcli.envs.wrappers.observations import ObservationTransform
from rlcli.envs.wrappers.stack import Stack
from rlcli.envs.wrappers.timing import FrameSkip

# After one of these, an observation need not be the one before it with its frames moved along by one.
_BREAK_A_FRAME_STACK = ObservationTransform, ObservationLambda, FrameSkip, BlackDeath


def frame_skips(stack: Stack) -> dict[str, float]:
    """The mean number of frames in a step, for each part of the stack that makes it more than one."""
    # ALE keeps its own in a private attribute.
    skips = {"the env itself": getattr(stack.base.unwrapped, "_frameskip", 1)}
    for stage in stack.stages:
        wrapper = stage.wrappers[0]
        if isinstance(wrapper, FrameSkip):
            skips[stage.layer.where] = wrapper.skip
        elif stage.layer.is_third_party:
            # The names that Gymnasium's AtariPreprocessing and MaxAndSkipObservation use.
            skips[stage.layer.where] = vars(wrapper).get("frame_skip") or vars(wrapper).get("_skip") or 1
    return {name: float(np.mean(skip)) for name, skip in skips.items() if np.mean(skip) > 1}


def stacked_frames(stack: Stack) -> tuple[int, int]:
    """The number of frames in the observation and their axis, if a frame stack is the last to shape it."""
    for stage in reversed(stack.stages):
        wrapper = stage.wrappers[0]
        if isinstance(wrapper, FrameStack) and wrapper.key is None:
            return int(wrapper.n), wrapper.axis
        if stage.layer.is_third_party or isinstance(wrapper, _BREAK_A_FRAME_STACK):
            break
    return 1, -1
