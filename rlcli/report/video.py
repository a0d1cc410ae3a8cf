"""Frames from an env, streamed to a video file or shown in a window."""

import contextlib
import os
import subprocess
from pathlib import Path
from typing import Protocol

import numpy as np

from rlcli.base.errors import RunError, UsageError
from rlcli.envs.batches.values import as_array

# One palette for each frame: a palette for the whole clip would hold every frame in memory.
_ENCODINGS = {
    ".mp4": ["-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-pix_fmt", "yuv420p", "-preset", "veryfast", "-f", "mp4"],
    ".gif": ["-vf", "split[a][b];[a]palettegen=stats_mode=single[p];[b][p]paletteuse=new=1:dither=none", "-f", "gif"],
}
# Players slow a faster GIF down.
_MAX_GIF_RATE = 50


class NoPicture(RunError):
    """The env can't render."""


class Renderable(Protocol):
    def render(self) -> object: ...


def frame_of(env: Renderable) -> np.ndarray:
    """`[height, width, 3]` in uint8. Of a batched env, it is the first copy's."""
    try:
        frame = as_array(env.render()) if hasattr(env, "render") else None
    except NotImplementedError:
        frame = None
    if (isinstance(frame, tuple | list) and frame) or (isinstance(frame, np.ndarray) and frame.ndim == 4):
        frame = as_array(frame[0])
    if not isinstance(frame, np.ndarray) or frame.ndim not in (2, 3):
        raise NoPicture("The env's render() gives no picture for render_mode='rgb_array'.")
    # An alpha channel is dropped, and a grey picture is repeated for each colour.
    channels = np.atleast_3d(frame)[..., :3]
    return np.ascontiguousarray(np.broadcast_to(channels, (*frame.shape[:2], 3)), np.uint8)


class Film:
    """Frames go straight to ffmpeg, so memory stays flat. The file appears only once it is whole."""

    def __init__(self, path: Path, rate: float) -> None:
        if path.suffix.lower() not in _ENCODINGS:
            raise UsageError(f"video={path} should end in .mp4 or .gif.")
        self.path = path
        # Absolute, since frames are added while the env has its own working folder.
        self._draft = path.absolute().with_name(f".{path.name}.part")
        self._rate = min(rate, _MAX_GIF_RATE) if path.suffix.lower() == ".gif" else rate
        self._encoder: subprocess.Popen[bytes] | None = None

    def add(self, env: Renderable) -> None:
        frame = frame_of(env)
        if self._encoder is None:
            self._shape = frame.shape
            self._encoder = self._start(*frame.shape[:2])
        if frame.shape != self._shape:
            raise RunError(f"The env's frames changed size, from {self._shape} to {frame.shape}.")
        assert self._encoder.stdin is not None
        self._encoder.stdin.write(frame.tobytes())

    def _start(self, height: int, width: int) -> subprocess.Popen[bytes]:
        import imageio_ffmpeg

        self._draft.parent.mkdir(parents=True, exist_ok=True)
        source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-r", str(self._rate), "-i", "-"]
        target = [*_ENCODINGS[self.path.suffix.lower()], "-threads", "1", f"file:{self._draft}"]
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-loglevel", "fatal", *source, *target]
        # In its own session, so that Ctrl-C lets it finish the file.
        return subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=os.name == "posix")

    def close(self) -> None:
        if self._encoder is not None:
            self._encoder.communicate()
            if self._encoder.returncode:
                self._draft.unlink(missing_ok=True)
                raise RunError(f"ffmpeg couldn't write {self.path}.")
            self._draft.replace(self.path)


class WindowClosed(BaseException):
    """Like KeyboardInterrupt, it is the viewer's wish and not a fault of the env."""


class Window:
    def __init__(self, title: str, rate: float) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        import pygame

        self._title = title
        self._rate = rate
        self._clock = pygame.time.Clock()
        self._window: pygame.Window | None = None

    def add(self, env: Renderable) -> None:
        self.show(frame_of(env))

    def show(self, frame: np.ndarray) -> None:
        import pygame

        picture = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
        # An env that closes may shut pygame down.
        if self._window is None or not pygame.display.get_init():
            pygame.display.init()
            zoom = max(600 // max(picture.get_size()), 1)
            self._window = pygame.Window(self._title, (picture.get_width() * zoom, picture.get_height() * zoom))
        surface = self._window.get_surface()
        surface.blit(pygame.transform.scale(picture, surface.get_size()), (0, 0))
        self._window.flip()
        for event in pygame.event.get():
            if event.type in (pygame.QUIT, pygame.WINDOWCLOSE) or getattr(event, "key", None) == pygame.K_ESCAPE:
                raise WindowClosed
        self._clock.tick(self._rate)

    def close(self) -> None:
        import pygame

        pygame.display.quit()


def show_picture(png: Path, title: str) -> None:
    """In a window, until that is closed."""
    from matplotlib.image import imread

    frame = (imread(png)[..., :3] * 255).astype(np.uint8)
    with contextlib.suppress(WindowClosed), contextlib.closing(Window(title, rate=10)) as window:
        while True:
            window.show(frame)
