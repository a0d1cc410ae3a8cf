"""A replay's sample as features, whether it holds single transitions or sequences for a net with memory."""

import functools

import torch
from torch import Tensor, nn

from rlcli.data.batches import ReplaySample
from rlcli.data.ring import frames_of
from rlcli.engine.steps import Tensors
from rlcli.nets.policy import Policy


class SampleFeatures:
    """`current` and `next`, each `[row, feature]`. Each is computed once, when it is first read.

    So read `current` before entering `no_grad`, if the encoder is to learn from it.
    """

    def __init__(self, sample: ReplaySample, policy: Policy, encoder: nn.Module) -> None:
        self._sample, self._policy, self._encoder = sample, policy, encoder

    @functools.cached_property
    def current(self) -> Tensor:
        if not self._sample.is_sequence:
            return self._encode(self._sample.inputs)
        return self._sequences.flatten(0, 1)[: len(self._sample.steps)]

    @functools.cached_property
    def next(self) -> Tensor:
        """Of the observation that each row's rewards lead up to."""
        if not self._sample.is_sequence:
            return self._encode(self._sample.next_inputs)
        # Rows are in order of time, so a step later is one row of each sequence further on.
        steps, sequences = self._sample.steps, self._sequences.shape[1]
        rows = torch.arange(len(steps), device=steps.device) + steps * sequences
        return self._sequences.flatten(0, 1).index_select(0, rows)

    @functools.cached_property
    def _sequences(self) -> Tensor:
        """`[time, sequence, feature]`. Rows past an episode's end have no weight, so memory never resets."""
        inputs = self._sample.inputs
        leaf = inputs[next(iter(self._policy.spec.leaves))]
        return self._encode(inputs | {"first": torch.zeros(leaf.shape[:2], dtype=torch.bool, device=leaf.device)})

    def _encode(self, inputs: Tensors) -> Tensor:
        if frames_of(self._policy.spec) > 1:
            # The replay keeps frames apart: from `[..., frame, *a frame's shape]` to the stack that acting saw.
            frames = inputs["obs"]
            stack = frames.flatten(-4, -3) if self._policy.spec.frame_axis == 0 else frames.movedim(-4, -2).flatten(-2)
            inputs = inputs | {"obs": stack}
        features, _ = self._encoder(self._policy.preprocessor(inputs))
        return features
