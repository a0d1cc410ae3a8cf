"""The zip that Stable-Baselines3 saves: its JSON and its tensors.

A value that JSON can't hold is stored there as a pickle, beside the text of its attributes. No pickle is ever loaded.
"""

import json
import re
import warnings
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from rlcli.base.trees import Tree
from rlcli.zoo.rl_zoo.literals import Refusal

_POLICY, _VARIABLES = "policy.pth", "pytorch_variables.pth"
_CLASS = re.compile(r"<class '([\w.]+)'>")
# The algorithm, by the module of its policy. Some modules serve several.
_ALGOS = {
    "stable_baselines3.common.policies": "a2c",
    "stable_baselines3.dqn.policies": "dqn",
    "stable_baselines3.sac.policies": "sac",
    "stable_baselines3.td3.policies": "td3",
    "sb3_contrib.tqc.policies": "tqc",
    "sb3_contrib.qrdqn.policies": "qrdqn",
    "sb3_contrib.common.maskable.policies": "ppo",
    "sb3_contrib.common.recurrent.policies": "ppo_lstm",
}


@dataclass(frozen=True)
class Archive:
    file: Path
    # The algorithm's attributes.
    data: Tree
    # The policy's `state_dict`, and the algorithm's other tensors.
    weights: dict[str, Tensor]
    variables: dict[str, Tensor]

    @property
    def algo(self) -> str:
        module = self._policy_module
        if module not in _ALGOS:
            raise Refusal(
                f"its policy class comes from {module}, and rlcli knows only the built-in policies of A2C, DDPG, DQN, "
                "PPO, SAC, TD3, MaskablePPO, QR-DQN, RecurrentPPO, TQC and TRPO"
            )
        algo = _ALGOS[module]
        if algo == "a2c" and "clip_range" in self.data:
            return "ppo"
        if algo == "a2c" and "cg_max_steps" in self.data:
            return "trpo"
        if algo == "td3" and self.data.get("policy_delay") == 1 and self.data.get("target_noise_clip") == 0:
            return "ddpg"
        return algo

    @property
    def is_maskable(self) -> bool:
        return "maskable" in self._policy_module

    @property
    def _policy_module(self) -> str:
        return str(self.data["policy_class"].get("__module__"))

    @property
    def policy_kwargs(self) -> Tree:
        return attributes_of(self.data.get("policy_kwargs"))

    @property
    def steps(self) -> int:
        return int(self.data.get("num_timesteps", 0))


def attributes_of(saved: object) -> Tree:
    """The items of a saved dict, or the attributes of a saved object, without the pickle."""
    return {key: part for key, part in saved.items() if not key.startswith(":")} if isinstance(saved, dict) else {}


def class_path(text: object) -> str:
    """`a.B`, of `<class 'a.B'>`. Other text, such as a function's, stays as it is."""
    found = _CLASS.fullmatch(str(text))
    return found[1] if found else str(text)


def read_archive(file: Path) -> Archive:
    try:
        with zipfile.ZipFile(file) as content:
            names = content.namelist()
            if "data" in names and "parameters" in names:
                raise Refusal("it is from Stable Baselines 2, which used TensorFlow")
            if missing := [name for name in ("data", _POLICY) if name not in names]:
                raise Refusal(f"it lacks {' and '.join(missing)}: cut short, or not a Stable-Baselines3 agent")
            if damaged := content.testzip():
                raise Refusal(f"it is damaged: {damaged} fails its checksum")
            data = json.loads(content.read("data"))
            if not isinstance(data, dict) or not isinstance(data.get("policy_class"), dict):
                raise Refusal("it is not a Stable-Baselines3 agent: its data name no policy_class")
            variables = _tensors(content, _VARIABLES) if _VARIABLES in names else {}
            return Archive(file, data, _tensors(content, _POLICY), variables)
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise Refusal(f"it is damaged, or not the zip of an agent ({error})") from None


def _tensors(content: zipfile.ZipFile, name: str) -> dict[str, Tensor]:
    try:
        with content.open(name) as member, warnings.catch_warnings(action="ignore"):
            loaded = torch.load(member, map_location="cpu", weights_only=True)
    except Exception:
        # Torch's own message advises loading it unsafely.
        raise Refusal(f"its {name} is damaged, or holds more than tensors") from None
    if not isinstance(loaded, dict):
        raise Refusal(f"its {name} is not a mapping of names to tensors")
    return {str(key): value.detach() for key, value in loaded.items() if isinstance(value, Tensor)}
