"""Figures from interleaved rounds, with their uncertainty."""

import math
import random
import statistics
from collections.abc import Callable

Samples = list[list[float]]  # for each case, a figure from each round
RESAMPLINGS = 2000


def medians(samples: Samples) -> list[float]:
    return [statistics.median(figures) for figures in samples]


def ratio(part: float, whole: float) -> float:
    return part / whole if whole > 0 else math.inf


def with_interval(samples: Samples, statistic: Callable[..., float], digits: int = 2) -> str:
    """A function of the cases' medians, and its 95% interval by a bootstrap that keeps each round together."""
    chance = random.Random(0)
    rounds = range(len(samples[0]))
    drawn = []
    for _ in range(RESAMPLINGS):
        chosen = chance.choices(rounds, k=len(rounds))
        drawn.append(statistic(*medians([[figures[index] for index in chosen] for figures in samples])))
    drawn.sort()
    low, high = drawn[RESAMPLINGS // 40], drawn[-RESAMPLINGS // 40]
    return f"{statistic(*medians(samples)):.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"
