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
from unittest import mock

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
        _hurried(),
    ):
        package = Path(scratch, "step.pt2")
        program = torch.export.export(traced.graph, traced.arguments)
        torch._inductor.aoti_compile_and_package(program, package_path=str(package), inductor_configs=dict(OPTIONS))
        return package.read_bytes()


@contextlib.contextmanager
def _hurried() -> Iterator[None]:
    """Savings for which AOTInductor has no option. None changes a result."""
    from torch._inductor import cpp_builder, cpu_vec_isa

    build, held = cpp_builder.CppBuilder.build, []

    def overlapped(builder: Any) -> None:
        """A step's wrapper comes before its kernels. Hold it back, and compile both at once."""
        held.append(builder)
        if (target := builder.get_target_file_path()).endswith(".wrapper.o"):
            _drop_input_checks(Path(target).with_suffix(".cpp"))
        else:
            with ThreadPoolExecutor(2 if target.endswith(".kernel.o") else 1) as pool:
                list(pool.map(build, held))
            held.clear()

    with (
        mock.patch.object(cpp_builder.CppBuilder, "build", overlapped),
        # Trial builds, for instructions that only its own matrix kernels use. Products go to BLAS instead.
        mock.patch.object(cpu_vec_isa.VecISA, "check_build", return_value=False),
    ):
        yield


def _drop_input_checks(wrapper: Path) -> None:
    """They are most of the wrapper's code, and run only under a debugging switch. Uncalled, they aren't compiled."""
    with contextlib.suppress(OSError):
        wrapper.write_bytes(
            wrapper.read_bytes().replace(b"__check_inputs_outputs(input_handles, output_handles);", b"")
        )
