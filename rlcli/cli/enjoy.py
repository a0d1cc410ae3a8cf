"""Watch an agent in a window. With no display, or with video=, write a video instead."""

import contextlib
import time
from pathlib import Path

from rlcli import api
from rlcli.base.console import note
from rlcli.base.files import RUNS, safe_name
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import EnjoyConfig


def run(tree: Tree) -> None:
    config = validate(EnjoyConfig, tree)
    evaluator = api.evaluator_for(config)
    from rlcli.envs.make import has_display
    from rlcli.report.video import Film, Window, WindowClosed
    from rlcli.run.evaluation import describe

    run_config = evaluator.agent.run_config
    title = f"{run_config.algo['name']} on {run_config.env.name}"

    video = None
    if config.video is not None:
        video = Path(config.video).expanduser()
    elif not has_display():
        note("There is no display, so this is filmed instead.")
        video = RUNS / "videos" / f"{safe_name(title)}-{time.strftime('%Y%m%d-%H%M%S')}.mp4"

    frame_rate = evaluator.layout.steps_per_second
    screen = Film(video, frame_rate) if video else Window(title, frame_rate)
    with contextlib.suppress(WindowClosed), contextlib.closing(screen):
        result = evaluator.play(watch=screen.add)
        print(f"{title}: {describe(result)}")
    if video:
        print(f"Wrote {video}")


COMMAND = Command(
    usage="rlcli enjoy [run=REF | algo=ALGO env=ENV] [episodes=N] [video=FILE.mp4|.gif] [eval.opponent=REF|human]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree),
    output_key="video",
)
