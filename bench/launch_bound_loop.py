"""The loop of torch_launch_bound.py, taking turns with other copies of itself. See Runner.samples_in_turns."""

import os
import statistics
import time

import torch

TURNS, OPERATIONS = 7, 6000


def microseconds_an_operation(tensor: torch.Tensor) -> float:
    start = time.perf_counter()
    for _ in range(OPERATIONS):
        tensor.add_(1)
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / OPERATIONS * 1e6


def main() -> None:
    tensor = torch.zeros(16, device="cuda")
    tensor.add_(1)
    os.sched_setaffinity(0, {int(os.environ["TURN_CORE"])})
    times = []
    with open(os.environ["TURN_FROM"], "rb", 0) as before, open(os.environ["TURN_TO"], "wb", 0) as after:
        for _ in range(1 + TURNS):
            before.read(1)
            times.append(microseconds_an_operation(tensor))
            after.write(b".")
        before.read(1)
        after.write(b".")
    print("us_per_op", statistics.median(times[1:]))


def run_at_depth(frames: int) -> None:
    """The loop's own stack has four frames."""
    if frames <= 4:
        main()
    else:
        run_at_depth(frames - 1)


if __name__ == "__main__":
    run_at_depth(int(os.environ.get("FRAMES", "4")))
