"""A finding, and the overrides that several rules suggest."""

import shlex
from dataclasses import dataclass

from rlcli.base.trees import Tree
from rlcli.run.diagnosis.record import Record

# For each algorithm whose step size isn't Adam's `learning_rate`: the key, and a value that is usual for it.
_STEP_SIZES = {
    "acktr": ("kl_clip", 0.005),
    "ars": ("learning_rate", 0.1),
    "trpo": ("target_kl", 0.01),
    "vpg": ("policy_learning_rate", 3e-3),
}


@dataclass(frozen=True)
class Finding:
    # For scripts, so it never changes.
    name: str
    what: str
    evidence: str
    # The keys to set, all together, by their dotted names. Text among the values is in the overrides' grammar.
    changes: Tree

    @property
    def overrides(self) -> list[str]:
        return [
            f"{key}={str(value).lower() if isinstance(value, bool) else value}" for key, value in self.changes.items()
        ]

    @property
    def typed(self) -> str:
        """The overrides as a shell takes them."""
        return shlex.join(self.overrides)


def rounded(steps: float) -> int:
    return int(float(f"{steps:.2g}"))


def step_size(record: Record) -> tuple[str, float, float] | None:
    """The key that sets how far an update moves the policy, its value, and a usual one."""
    key, usual = _STEP_SIZES.get(record.algo["name"], ("learning_rate", 1e-3))
    return (key, record.setting(key), usual) if key in record.algo else None


def falling_from(start: float) -> str:
    return f"linear({start:.2g},0)"


def smaller_steps(record: Record) -> Tree:
    if not (found := step_size(record)):
        # An evolution strategy is steadied by a larger population.
        return {"env.n_envs": 2 * record.config.env.n_envs} | longer(record, 2)
    key, value, usual = found
    start = min(value / 3, usual)
    return {f"algo.{key}": float(f"{start:.2g}") if key == "target_kl" else falling_from(start)}


def longer(record: Record, times: int = 3) -> Tree:
    return {"steps": times * record.config.steps}


def more_exploration(record: Record) -> Tree:
    algo = record.algo
    changes: Tree = {}
    if "exploration_fraction" in algo:
        wanted = {"exploration_initial_eps": 1.0, "exploration_final_eps": 0.05, "exploration_fraction": 0.5}
    elif "ent_coef_init" in algo:
        changes = {} if algo["ent_coef"] == "auto" else {"algo.ent_coef": "auto"}
        # A learned temperature aims for an entropy of -1 for each action, unless it is told otherwise.
        changes |= {"algo.target_entropy": 0 if algo["target_entropy"] == "auto" and not changes else "auto"}
        wanted = {"ent_coef_init": 1.0}
    elif "noise_std" in algo:
        wanted = {"noise_std": max(0.3, min(2 * record.setting("noise_std"), 1))}
    elif "ent_coef" in algo:
        wanted = {"ent_coef": max(0.02, 3 * record.setting("ent_coef"))}
    else:
        wanted = {key: 3 * record.setting(key) for key in ("sigma", "delta_std") if key in algo}
    changes |= {f"algo.{key}": float(f"{value:.2g}") for key, value in wanted.items() if record.setting(key) < value}
    is_gaussian = record.has_continuous_actions and "gae_lambda" in algo and not algo.get("use_sde")
    if is_gaussian and record.config.net.log_std_init < -1 and not record.config.init:
        changes["net.log_std_init"] = 0
    return changes or smaller_steps(record)
