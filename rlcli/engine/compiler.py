"""From a traced graph to a package of machine code, by AOTInductor and the system's C++ compiler."""

import contextlib
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from rlcli.engine.trace import Trace

# Probing the vector instructions and precompiling headers cost more than they save over a few builds.
OPTIONS: dict[str, Any] = {"cpp.vec_isa_ok": True, "aot_inductor.precompile_headers": False}
# Both only lengthen a build: `Step` matches every call to its shapes.
OPTIONS |= {"aot_inductor.enable_line_tables": False, "size_asserts": False}


def compiler() -> str | None:
    default = {"win32": "cl", "darwin": "clang++"}.get(sys.platform, "g++")
    return shutil.which(os.environ.get("CXX", default))


def compiled(traced: Trace) -> bytes:
    import torch._inductor

    # The compiler's scratch files are of no use once the package exists. Building must not draw from torch's stream.
    with (
        tempfile.TemporaryDirectory() as scratch,
        torch._inductor.utils.fresh_cache(dir=scratch),
        torch.random.fork_rng(devices=[]),
        warnings.catch_warnings(action="ignore"),
        _side_by_side(),
    ):
        package = Path(scratch, "step.pt2")
        program = torch.export.export(traced.graph, traced.arguments)
        torch._inductor.aoti_compile_and_package(program, package_path=str(package), inductor_configs=dict(OPTIONS))
        return package.read_bytes()


@contextlib.contextmanager
def _side_by_side() -> Iterator[None]:
    """AOTInductor compiles a step's wrapper and then its kernels. Hold the first back, and compile both at once."""
    from torch._inductor import cpp_builder

    kind: Any = cpp_builder.CppBuilder
    build, held = kind.build, []

    def overlapped(builder: Any) -> None:
        held.append(builder)
        if not (target := builder.get_target_file_path()).endswith(".wrapper.o"):
            with ThreadPoolExecutor(2 if target.endswith(".kernel.o") else 1) as pool:
                list(pool.map(build, held))
            held.clear()

    kind.build = overlapped
    try:
        yield
    finally:
        kind.build = build
