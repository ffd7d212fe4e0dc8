"""Reads step counts from standard input, and answers each with the seconds per step."""

import importlib
import os
import sys
import time
import warnings
from collections.abc import Callable
from dataclasses import replace

from ..workloads import WORKLOADS

# Takes about as many steps as it is asked for, and returns how many.
Train = Callable[[int], int]


def main() -> None:
    module, variant, name, activation, cores = sys.argv[1:]
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # Libraries print there too.
    warnings.simplefilter("ignore")
    prepare = importlib.import_module(f"benchmark.peers.{module}").prepare
    train: Train = prepare(replace(WORKLOADS[name], activation=activation), variant, int(cores))
    for _ in range(2):  # Compiling is not timed.
        train(3)
    for line in sys.stdin:
        start = time.perf_counter()
        steps = train(int(line))
        print((time.perf_counter() - start) / steps, file=answers, flush=True)


if __name__ == "__main__":
    main()
