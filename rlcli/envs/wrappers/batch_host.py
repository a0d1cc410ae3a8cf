"""The host of wrappers on a batched env. It only holds their batch forms, which the stepper calls."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from rlcli.envs.apis import Batch
from rlcli.envs.batches.env import BatchedEnv, Part
from rlcli.envs.batches.views import Reader, View
from rlcli.envs.wrappers import actions, agents, history, images, lambdas, observations, rewards, timing
from rlcli.envs.wrappers import batch_forms as forms
from rlcli.envs.wrappers import batch_observations as observation_forms
from rlcli.envs.wrappers.base import Wrapper
from rlcli.envs.wrappers.batch_forms import BatchForm
from rlcli.envs.wrappers.transform import AgentSpaces, Transform

# The others step or reset one copy on its own, or read its info.
BATCH_FORMS: dict[type[Wrapper], type[BatchForm[Any]]] = {
    images.Resize: observation_forms.ImageByImage,
    images.Crop: observation_forms.Broadcast,
    images.ColorReduction: observation_forms.ImageByImage,
    observations.Dtype: observation_forms.Broadcast,
    observations.NormalizeObs: observation_forms.Broadcast,
    observations.Reshape: observation_forms.Reshape,
    observations.Flatten: observation_forms.Flatten,
    observations.MaskObservation: observation_forms.Broadcast,
    history.MaxObservation: observation_forms.MaxObservation,
    history.DelayObservations: observation_forms.DelayObservations,
    history.FrameStack: observation_forms.FrameStack,
    agents.AgentIndicator: observation_forms.AgentIndicator,
    agents.PadObservations: observation_forms.PadObservations,
    agents.PadActionSpace: forms.PadActionSpace,
    actions.ClipActions: forms.BroadcastAction,
    actions.RescaleAction: forms.BroadcastAction,
    actions.StickyActions: forms.StickyActions,
    actions.ActionNoise: forms.ActionNoise,
    rewards.ClipReward: forms.ClipReward,
    rewards.ScaleReward: forms.ScaleReward,
    rewards.DropTerminalReward: forms.DropTerminalReward,
    timing.TimeLimit: forms.TimeLimit,
    lambdas.RewardLambda: forms.RewardLambda,
    lambdas.ActionLambda: forms.ActionLambda,
    lambdas.ObservationLambda: observation_forms.ObservationLambda,
}


class WrappedBatch(Batch):
    """`env` with some wrappers around it. Its `spaces` are those of the outermost."""

    def __init__(self, env: BatchedEnv) -> None:
        self.env, self.raw = env, env.raw
        self.agents, self.copies, self.spaces = env.agents, env.copies, dict(env.spaces)
        # For each agent, from the innermost.
        self.forms: Mapping[Hashable, list[BatchForm[Transform]]] = {agent: [] for agent in env.agents}

    def wrapped(self, wrapper: Wrapper) -> "WrappedBatch":
        """This batch inside one more wrapper."""
        if type(wrapper) not in BATCH_FORMS or not isinstance(wrapper, Transform):
            raise ValueError("can't work on a batched env, whose copies all step together. Build it into the env")
        outer = WrappedBatch(self.env)
        transforms, agent_spaces = wrapper.for_each_agent(self)
        for agent, own in agent_spaces.items():
            inner = AgentSpaces(self, agent, *self.spaces[agent])
            form = BATCH_FORMS[type(wrapper)](transforms[agent], inner, own, self.copies)
            outer.forms[agent].extend([*self.forms[agent], form])
            outer.spaces[agent] = own.observation_space, own.action_space
        return outer

    def first_view(self, agent: Hashable, part: Part) -> View:
        """What `agent` sees through the wrappers once all the copies have been reset."""
        view = Reader(*self.env.spaces[agent]).read(part, np.ones(self.copies, bool))
        return first_through(self.forms[agent], view, np.arange(self.copies))


def first_through(own_forms: list[BatchForm[Transform]], view: View, copies: np.ndarray) -> View:
    """Begin an episode in the copies with these indices, whose first observations `view` holds."""
    for form in own_forms:
        form.restart(copies)
        view = form.observe(view, copies)
    return view
