"""Finding a C compiler, and calling it."""

import functools
import importlib.util
import os
import platform
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

Command = tuple[str, ...]

_VARIABLES = "CC", "CXX"
# No fast-math: these keep IEEE results, and only let the compiler vectorise square roots and selections.
_FLAGS = "-O2", "-fopenmp-simd", "-fno-math-errno", "-fno-trapping-math", "-fwrapv", "-fno-strict-aliasing", "-w"
# The last stops gcc from leaving some multiply-adds unfused on some processors, such as AMD's Zen, which would round
# differently there. Clang ignores it.
_X86_FLAGS = "-march=native", "-mprefer-vector-width=512", "--param=avoid-fma-max-bits=0"


class BuildError(Exception):
    pass


def compiler() -> Command | None:
    """The one that `CC` or `CXX` names; or else the system's; or else Zig's, from the `compiler` extra."""
    for variable in _VARIABLES:
        chosen = os.environ.get(variable)
        if not chosen:
            continue
        # It is a path, which may hold spaces, or a command such as `ccache gcc`.
        words = [chosen] if shutil.which(chosen) else shlex.split(chosen)
        return tuple(words) if words and shutil.which(words[0]) else None
    for name in ("cc", "gcc", "clang"):
        if path := shutil.which(name):
            return (path,)
    return (sys.executable, "-m", "ziglang", "cc") if importlib.util.find_spec("ziglang") else None


def advice() -> str:
    """What to do when `compiler` finds none."""
    for name in _VARIABLES:
        if os.environ.get(name):
            return f"{name}={os.environ[name]} is not a program here. Correct it, or unset it."
    return 'Install gcc or clang, or in rlcli\'s checkout run: pip install ".[compiler]"'


@functools.cache
def version(command: Command) -> str:
    return _run([*command, "--version"]).partition("\n")[0]


def flags(fused_multiply_add: bool, avx512: bool = True) -> list[str]:
    """With `fused_multiply_add`, the compiler joins a product and a sum into one instruction wherever it can."""
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    # Every 64-bit Arm processor has NEON.
    instructions = list(_X86_FLAGS) if is_x86 else []
    if not avx512:
        instructions.append("-mno-avx512f")
    return [*_FLAGS, *instructions, f"-ffp-contract={'fast' if fused_multiply_add else 'off'}"]


def compiled(command: Command, source: str, options: Sequence[str]) -> bytes:
    """A shared library."""
    with tempfile.TemporaryDirectory() as scratch:
        code, library = Path(scratch, "step.c"), Path(scratch, "step.so")
        code.write_text(source, "utf-8")
        _run([*command, *options, "-shared", "-fPIC", "-x", "c", str(code), "-o", str(library), "-lm"])
        return library.read_bytes()


def _run(words: list[str]) -> str:
    done = subprocess.run(words, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    if done.returncode:
        lines = done.stderr.strip().splitlines()
        cause = next((line for line in lines if "error" in line), lines[0] if lines else "no message")
        raise BuildError(f"the C compiler, {words[0]}, failed with exit code {done.returncode}: {cause}")
    return done.stdout
