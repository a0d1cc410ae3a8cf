"""Watch an agent in a window. With no display, or with video=, write a video instead."""

import contextlib
import time
from pathlib import Path

from rlcli import api
from rlcli.base.console import note
from rlcli.base.files import RUNS, safe_name
from rlcli.base.trees import Tree

USAGE = "rlcli enjoy [run=REF | algo=ALGO env=ENV] [episodes=N] [video=FILE.mp4|.gif] [eval.opponent=REF|human]"


def run(tree: Tree) -> None:
    from rlcli.envs.make import has_display
    from rlcli.report.video import Film, Window, WindowClosed
    from rlcli.run.evaluation import describe

    evaluator = api.evaluator_from(tree)
    config, rate = evaluator.agent.run_config, evaluator.layout.steps_per_second
    title = f"{config.algo['name']} on {config.env.name}"
    video = None if tree["video"] is None else Path(str(tree["video"])).expanduser()
    if video is None and not has_display():
        note("There is no display, so this is filmed instead.")
        video = RUNS / "videos" / f"{safe_name(title)}-{time.strftime('%Y%m%d-%H%M%S')}.mp4"
    with (
        contextlib.suppress(WindowClosed),
        contextlib.closing(Film(video, rate) if video else Window(title, rate)) as screen,
    ):
        print(f"{title}: {describe(evaluator.play(watch=screen.add))}")
    if video:
        print(f"Wrote {video}")
