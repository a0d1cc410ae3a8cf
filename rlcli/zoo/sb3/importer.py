"""From a Stable-Baselines3 agent to a checkpoint, with a preset beside it from which training can go on."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gymnasium import spaces

from rlcli.algos.recipe import Recipe
from rlcli.base import trust
from rlcli.base.errors import UsageError
from rlcli.base.files import to_yaml, write_durably
from rlcli.base.machine import total_memory
from rlcli.base.settings import validate
from rlcli.base.trees import Tree, discard, merge, select
from rlcli.config.commands import ImportConfig
from rlcli.config.compose import Composer
from rlcli.config.library import read_file
from rlcli.config.overrides import quoted, word_for
from rlcli.data.ring import bytes_per_slot, fields_of
from rlcli.envs.layout import Group, probe
from rlcli.envs.leaves import brief
from rlcli.envs.spaces import MASK_KEY, Spec
from rlcli.nets.config import NetConfig
from rlcli.nets.reading import reading_of
from rlcli.run.agent import StoredAgent
from rlcli.run.config import RunConfig
from rlcli.run.isolation import isolated
from rlcli.run.storage import replacing
from rlcli.zoo.rl_zoo.defaults import WITH_CRITICS
from rlcli.zoo.rl_zoo.draft import Draft
from rlcli.zoo.rl_zoo.env import ANY_GAME
from rlcli.zoo.rl_zoo.literals import Refusal
from rlcli.zoo.rl_zoo.translate import translate
from rlcli.zoo.sb3 import env as their_env
from rlcli.zoo.sb3.archive import Archive, read_archive
from rlcli.zoo.sb3.entry import hyperparameters_of, network_of, progress_of
from rlcli.zoo.sb3.folder import ZooConfig, find_config, find_zip
from rlcli.zoo.sb3.inputs import map_inputs
from rlcli.zoo.sb3.normalizer import Normalizer, find_normalizer
from rlcli.zoo.sb3.spaces import (
    Mismatch,
    has_same_range,
    require_same,
    require_same_actions,
    saved_observations,
    saved_space,
)
from rlcli.zoo.sb3.weights import WeightCopier, goes_through_a_cnn

PRESET = "preset.yaml"


@dataclass(frozen=True)
class Imported:
    file: Path
    agent: StoredAgent
    # What the user should know of how it was read.
    notes: list[str]
    # The command that trains it further, and how that differs from going on in Stable-Baselines3.
    train_command: str
    training_notes: list[str]


def import_agent(keys: ImportConfig, config_dirs: Sequence[str] = ()) -> Imported:
    if not keys.file or not keys.out:
        raise UsageError("Name the agent and a folder for it: rlcli import file=AGENT.zip env=ENV out=DIR")
    file, out = find_zip(Path(keys.file).expanduser()), Path(keys.out).expanduser()
    if out.exists() and (not out.is_dir() or any(out.iterdir()) or out.samefile(".")):
        raise UsageError(f"out={out} already exists. Name a new folder.")
    try:
        return _Import(read_archive(file), keys, config_dirs).write(out)
    except Mismatch as mismatch:
        advice = "Give the env as it was in training, with env.kwargs and env.wrappers, such as frame_stack.n=4"
        raise UsageError(f"Can't import {file}: {mismatch}. {advice}.") from None
    except Refusal as refusal:
        raise UsageError(f"Can't import {file}: {refusal}.") from None
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        problem = f"a value is missing or has an unexpected form ({type(error).__name__}: {error})"
        raise UsageError(f"Can't import {file}: {problem}.") from error


class _Import:
    def __init__(self, archive: Archive, keys: ImportConfig, config_dirs: Sequence[str]) -> None:
        self._archive, self._keys, self._algo = archive, keys, archive.algo
        self._saved = saved_observations(archive.data["observation_space"])
        self._composer = Composer("train", config_dirs)
        self._notes: list[str] = []
        self._training_notes: list[str] = []

    def write(self, out: Path) -> Imported:
        archive, keys = self._archive, self._keys

        # 1. Read what was saved.
        network = network_of(archive, is_dict="obs" not in self._saved)
        zoo = find_config(archive.file, keys.config, self._algo)
        if zoo:
            self._notes.append(f"The env's arguments and wrappers, and the hyperparameters, are from {zoo.file}.")
        env = keys.env or their_env.env_named_by(zoo)
        normalizer = find_normalizer(archive, self._saved, zoo, keys.vecnormalize, self._notes)
        if unknown := normalizer.statistics.keys() - self._saved.keys():
            raise Refusal(f"its VecNormalize has statistics for {min(unknown)}, which the agent doesn't observe")

        # 2. Translate it into a preset, over the config of the algorithm and the env.
        defaults = self._composer([f"algo={self._algo}", f"env={quoted(env)}", "zoo=none"])
        draft = self._translate(defaults, network, zoo, normalizer)
        tree = self._with_changes(merge(defaults, draft.values), defaults, normalizer)

        # 3. Make the env, and hold it against the agent.
        group = self._checked_group(validate(RunConfig, tree))
        tree["net"]["encoder"] = self._encoder_for(group.spec, validate(NetConfig, tree["net"]))
        self._fit_to_machine(tree, group)
        config = validate(RunConfig, tree)
        config = config.model_copy(update={"algo": Recipe.of(config.algo).section()})

        # 4. Carry the weights over.
        agent = StoredAgent(config, (group,), archive.steps)
        [policy] = agent.policies
        scales_images = archive.policy_kwargs.get("normalize_images", True)
        inputs = map_inputs(policy, self._saved, scales_images, normalizer, self._notes)
        WeightCopier(archive, inputs).copy_into(policy)

        # 5. Write the folder, whole or not at all.
        _save(out, agent, _preset(tree, defaults, draft, keys.changes))
        self._note_training(draft, normalizer, policy.preprocessor.has_images)
        words = {"algo": self._algo, "env": env, "zoo": (out / PRESET).as_posix(), "init": out.as_posix()}
        flags = [word for folder in self._composer.config_dirs for word in ("--config-dir", folder)]
        command = shlex.join(["rlcli", "train", *flags, *(word_for(*pair) for pair in words.items())])
        return Imported(archive.file, agent, self._notes, command, self._training_notes)

    def _translate(self, defaults: Tree, network: Tree, zoo: ZooConfig | None, normalizer: Normalizer) -> Draft:
        archive, env_id = self._archive, defaults["env"]["id"]
        if zoo:
            entry = zoo.entry
            if zoo.env and zoo.env != env_id.rpartition(":")[2]:
                self._notes.append(f"It was trained on {zoo.env!r}, and is imported for env={self._keys.env}.")
            # rlcli's own Atari envs take the entry as the preset for any game does.
            env_id = ANY_GAME if env_id == "rlcli.envs.atari:Atari" else env_id
            their_env.require_whole_env(env_id, entry)
        else:
            entry = hyperparameters_of(archive, self._training_notes)
            entry["n_timesteps"] = archive.data.get("_total_timesteps") or defaults["steps"]
            if not select(self._keys.changes, "env.wrappers") and not defaults["env"]["wrappers"]:
                entry |= their_env.usual_atari_wrappers(env_id, self._saved, self._notes)
        # The zip has the last word on whatever shapes the policy.
        entry = entry | network | {"normalize": False}
        if "use_sde" in defaults["algo"]:
            entry["use_sde"] = bool(archive.data.get("use_sde"))
        draft = translate(self._algo, env_id, entry, defaults)
        if not zoo and "env_wrapper" not in entry:
            discard(draft.values, "eval")
        draft.set("algo", progress_of(archive))
        draft.set("algo.standardize_obs", bool(normalizer.statistics))
        draft.set("algo.standardize_reward", normalizer.scales_rewards)
        draft.set("env.mask_method", archive.is_maskable)
        return draft

    def _with_changes(self, tree: Tree, defaults: Tree, normalizer: Normalizer) -> Tree:
        """With the user's overrides, and with the wrappers that give the agent exactly what it saw."""
        # An env file's own stack stays as it is, unless the entry has put AtariWrapper in its place.
        if "fire_reset" in tree["env"]["wrappers"] and "fire_reset" not in defaults["env"]["wrappers"]:
            tree["env"] = their_env.with_their_grey(tree["env"])
        changed = merge(tree, self._keys.changes)
        env = validate(RunConfig, changed).env
        if env.scale_actions != tree["env"]["scale_actions"]:
            raise UsageError(f"env.scale_actions={env.scale_actions} would change the agent's actions.")
        changed["env"]["wrappers"] = their_env.with_their_stacking(changed["env"]["wrappers"], self._saved, normalizer)
        return changed

    def _checked_group(self, config: RunConfig) -> Group:
        with isolated():
            groups = probe(config.training_env(), config.seed).groups
        if len(groups) > 1:
            raise Refusal(f"it has one policy, and the agents of {config.env.name} need {len(groups)}")
        spec, saved = groups[0].spec, self._saved
        if f"obs.{MASK_KEY}" in saved.keys() - spec.leaves.keys() and spec.masked:
            raise Refusal(f"its network reads the observation's {MASK_KEY}, which rlcli obeys but doesn't pass on")
        if saved.keys() != spec.leaves.keys():
            theirs = ", ".join(f"{name}: {space}" for name, space in saved.items())
            raise Mismatch(f"it observes {theirs}, but the env gives {brief(spec.observation_space)}")
        for name, leaf in spec.leaves.items():
            what = f"{name.replace('obs', 'observation', 1)} space"
            require_same(what, saved[name], leaf.space)
            if isinstance(leaf.space, spaces.Box) and not has_same_range(saved[name], leaf.space):
                self._notes.append(
                    f"Its {what} was {saved[name]}, and the env's is {brief(leaf.space)}. "
                    "Bounds change between an env's versions, but check that no wrapper is missing."
                )
        require_same_actions(saved_space(self._archive.data["action_space"]), spec.action_space)
        if spec.masked and not self._archive.is_maskable:
            self._notes.append("It will obey the env's action masks, which it didn't in Stable-Baselines3.")
        if self._archive.is_maskable and not spec.masked:
            raise Mismatch("it was trained with action masks, and the env gives none")
        return groups[0]

    def _encoder_for(self, spec: Spec, net: NetConfig) -> str:
        """The choice under which the same leaves go through a CNN as did there."""
        theirs = {name for name in spec.leaves if goes_through_a_cnn(self._archive, name)}
        if not theirs:
            return "mlp"
        for encoder in ("auto", "cnn"):
            trial = net.model_copy(update={"encoder": encoder})
            ours = {name for name, leaf in spec.leaves.items() if reading_of(leaf, trial).form in ("image", "grid")}
            if ours == theirs:
                return encoder
        raise Refusal(f"it and rlcli would disagree on whether {min(ours ^ theirs)} goes through a CNN")

    def _fit_to_machine(self, tree: Tree, group: Group) -> None:
        """So that further training can start."""
        if not select(self._keys.changes, "env.n_envs"):
            # Stable-Baselines3 counts each agent of a game as an env.
            tree["env"]["n_envs"] = max(int(tree["env"]["n_envs"]) // len(group.agents), 1)
        if "buffer_size" in tree["algo"]:
            most = int(total_memory() / 2 / bytes_per_slot(fields_of(group.spec, {}, {})))
            if float(tree["algo"]["buffer_size"]) > most:
                tree["algo"]["buffer_size"] = most
                self._training_notes.append(f"algo.buffer_size is lowered to {most:,}, to fit this machine's memory.")

    def _note_training(self, draft: Draft, normalizer: Normalizer, has_images: bool) -> None:
        anew = ["The optimiser"]
        if "buffer_size" in draft.values["algo"]:
            anew.append("the replay with its random first steps")
        if normalizer.scales_rewards:
            anew.append("the scale of rewards")
        notes = [f"{', '.join(anew)} and any schedule start anew."]
        if self._algo in WITH_CRITICS:
            notes.append("init takes the actor alone. The critics start anew, so its score may fall until they learn.")
        differences = [*draft.differences, *(draft.with_images if has_images else [])]
        self._training_notes[:0] = [*notes, *(f"Differs: {difference}." for difference in differences)]


def _preset(tree: Tree, defaults: Tree, draft: Draft, changes: Tree) -> Tree:
    """What turns `defaults` into `tree`. It states the whole network and algorithm, and so needs no default."""
    wrappers = tree["env"]["wrappers"]
    removed = {name: None for name in defaults["env"]["wrappers"] if name not in wrappers}
    env = {key: tree["env"][key] for key in draft.values["env"] | changes.get("env", {}) if key != "wrappers"}
    if removed or wrappers:
        env["wrappers"] = removed | wrappers
    preset = {
        "steps": tree["steps"],
        "algo": {key: value for key, value in tree["algo"].items() if key not in ("name", "_target_")},
        "env": env,
        "net": tree["net"],
    }
    evaluation = {key: tree["eval"][key] for key in draft.values.get("eval", {}) | changes.get("eval", {})}
    return preset | ({"eval": evaluation} if evaluation else {})


def _save(out: Path, agent: StoredAgent, preset: Tree) -> None:
    try:
        with replacing(out.resolve()) as folder:
            agent.save(folder, score=None)
            text = f"# @package _global_\n# For training this agent further, with init.\n{to_yaml(preset)}"
            write_durably(folder / PRESET, text.encode())
    except OSError as error:
        raise UsageError(f"Can't write out={out}: {error.strerror}.") from None
    # Whatever code these name, the user typed.
    trust.vouch_for(agent.config)
    trust.vouch_for(read_file(out / PRESET, "zoo").values)
