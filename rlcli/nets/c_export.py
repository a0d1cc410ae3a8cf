"""A policy as one C file. The native engine traces it and writes its loops, and `c_header` says how to call it."""

import ctypes
import tempfile
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from rlcli.base.console import note
from rlcli.base.errors import RunError, UsageError
from rlcli.base.trees import Tree
from rlcli.engine import compiler
from rlcli.engine.guards import undone
from rlcli.engine.portable import NotPortable, portable
from rlcli.engine.steps import Tensors, cause_of
from rlcli.engine.trace import trace
from rlcli.envs.leaves import brief
from rlcli.envs.spaces import Arrays
from rlcli.nets.c_header import Interface
from rlcli.nets.export import ACTORS_MEMORY, Standalone
from rlcli.nets.policy import Policy
from rlcli.nets.preprocessing import VectorPreprocessor

# A float holds every whole number up to this.
_LARGEST_EXACT = 2**24
_CHECKED_ROWS, _TOLERANCE = 256, 1e-5
# How often the check shifts the weights each way, and by what share of themselves, to see what rounding can do.
_SHIFTS, _SHIFT = 6, 1e-5


class FlatPolicy(Standalone):
    """One step, on the flat arrays that the C function takes."""

    def __init__(self, policy: Policy, prefix: str) -> None:
        super().__init__(policy)
        self.interface = Interface(policy, self.memory.get(ACTORS_MEMORY, 0), prefix)
        # A float64 bound may round outwards, as 0.1 does, and an action at that bound would be outside the space.
        actions = policy.spec.actions
        low = torch.where(self.low < torch.tensor(actions.low), self.low.nextafter(self.high), self.low)
        self.high = torch.where(self.high > torch.tensor(actions.high), self.high.nextafter(low), self.high)
        self.low = low

    def act(self, arrays: Tensors) -> Tensors:
        """Each array is `[1, size]`. The memory changes in place."""
        leaves = self.policy.spec.leaves
        parts = arrays["obs"].split([leaf.size for leaf in leaves.values()], 1)
        inputs = {name: part.reshape(1, *leaf.shape) for (name, leaf), part in zip(leaves.items(), parts, strict=True)}
        if self.memory:
            inputs[ACTORS_MEMORY] = arrays["memory"]
        if "mask" in arrays:
            inputs["mask"] = arrays["mask"] != 0
        outputs = self.policy.decide(inputs)
        row = self._made_legal(outputs["action"], inputs["mask"]) if "mask" in arrays else outputs["action"]
        decoded = self.decoded(row)
        action = torch.cat([decoded[leaf.path].reshape(1, leaf.size).float() for leaf in self.interface.actions], 1)
        if self.memory:
            arrays["memory"].copy_(outputs[f"next.{ACTORS_MEMORY}"])
        return {"action": action}

    def _made_legal(self, row: Tensor, mask: Tensor) -> Tensor:
        """As `Actions.made_legal`. The policy's own masking fails on NaN, and C has no error to raise for that."""
        actions = self.policy.spec.actions
        parts = [row[:, : actions.continuous]] if actions.continuous else []
        for column, legal in enumerate(mask.split(list(actions.choices), 1), actions.continuous):
            is_chosen = row[:, column, None] == torch.arange(legal.shape[1], dtype=torch.float32)
            parts.append(torch.where(legal, 1 + is_chosen.float(), 0).argmax(1, keepdim=True).float())
        return torch.cat(parts, 1)

    def flattened(self, inputs: Arrays) -> Arrays:
        """The C function's arrays, each `[row, size]`, for the policy's inputs."""
        leaves = [inputs[name].reshape(len(inputs[name]), leaf.size) for name, leaf in self.policy.spec.leaves.items()]
        arrays = {"obs": np.concatenate(leaves, 1).astype(np.float32)}
        if "mask" in inputs:
            arrays["mask"] = inputs["mask"].astype(np.uint8)
        if self.memory:
            arrays["memory"] = inputs[ACTORS_MEMORY].copy()
        return arrays

    def example(self, rows: int) -> Arrays:
        """Where a normaliser has seen the observations, these are like them. It would clip a sample of the space."""
        inputs, rng = super().example(rows), np.random.default_rng(rows)
        for name, part in zip(self.policy.spec.leaves, self.policy.preprocessor.parts, strict=False):
            if isinstance(part, VectorPreprocessor) and part.moments is not None and inputs[name].dtype == np.float32:
                mean, deviation = part.moments.mean.numpy(), part.moments.variance.sqrt().numpy()
                inputs[name] = rng.normal(mean, deviation, inputs[name].shape).astype(np.float32)
        return inputs


def export(policy: Policy, prefix: str, metadata: Tree) -> tuple[bytes, Tree]:
    """The file's content, and `metadata` with what a caller needs to know. Its `checked` says whether it was run."""
    module = FlatPolicy(policy, prefix).eval().requires_grad_(False)
    interface = module.interface
    _require_vectors(policy)
    example = {key: torch.from_numpy(values) for key, values in module.flattened(module.example(1)).items()}
    try:
        function = portable(trace(module, FlatPolicy.act, example), interface.signature, prefix)
    except Exception as error:
        raise _refusal(str(error) if isinstance(error, NotPortable) else cause_of(error)) from error
    source = interface.file(function, metadata)
    is_checked = _check(module, source)
    return source.encode(), metadata | interface.summary(function) | {"checked": is_checked}


