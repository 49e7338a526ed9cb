"""Recording tests/programs/computes.cpp, whose kernels the simulator runs on the host."""

from helpers import PROGRAMS, cudump, notices, record

KERNELS = {"CUDUMP_SIM_KERNELS": PROGRAMS / "host_kernels.so"}
SPOILING_DRIVER = PROGRAMS / "spoiling_driver.so"


def compute(*steps, options, folder="trace", status=0, **variables):
    return record("computes", *steps, options=options, folder=folder, status=status, env=KERNELS | variables)


def capture(step, *choices, options=(), **arguments):
    words = [word for choice in choices or ["*"] for word in ("--capture", choice)]
    return compute(step, options=[*words, *options], **arguments)


def replay(*options, status=0, folder="trace", **variables):
    return cudump("replay", folder, "--sim", *options, status=status, env=KERNELS | variables)


def replayable(*steps, options=(), **arguments):
    return compute(*steps, options=["--replayable", *options], **arguments)


def on_spoiling_driver(command, *options, status, kernel="scale", offset=20):
    """The simulator, but each launch of the kernel is off by one bit."""
    env = KERNELS | {"SPOILT_KERNEL": kernel, "SPOILT_OFFSET": offset}
    return cudump(command, "trace", "--driver", SPOILING_DRIVER, *options, status=status, env=env)


def launches(folder="trace"):
    lines = replay("--list", folder=folder).stdout.splitlines()
    return [line.split(": ")[1].split(",")[0] for line in lines if line.startswith("launch ")]


def told(trace):
    """What `run` said, after the notice of the simulator."""
    return notices(trace.run.stderr)[1:]
