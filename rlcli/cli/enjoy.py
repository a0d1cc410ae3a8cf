"""Watch a policy in a window. With no display, or with video=, write a video instead.

For an env that can't render, this plots an episode's observations, actions, rewards and info.
"""

import contextlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from rlcli.api.playing import evaluator_for, title_of
from rlcli.base.console import note
from rlcli.base.files import RUNS, safe_name
from rlcli.base.settings import validate
from rlcli.base.trees import Tree
from rlcli.cli.command import Command
from rlcli.config.commands import EnjoyConfig

if TYPE_CHECKING:
    from rlcli.run.evaluation import Evaluator
    from rlcli.run.players import Player


def run(tree: Tree, config_dirs: Sequence[str] = ()) -> None:
    config = validate(EnjoyConfig, tree)
    evaluator = evaluator_for(config, config_dirs)
    from rlcli.envs.make import has_display
    from rlcli.report.video import NoPicture

    title = title_of(evaluator)
    file = RUNS / "videos" / f"{safe_name(title)}-{time.strftime('%Y%m%d-%H%M%S')}.mp4"
    if config.video is not None:
        file = Path(config.video).expanduser()
    in_window = config.video is None and has_display()
    try:
        _watch(evaluator, config.episodes, title, None if in_window else file)
    except NoPicture as error:
        note(f"{error} So an episode is plotted instead.")
        _plot(evaluator, config.episodes, title, file.with_suffix(".png"), in_window)
    else:
        if not in_window and config.video is None:
            note("There is no display, so this was filmed instead.")
        if not in_window:
            print(f"Wrote {file}")


def _watch(evaluator: "Evaluator[Player]", episodes: int | None, title: str, video: Path | None) -> None:
    from rlcli.report.video import Film, Window, WindowClosed
    from rlcli.run.evaluation import describe

    frame_rate = evaluator.layout.steps_per_second
    screen = Film(video, frame_rate) if video else Window(title, frame_rate)
    with contextlib.suppress(WindowClosed), contextlib.closing(screen):
        print(f"{title}: {describe(evaluator.play(episodes, screen.add))}")


def _plot(evaluator: "Evaluator[Player]", episodes: int | None, title: str, path: Path, in_window: bool) -> None:
    from rlcli.data.traces.tracer import Tracer
    from rlcli.report.traces import draw_episode
    from rlcli.report.video import show_picture
    from rlcli.run.evaluation import describe

    tracer = Tracer()
    print(f"{title}: {describe(evaluator.play(episodes, listener=tracer))}")
    draw_episode(path, tracer.rows, title)
    print(f"Wrote {path}", flush=True)
    # A script must not be left waiting for someone to close a window.
    if in_window and sys.stdout.isatty():
        show_picture(path, title)


COMMAND = Command(
    usage="rlcli enjoy [run=REF | algo=ALGO env=ENV] [episodes=N] [video=FILE.mp4|.gif] [eval.opponent=REF|human]",
    description=__doc__,
    run=lambda invocation: run(invocation.tree, invocation.composer.config_dirs),
    output_keys=("video",),
)