def _refusal(cause: str) -> UsageError:
    return UsageError(f"This policy can't be written as C: {cause}. Export it as ONNX instead, with out=FILE.onnx.")


def _require_vectors(policy: Policy) -> None:
    if images := [name for name, shape in policy.actor_shapes.items() if len(shape) == 3]:
        raise _refusal(f"it reads {' and '.join(images)} as an image")
    for leaf in [*policy.spec.leaves.values(), *policy.spec.actions.leaves]:
        if leaf.sizes and max(-leaf.starts.min(), (leaf.starts + np.array(leaf.sizes) - 1).max()) > _LARGEST_EXACT:
            raise _refusal(f"the values of {brief(leaf.space)} are too large for a float to tell apart")


def _check(module: FlatPolicy, source: str) -> bool:
    """Whether the file could be run here. It is an error if it then acts otherwise than the policy."""
    if (command := compiler.compiler()) is None:
        note(f"Warning: the file is not checked against the policy, as no C compiler was found. {compiler.advice()}")
        return False
    try:
        _loaded(command, "int nothing;")
    except (compiler.BuildError, OSError) as error:
        # `CC` may well name the compiler for another processor.
        note(f"Warning: the file is not checked against the policy, as no C can be built and run here: {error}")
        return False
    try:
        act = getattr(_loaded(command, source), module.interface.entry)
    except (compiler.BuildError, OSError) as error:
        raise RunError(f"The exported file can't be built, so nothing was written: {error}") from error

    inputs = module.example(_CHECKED_ROWS)
    arrays = module.flattened(inputs) | {"action": np.empty((_CHECKED_ROWS, module.policy.spec.actions.size), "f")}
    act.restype = None
    for rows in zip(*arrays.values(), strict=True):
        act(*(ctypes.c_void_p(row.ctypes.data) for row in rows))
    for name, outcomes in _outcomes(module, inputs).items():
        if not np.isfinite(outcomes).all():
            raise RunError(f"The policy's {name} is not finite, so nothing was written.")
        agrees = (
            _action_agrees(module, arrays[name], outcomes) if name == "action" else _is_among(arrays[name], outcomes)
        )
        if not agrees:
            raise RunError(f"The exported file's {name} differs from the policy's, so nothing was written.")
    return True


def _action_agrees(module: FlatPolicy, exported: np.ndarray, outcomes: np.ndarray) -> bool:
    actions, start = module.policy.spec.actions, 0
    for leaf in module.interface.actions:
        own, trials = exported[:, start : start + leaf.size], outcomes[..., start : start + leaf.size]
        start += leaf.size
        if leaf.sizes:
            # Where the trials differ, some options are tied, and any of them will do.
            agrees = ((own == trials[0]) | (trials != trials[0]).any(0)).all()
        else:
            _, columns = actions.columns[leaf.path]
            agrees = _is_among(own, trials, actions.radius[columns])
        if not agrees:
            return False
    return True


def _is_among(values: np.ndarray, trials: np.ndarray, radius: np.ndarray | float = 1) -> bool:
    """To within the tolerance, as a share of the values' size or of their range, where those are beyond 1."""
    margin = _TOLERANCE * np.maximum(np.abs(trials).max(0), np.maximum(radius, 1))
    return bool(((trials.min(0) - margin <= values) & (values <= trials.max(0) + margin)).all())


def _loaded(command: compiler.Command, source: str) -> ctypes.CDLL:
    # Windows can't delete a library that is loaded.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        path = Path(scratch, "policy.so")
        path.write_bytes(compiler.compiled(command, source, ["-std=c99", "-O2"]))
        return ctypes.CDLL(str(path))


def _outcomes(module: FlatPolicy, inputs: Arrays) -> Arrays:
    """The policy's outputs, `[trial, row, size]`, with its own weights and with slightly shifted ones.

    C adds in another order than torch. The trials show where that may tip a near tie, or where large terms cancel.
    """
    trials, generator = [_expected(module, inputs)], torch.Generator().manual_seed(0)
    weights = [weight for weight in module.parameters() if weight.is_floating_point()]
    for _ in range(_SHIFTS):
        shifts = [_SHIFT * weight * torch.randn(weight.shape, generator=generator) for weight in weights]
        for direction in (1, -1):
            with undone(module):
                for weight, shift in zip(weights, shifts, strict=True):
                    weight.add_(direction * shift)
                trials.append(_expected(module, inputs))
    return {name: np.stack([trial[name] for trial in trials]) for name in trials[0]}


def _expected(module: FlatPolicy, inputs: Arrays) -> Arrays:
    """By the policy's own decoding of its actions, which shares no code with the exported one."""
    actions = module.policy.spec.actions
    outputs = module.policy.decide({key: torch.from_numpy(values) for key, values in inputs.items()})
    rows = outputs["action"].numpy()
    leaves = actions.decode_leaves(actions.made_legal(rows, inputs["mask"]) if "mask" in inputs else rows)
    parts = [leaves[leaf.path].reshape(len(rows), leaf.size) for leaf in module.interface.actions]
    expected = {"action": np.concatenate(parts, 1, dtype=np.float64)}
    if module.memory:
        expected["memory"] = outputs[f"next.{ACTORS_MEMORY}"].numpy()
    return expected
