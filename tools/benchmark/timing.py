"""Interleaved rounds, and how their results are printed."""

import statistics
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Protocol

Samples = dict[str, list[float]]


class Contender(Protocol):
    def seconds_per_step(self, steps: int, /) -> float: ...


def calibrated(contender: Contender, seconds: float) -> Callable[[], float]:
    """A measurement that takes about this long. Finding its step count is also the warm-up."""
    steps = 4
    while (each := contender.seconds_per_step(steps)) * steps < seconds / 10:
        steps *= 10
    return partial(contender.seconds_per_step, max(4, round(seconds / each)))


def interleave(measures: Mapping[str, Callable[[], float]], rounds: int) -> Samples:
    """Takes each measurement once a round, so that a slow spell of the machine hits all alike."""
    samples: Samples = {name: [] for name in measures}
    for number in range(rounds):
        for name in list(measures)[:: -1 if number % 2 else 1]:
            samples[name].append(measures[name]())
    return samples


def ratio(above: Sequence[float], below: Sequence[float]) -> float:
    """The median of the ratios within each round."""
    return statistics.median(a / b for a, b in zip(above, below, strict=True))


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def with_spread(values: Sequence[float], unit: float = 1) -> str:
    """The median, and half the distance between the quartiles as a share of it."""
    median = statistics.median(values)
    low, _, high = statistics.quantiles(values, n=4, method="inclusive")
    return f"{number(median / unit)} ±{(high - low) / 2 / median:.0%}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """As Markdown, ready for the docs."""
    rule = ["---"] + ["--:"] * (len(header) - 1)
    for row in (header, rule, *rows):
        print("| " + " | ".join(row) + " |")
    print(flush=True)
