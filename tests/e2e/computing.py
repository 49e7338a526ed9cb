"""Recording tests/programs/computes.cpp, whose kernels the simulator runs on the host."""

from helpers import PROGRAMS, cudump, notices, record

KERNELS = {"CUDUMP_SIM_KERNELS": PROGRAMS / "host_kernels.so"}


def compute(*steps, options, folder="trace", status=0, **variables):
    return record("computes", *steps, options=options, folder=folder, status=status, env=KERNELS | variables)


def capture(step, *choices, options=(), **arguments):
    words = [word for choice in choices or ["*"] for word in ("--capture", choice)]
    return compute(step, options=[*words, *options], **arguments)


def replay(*options, status=0, folder="trace", **variables):
    return cudump("replay", folder, "--sim", *options, status=status, env=KERNELS | variables)


def launches(folder="trace"):
    lines = replay("--list", folder=folder).stdout.splitlines()
    return [line.split(": ")[1].split(",")[0] for line in lines if line.startswith("launch ")]


def told(trace):
    """What `run` said, after the notice of the simulator."""
    return notices(trace.run.stderr)[1:]
