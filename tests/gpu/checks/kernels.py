"""Every launch has its kernel's name and parameters, and those of C++ kernels are typed."""

import json
import re
from collections.abc import Iterator
from typing import Any

from harness.process import Failure, stream_lines
from harness.recording import Recording

# This kernel is extern "C" and comes without PTX, so only a formatter file knows its types.
CUPY_FORMATTERS = '[kernels.scale]\n0 = "pointer"\n1 = "f32"\n2 = "i32"\n'
BUILT_IN = {"int": int, "long": int, "unsigned int": int, "unsigned long": int, "float": (int, float), "bool": bool}


def _launches(value: Any) -> Iterator[dict[str, Any]]:
    """The arguments or structs that hold a kernel's parameters."""
    if isinstance(value, dict):
        if "kernelParams" in value:
            yield value
        for child in value.values():
            yield from _launches(child)


def _describe(launch: dict[str, Any]) -> tuple[str, list[Any]]:
    kernel = launch.get("f") or launch.get("func") or launch.get("kern")
    extra = launch.get("extra") or {}
    parameters = launch["kernelParams"] or extra.get("CU_LAUNCH_PARAM_BUFFER_POINTER") or []
    if not isinstance(kernel, dict) or not kernel.get("name"):
        raise Failure(f"a launch has no name\n{launch!s:.600}")
    if not isinstance(parameters, list) or (not parameters and not kernel["name"].endswith("()")):
        raise Failure(f"a launch has no parameters\n{launch!s:.600}")
    return kernel["name"], parameters


def _check_first_parameter(name: str, parameters: list[Any]) -> bool:
    """True if the signature starts with a built-in type. The value must then be of it."""
    first = re.search(r">\(([a-z ]+)[,)][^>]*(<.*>)?[^>]*$", name)
    if not first or first[1] not in BUILT_IN:
        return False
    if not isinstance(parameters[0], BUILT_IN[first[1]]):  # type: ignore[arg-type]
        raise Failure(f"{parameters[0]!r} is no {first[1]}\n{name:.300}")
    return True


def check(recording: Recording) -> str:
    formatters = recording.folder / "formatters.toml"
    formatters.write_text(CUPY_FORMATTERS)
    launches = typed = in_extra = 0
    kernels: dict[str, list[Any]] = {}
    for line in stream_lines([recording.cudump.program, "show", recording.trace, "--json", "--formatters", formatters]):
        if b'"kernelParams"' not in line:
            continue
        for launch in _launches(json.loads(line)["args"]):
            name, parameters = _describe(launch)
            launches += 1
            in_extra += bool(launch.get("extra"))
            typed += name not in kernels and _check_first_parameter(name, parameters)
            kernels[name] = parameters
    if not launches:
        raise Failure("no launch")
    if recording.workload == "cupy_libs" and kernels["scale"][1:] != [2.5, 4096]:
        raise Failure(f"scale has the parameters {kernels['scale']}")
    if recording.workload.startswith("torch") and not typed:
        raise Failure("no PyTorch kernel has a typed scalar")
    return f"{launches} launches ({in_extra} through extra) of {len(kernels)} kernels, all with name and parameters"
