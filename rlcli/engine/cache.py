"""Builds in the user's cache. Each is named by its C source, compiler and processor, so none can be stale."""

import contextlib
import ctypes
import functools
import hashlib
import os
import platform
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import filelock

from rlcli.base.console import waiting
from rlcli.base.files import cache_folder, write_atomically
from rlcli.engine.compiler import BuildError, Command, advice, compiled, compiler, flags, version


def libraries(step_source: str, step_name: str, is_small: bool) -> tuple[ctypes.CDLL, ctypes.CDLL]:
    """A step's library and the product kernel's. If both are missing, they are built at the same time."""
    if (command := compiler()) is None:
        raise BuildError(f"no C compiler was found. {advice()}")
    prelude, kernel = (Path(__file__).with_name(name).read_text("utf-8") for name in ("prelude.h", "product.c"))
    # After any AVX-512 arithmetic, some processors run everything a quarter slower for about a millisecond. A small
    # step, as in acting, would keep the env's code at that speed. The width of the vectors changes no result.
    avx512 = not (is_small and "avx512f" in processor())
    step = _Build(command, prelude + step_source, flags(fused_multiply_add=False, avx512=avx512))
    product = _Build(command, prelude + kernel, flags(fused_multiply_add=True, avx512=avx512))
    if missing := [build for build in (step, product) if not build.is_whole()]:
        with waiting(f"Building {step_name} for the native engine; later runs reuse it"), ThreadPoolExecutor() as pool:
            try:
                list(pool.map(_Build.make, missing))
            except OSError as error:
                raise BuildError(f"{error.strerror}: {error.filename}; RLCLI_CACHE sets the builds' folder") from error
    return step.load(), product.load()


def stored_builds() -> list[tuple[Path, list[Path]]]:
    """For each build, the file that was written or touched when it was last used, and all of its files."""
    by_name: dict[str, list[Path]] = {}
    for path in (cache_folder() / "builds").glob("*"):
        if re.fullmatch(r"[0-9a-f]{32}\.(so|sha256|lock)", path.name) and not path.is_symlink():
            by_name.setdefault(path.stem, []).append(path)
    # A lock alone is that of a build which is being made.
    made = [files for files in by_name.values() if any(path.suffix != ".lock" for path in files)]
    return [(max(files, key=lambda path: path.stat().st_mtime), files) for files in made]


class _Build:
    def __init__(self, command: Command, source: str, options: list[str]) -> None:
        self._recipe = command, source, options
        # Builds use every instruction that this processor has, and a home folder may be shared between machines.
        machine = version(command), processor(), sys.platform, platform.libc_ver()
        self.path = cache_folder() / "builds" / f"{_hash(repr((self._recipe, machine)).encode())[:32]}.so"
        self._checksum = self.path.with_suffix(".sha256")

    def is_whole(self) -> bool:
        with contextlib.suppress(OSError):
            return _hash(self.path.read_bytes()).encode() == self._checksum.read_bytes()
        return False

    def load(self) -> ctypes.CDLL:
        # This tells `rlcli clean` that the build is in use. A cache may be read-only.
        with contextlib.suppress(OSError):
            os.utime(self._checksum)
        try:
            return ctypes.CDLL(str(self.path))
        except OSError:
            if self.path.exists():
                raise
        # It was cleaned away a moment ago.
        self.make()
        return ctypes.CDLL(str(self.path))

    def make(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(self.path.with_suffix(".lock")):
            # Another run may have made it while this one waited.
            if not self.is_whole():
                library = compiled(*self._recipe)
                write_atomically(self.path, library)
                write_atomically(self._checksum, _hash(library))


@functools.cache
def processor() -> str:
    with contextlib.suppress(OSError, StopIteration), open("/proc/cpuinfo") as lines:
        return next(line for line in lines if line.startswith(("flags", "Features")))
    return f"{platform.machine()} {platform.processor()}"


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
