"""What tracking costs a short run in a new folder: its speed and the whole command's time, on one core and on two.

The figures are medians of three, with a warm cache. Run it on an idle machine.

usage: python benchmarks/tracking.py
"""

from statistics import median

from measure import processor, rlcli

RUN = "train", "algo=ppo", "env=cartpole", "steps=20000"
REPEATS = 3


def measured(cores: int, is_tracked: bool) -> tuple[float, float]:
    """Steps/s in training, and the seconds from typing the command to its end."""
    # An empty address keeps the runs out of the user's own store.
    result, usage = rlcli(
        *RUN, f"tracking.mlflow={is_tracked}", cores=cores, MLFLOW_TRACKING_URI="", MLFLOW_REGISTRY_URI=""
    )
    return result["steps"] / result["train_seconds"], usage.seconds


def main() -> None:
    print(f"rlcli {' '.join(RUN)}, on {processor()}\n")
    # This fills the cache with the builds and an empty store.
    measured(2, is_tracked=True)
    print("| cores | steps/s, untracked | steps/s, tracked | command, untracked | command, tracked |")
    print("|---|---|---|---|---|")
    for cores in (1, 2):
        # In turn, so that a drift in the machine's speed falls on both.
        pairs = [(measured(cores, is_tracked=False), measured(cores, is_tracked=True)) for _ in range(REPEATS)]
        sides = list(zip(*pairs, strict=True))
        rates = [f"{median(rate for rate, _ in side):,.0f}" for side in sides]
        times = [f"{median(seconds for _, seconds in side):.1f} s" for side in sides]
        print(f"| {cores} | {' | '.join(rates + times)} |", flush=True)


if __name__ == "__main__":
    main()
