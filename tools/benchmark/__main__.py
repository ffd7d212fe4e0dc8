"""The command line of tools/bench."""

import argparse
import importlib.metadata
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from . import (
    accuracy,
    arithmetic,
    around_training,
    bindings,
    chart,
    compare,
    factoring,
    inference,
    release,
    scaling,
    second_order,
    size,
    studies,
    surrogates,
    tuning,
)
from .engine import BUILD, yardstick
from .workloads import WORKLOADS

STUDIES = {
    study.__name__: study
    for study in (
        studies.cores,
        arithmetic.activations,
        arithmetic.bf16,
        studies.steady,
        studies.whole,
        studies.backends,
        studies.threads,
        studies.tiles,
        studies.sweep,
        studies.saving,
        second_order.lm,
        second_order.lm_scaling,
        second_order.soap,
        tuning.tune_noisy,
        tuning.tune_smooth,
        surrogates.engine,
        surrogates.slopes,
        surrogates.arrhenius,
        surrogates.intervals,
        release.release,
        around_training.loading,
        around_training.streaming,
        around_training.planning,
        size.members,
        bindings.python,
        bindings.parquet,
        inference.predicting,
        inference.exported,
        factoring.qr,
        factoring.svd,
        factoring.sparse,
        factoring.flat,
        factoring.decades,
        factoring.taller,
    )
}


def describe_setting() -> None:
    print(subprocess.check_output([BUILD / "mlptrain", "--version"], text=True), end="")
    packages = ("jax", "torch", "tensorflow", "keras", "scikit-learn", "scipy", "catboost")
    print(", ".join(f"{name} {importlib.metadata.version(name)}" for name in packages))
    peak, sgemm = yardstick("peak"), yardstick("sgemm")
    print(
        f"One core: FMA peak {peak:.0f} GFLOP/s, OpenBLAS sgemm {sgemm:.0f} GFLOP/s\n", flush=True
    )


def main() -> None:
    lines = [f"  {name:<9} {study.__doc__}" for name, study in STUDIES.items()]
    lines.append(f"  {'scaling':<9} {scaling.__doc__}")
    lines.append(f"  {'accuracy':<9} {accuracy.__doc__}")
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description="Times mlptrain. Leave the machine otherwise idle.",
        epilog="\n".join(["studies:", f"  {'peers':<9} {compare.__doc__}", *lines]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "study", nargs="?", default="peers", choices=["peers", *STUDIES, "scaling", "accuracy"]
    )
    parser.add_argument("--workloads", nargs="+", default=list(WORKLOADS), choices=list(WORKLOADS))
    parser.add_argument("--activation", default="relu", choices=["relu", "tanh", "gelu", "silu"])
    parser.add_argument("--rounds", type=int, default=5, help="at least 2; default 5")
    parser.add_argument("--cores", type=int, default=1, help="for peers; default 1")
    parser.add_argument(
        "--chart", type=Path, help="for peers, scaling and accuracy: an .svg or .png"
    )
    arguments = parser.parse_args()
    if arguments.rounds < 2:
        parser.error("a spread needs at least 2 rounds")
    workloads = [
        replace(WORKLOADS[name], activation=arguments.activation) for name in arguments.workloads
    ]

    describe_setting()
    with tempfile.TemporaryDirectory() as folder:
        if arguments.study == "scaling":
            points = scaling.measure(Path(folder))
            scaling.report(points)
            if arguments.chart:
                scaling.draw(points, arguments.chart)
            return
        if arguments.study == "accuracy":
            fits = accuracy.measure(Path(folder))
            accuracy.report(fits)
            if arguments.chart:
                accuracy.draw(fits, arguments.chart)
            return
        if arguments.study in STUDIES:
            STUDIES[arguments.study](workloads, arguments.rounds, Path(folder))
            return
        results = {
            workload.name: compare.measure(
                workload, arguments.cores, arguments.rounds, Path(folder)
            )
            for workload in workloads
        }
    compare.report(results, arguments.cores)
    if arguments.chart:
        chart.draw(results, arguments.chart)


main()
