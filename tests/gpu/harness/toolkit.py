"""Finding the GPU, the CUDA toolkit and CUPTI, and compiling against them."""

import ctypes
import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from harness.process import Failure, run


def why_no_gpu() -> str | None:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return "no NVIDIA driver (libcuda.so.1) is installed"
    status = driver.cuInit(0)
    return f"the driver finds no usable GPU (cuInit returns {status})" if status else None


def _roots() -> Iterator[Path]:
    """Toolkits first, then NVIDIA's pip packages, which may hold the only CUPTI."""
    toolkits = [Path(home)] if (home := os.environ.get("CUDA_HOME")) else []
    if nvcc := shutil.which("nvcc"):
        toolkits.append(Path(nvcc).resolve().parent.parent)
    for toolkit in [*toolkits, Path("/usr/local/cuda")]:
        yield from (toolkit, toolkit / "extras/CUPTI", *toolkit.glob("targets/*"))
    for folder in sys.path:
        yield from sorted(Path(folder).glob("nvidia/*"))


def _find(*patterns: str) -> Path:
    for root in _roots():
        for pattern in patterns:
            if found := sorted(root.glob(pattern)):
                return found[0]
    raise Failure(f"no {patterns[0]} under CUDA_HOME, beside nvcc, or in NVIDIA's pip packages")


def cuda_include() -> Path:
    return _find("include/cuda.h").parent


def compile_cuda(source: Path, folder: Path, *options: str) -> Path:
    program = folder / source.stem
    run([_find("bin/nvcc"), "-O2", "-arch=native", "-cudart=static", *options, source, "-o", program]).checked()
    return program


def compile_cupti_tool(source: Path, folder: Path) -> Path:
    """Builds a library for CUDA_INJECTION64_PATH."""
    tool = folder / f"{source.stem}.so"
    # Linked by path, because the pip packages have no libcupti.so.
    cupti = _find("lib*/libcupti.so*", "lib/*/libcupti.so*")
    includes = [f"-I{_find('include/cupti.h').parent}", f"-I{cuda_include()}"]
    run(
        ["gcc", "-O2", "-shared", "-fPIC", *includes, source, cupti, f"-Wl,-rpath,{cupti.parent}", "-o", tool]
    ).checked()
    return tool


def find_sanitizer() -> Path | None:
    if on_path := shutil.which("compute-sanitizer"):
        return Path(on_path)
    try:
        return _find("bin/compute-sanitizer", "compute-sanitizer/compute-sanitizer")
    except Failure:
        return None
