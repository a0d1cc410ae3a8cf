"""Starting from another run's policy, as `init` asks. Its weights must give the same function here as there."""

import numpy as np
import torch
from torch import Tensor, nn

from rlcli.algos.recipe import Recipe
from rlcli.base.errors import UsageError
from rlcli.base.trees import flatten
from rlcli.engine.steps import Tensors
from rlcli.envs.layout import Group
from rlcli.nets.policy import Policy
from rlcli.run.agent import StoredAgent
from rlcli.run.config import RunConfig

_SAMPLES = 16


def initial_weights(agent: StoredAgent, config: RunConfig, recipe: Recipe, group: Group) -> Tensors:
    theirs = agent.policy_of(group)
    own = recipe.make_policy(config.net, group.spec).eval()
    problem = _shape_problem(own, theirs)
    if not problem:
        own.load_state_dict(theirs.state_dict())
        if not _act_alike(own, theirs):
            problem = "its weights would act differently here"
    if not problem and group.spec.actions.continuous and config.env.scale_actions != agent.run_config.env.scale_actions:
        problem = "its actions would be scaled differently here"
    if problem:
        raise UsageError(f"init doesn't fit this run: {problem}.{_differences(agent.run_config, config)}")
    return theirs.state_dict()


def _shape_problem(own: Policy, theirs: Policy) -> str | None:
    here, there = ({name: tuple(part.shape) for name, part in policy.state_dict().items()} for policy in (own, theirs))
    for name in here | there:
        if here.get(name) != there.get(name):
            return f"{name} is {there.get(name, 'absent')} there, and {here.get(name, 'absent')} here"
    return None


def _act_alike(own: Policy, theirs: Policy) -> bool:
    """Trying both catches whatever key shapes the function, also in a user's own policy."""
    rng = np.random.default_rng(0)
    inputs = {}
    for name, (shape, dtype) in own.spec.inputs.items():
        low, high = (1, 2) if name == "mask" else (0, 256) if dtype == np.uint8 else (-2, 2)
        inputs[name] = rng.uniform(low, high, (_SAMPLES, *shape)).astype(dtype)
    inputs.pop("state", None)
    noise = rng.random((_SAMPLES, own.noise_size), np.float32)
    trials = [inputs, inputs | {"noise": noise}] if own.noise == theirs.noise else [inputs]
    for arrays in trials:
        here, there = _outputs(own, arrays), _outputs(theirs, arrays)
        for name in here.keys() & there.keys():
            if here[name].shape != there[name].shape or not torch.allclose(here[name], there[name], equal_nan=True):
                return False
    return True


@torch.no_grad()
def _outputs(policy: Policy, arrays: dict[str, np.ndarray]) -> Tensors:
    """The action, each layer's output and the buffers: an action alone may hide a difference, as an argmax does."""
    outputs: Tensors = dict(policy.named_buffers())
    names = {module: name for name, module in policy.named_modules()}

    def keep(module: nn.Module, _: object, output: object) -> None:
        if isinstance(output, Tensor):
            outputs[names[module]] = output

    inputs = {name: torch.from_numpy(array) for name, array in arrays.items()}
    inputs |= {key: torch.zeros(_SAMPLES, size) for key, size in policy.memory_sizes().items()}
    hooks = [module.register_forward_hook(keep) for module in names]
    try:
        outputs["action"] = policy.decide(inputs)["action"]
    finally:
        for hook in hooks:
            hook.remove()
    return outputs


def _differences(theirs: RunConfig, own: RunConfig) -> str:
    """The keys that may shape a policy, where the two runs differ. Those that a resume may change shape none."""
    there, here = (
        flatten({"net": run.net.model_dump(), "algo": run.algo, "env": {"scale_actions": run.env.scale_actions}})
        for run in (theirs, own)
    )
    adjustable = {f"algo.{name}" for run in (theirs, own) for name in Recipe.of(run.algo).adjustable_keys()}
    skipped = adjustable | {"algo._target_", "algo.dataset", "algo.standardize_reward", "algo.hold_statistics"}
    keys = [key for key in there if key in here and key not in skipped and there[key] != here[key]]
    lines = [f"\n  {key}: {there[key]} there, {here[key]} here" for key in keys]
    return f" These keys differ:{''.join(lines)}" if lines else ""
