"""Whether ten minutes of tuning pay, on eight tasks that were fixed before any was tuned. A stopped command continues.

Each study is typed in an empty folder, with an empty build cache, on a seed that is drawn for it.
The first release runs from CHECKOUT. It has no objective=time, so it looks for a higher score on those tasks too. Its
`time` covers the search alone, which therefore gets half.

usage: python benchmarks/studies.py FOLDER rlcli|random
       python benchmarks/studies.py FOLDER release CHECKOUT
"""

import secrets
import shutil
import sys
from pathlib import Path

from measure import RLCLI, run

from rlcli.base.files import read_json, write_json

SECONDS = 600
# With the score to reach, where the objective is time.
TASKS = {
    "algo=ppo env=Reacher-v5 steps=60000": None,
    "algo=ppo env=minatar steps=50000": None,
    "algo=ppo_lstm env=count_recall_popgym steps=60000": None,
    "algo=ppo env=simple_spread steps=20000": None,
    "algo=ppo env=InvertedDoublePendulum-v5 steps=150000": 9000,
    "algo=ppo env=minigrid_door_key steps=60000": 0.9,
    "algo=td3 env=InvertedPendulum-v5 steps=20000": 950,
    "algo=pqn env=acrobot steps=100000": -100,
}
# How the first release names the envs that it has no file for.
FIRST_NAMES = {
    "env=minatar": "env=minatar.gym:BaseEnv +env.kwargs.game=breakout +env.kwargs.use_minimal_action_set=true",
    "env=count_recall_popgym": "env=popgym:popgym-CountRecallEasy-v0",
    "env=minigrid_door_key": "env=minigrid_empty env.id=MiniGrid-DoorKey-5x5-v0",
}
TUNERS = {
    "rlcli": [f"time={SECONDS}"],
    "random": [f"time={SECONDS}", "sampler=random", "starts=0", "extra_seeds=0"],
    "release": [f"time={SECONDS // 2}"],
}


def studied(home: Path, words: list[str], environment: dict[str, str]) -> dict:
    if not (home / "figures.json").is_file():
        shutil.rmtree(home, ignore_errors=True)
        home.mkdir(parents=True)
        seed = secrets.randbelow(1_000_000)
        command = [*RLCLI, "tune", *words, "zoo=none", f"seed={seed}", "out=study"]
        usage = run(command, home, None, RLCLI_CACHE=str(home / "cache"), **environment)
        (home / "log.txt").write_text(usage.output)
        write_json(home / "figures.json", read_json(home / "study/result.json") | {"seed": seed, "s": usage.seconds})
    return read_json(home / "figures.json")


def row(task: str, figures: dict) -> str:
    finding = f"{figures['baseline']['mean']:.4g} to {figures['tuned']['mean']:.4g}"
    if times := figures.get("time"):
        before, after = times["baseline"], times["tuned"]
        measured = 1 - after["seconds"] / before["seconds"]
        finding = (
            f"saves {times['saving']:.0%} ({measured:.0%} measured); {before['reached']} to {after['reached']} seeds"
        )
    verdict = "**gain**" if figures["improved"] else "none"
    trials = sum(figures["trials"].values())
    return f"| `{task}` | {figures['seed']} | {trials} | {figures['s']:.0f} | {verdict} | {finding} |"


if __name__ == "__main__":
    folder, tuner, *checkout = sys.argv[1:]
    environment = {"PYTHONPATH": str(Path(checkout[0]).absolute())} if tuner == "release" else {}
    for number, (task, target) in enumerate(TASKS.items()):
        objective = ["objective=time", f"target={target}"] if target and tuner != "release" else []
        home = Path(folder, f"{tuner}-{number}").absolute()
        typed = " ".join(FIRST_NAMES.get(word, word) for word in task.split()) if tuner == "release" else task
        print(row(task, studied(home, [*typed.split(), *objective, *TUNERS[tuner]], environment)), flush=True)
