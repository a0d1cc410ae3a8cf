"""Real Stable-Baselines3 agents on envs of any spaces, and how far an imported one is from its source.

Nothing here imports rl_zoo3, which would patch Gymnasium.
"""

import zipfile

import gymnasium
import numpy as np
import torch
from gymnasium import spaces
from helpers import compose
from sb3_contrib import QRDQN, TQC, TRPO, MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DDPG, DQN, PPO, SAC, TD3
from stable_baselines3.common.off_policy_algorithm import OffPolicyAlgorithm

import rlcli
from rlcli.base.settings import validate
from rlcli.base.trust import granted
from rlcli.config.commands import ImportConfig
from rlcli.zoo.sb3.importer import import_agent

ALGOS = {kind.__name__: kind for kind in (PPO, A2C, DQN, SAC, TD3, TQC, DDPG, QRDQN, TRPO, MaskablePPO, RecurrentPPO)}


def _pixels(*shape):
    return spaces.Box(0, 255, shape, np.uint8)


def _vector():
    return spaces.Box(-3, 5, (3,))


OBSERVATIONS = {
    "vector": _vector,
    "table": lambda: spaces.Box(-np.inf, np.inf, (40, 40), np.float64),
    "bytes": lambda: _pixels(6),
    "image": lambda: _pixels(44, 52, 3),
    "channels_first": lambda: _pixels(2, 44, 52),
    "small_image": lambda: _pixels(4, 5, 3),
    "float_image": lambda: spaces.Box(0, 1, (2, 44, 52)),
    "grid": lambda: spaces.Box(-4, 9, (2, 44, 52)),
    "discrete": lambda: spaces.Discrete(5),
    "multi_discrete": lambda: spaces.MultiDiscrete([3, 4]),
    "multi_binary": lambda: spaces.MultiBinary([2, 3]),
    "dict": lambda: spaces.Dict(
        [("z", _vector()), ("eye", _pixels(44, 52, 1)), ("gear", spaces.Discrete(3)), ("a", spaces.MultiBinary(2))]
    ),
    "sorted_dict": lambda: spaces.Dict(dict(sorted(OBSERVATIONS["dict"]().items()))),
    "boxes": lambda: spaces.Dict([("z", _vector()), ("far", spaces.Box(-90, 90, (2,))), ("m", _pixels(2))]),
}
ACTIONS = {
    "box": lambda: spaces.Box(np.float32([-2, 0.1]), np.float32([0.5, 3])),
    "other_box": lambda: spaces.Box(-1, 1, (2,)),
    "discrete": lambda: spaces.Discrete(4),
    "multi_discrete": lambda: spaces.MultiDiscrete([2, 3]),
    "multi_binary": lambda: spaces.MultiBinary(3),
}


class Spaces(gymnasium.Env):
    def __init__(self, sees="vector", does="box"):
        self.observation_space, self.action_space = OBSERVATIONS[sees](), ACTIONS[does]()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(int(self.np_random.integers(2**31)))
        self.steps = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        self.steps += 1
        return self.observation_space.sample(), float(np.sum(action)), False, self.steps == 6, {}


class Masked(Spaces):
    def action_masks(self):
        return np.array([False, True, True, False])


def words_for(sees="vector", does="box", kind="Spaces"):
    return f"env=zoo.sb3_agents:{kind}", f"env.kwargs={{sees:{sees},does:{does}}}"


def made(algo, env, policy="MlpPolicy", steps=0, use_sde=False, **policy_kwargs):
    """An agent, saved as agent.zip. Noise moves all of its weights, which a few steps of training would hardly do."""
    kind = ALGOS[algo]
    if issubclass(kind, OffPolicyAlgorithm):
        arguments = {"buffer_size": 200, "learning_starts": 8, "batch_size": 4}
    else:
        arguments = {"n_steps": 8} | ({} if kind is A2C else {"batch_size": 8})
    if use_sde:
        arguments["use_sde"] = True
    model = kind(policy, env, 1e-5, policy_kwargs=policy_kwargs, seed=0, device="cpu", **arguments)
    with torch.no_grad():
        for weights in model.policy.parameters():
            weights += torch.randn_like(weights) * (weights[0].numel() ** -0.5 if weights.ndim > 1 else 0.1)
    if steps:
        model.learn(steps)
    model.save("agent.zip")
    return model


def rewrite(change_data=None, change_weights=None):
    """Replaces agent.zip by one with other JSON text or tensors."""
    with zipfile.ZipFile("agent.zip") as old:
        members = {name: old.read(name) for name in old.namelist()}
        weights = torch.load(old.open("policy.pth"), weights_only=True)
    with zipfile.ZipFile("agent.zip", "w") as new:
        for name, content in members.items():
            if name == "policy.pth" and change_weights:
                with new.open(name, "w") as member:
                    torch.save(change_weights(weights), member)
            else:
                new.writestr(name, change_data(content.decode()) if name == "data" and change_data else content)


def imported(*words, trust=False):
    with granted(trust):
        return import_agent(validate(ImportConfig, compose("file=agent.zip", "out=ref", *words, command="import")))


def samples(space, count=1000):
    space.seed(0)
    return [space.sample() for _ in range(count)]


def differences(model, observations, normalize=lambda batch: batch, ref="ref"):
    """The largest in the actions, and the largest in what stands behind them: probabilities, deviations and values."""
    agent = rlcli.load(ref)
    first = observations[0]
    batch = {key: np.stack([one[key] for one in observations]) for key in first} if type(first) is dict else None
    batch = normalize(batch or np.stack(observations))
    actions = np.array(agent.act_batch(observations, deterministic=True))
    pairs = [(actions, model.predict(batch, deterministic=True)[0])]

    ours, theirs = agent.policy_for(None), model.policy
    arrays = ours.spec.blank_inputs(len(observations))
    for row, observation in enumerate(observations):
        ours.spec.write(arrays, row, observation, None)
    inputs, tensor = {name: torch.from_numpy(array) for name, array in arrays.items()}, theirs.obs_to_tensor(batch)[0]
    with torch.no_grad():
        if isinstance(model, DQN | QRDQN):
            q_values = theirs.q_net(tensor) if isinstance(model, DQN) else theirs.quantile_net(tensor).mean(1)
            pairs.append((ours(inputs)[0], q_values))
        elif isinstance(model, SAC | TQC):
            theirs.actor.action_log_prob(tensor)
            _, log_std, _ = ours._before_tanh(ours.features(ours.preprocessor(inputs))[0])
            pairs.append((log_std, theirs.actor.action_dist.distribution.scale.log()))
        elif not isinstance(model, TD3):
            distribution, value = ours(inputs)
            rows = distribution.sample(None)
            their_value, log_prob, _ = theirs.evaluate_actions(tensor, rows.reshape(-1, *model.action_space.shape))
            pairs += [(value, their_value[:, 0]), (distribution.log_prob(rows), log_prob)]
    pairs = [(np.asarray(own, float), np.asarray(other, float)) for own, other in pairs]
    # An agent whose outputs are saturated would agree with almost anything.
    assert max(other.std(0).max() for _, other in pairs) > 1e-3
    (own, other), *behind = pairs
    # Float32 rounds a large value more coarsely.
    relative = [np.abs(own - other).max() / max(np.abs(other).max(), 1) for own, other in behind]
    return np.abs(own - other).max(), max(relative, default=0.0)


def largest_difference(*arguments):
    return max(differences(*arguments))
