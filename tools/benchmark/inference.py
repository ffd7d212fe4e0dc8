"""Predictions by the library and by exported code, beside ONNX Runtime."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .engine import BUILD, ROOT, Engine, Layout, pinned
from .timing import print_table, ratio, with_spread
from .workloads import WORKLOADS, Workload

HERE = Path(__file__).parent
RADIATION = Workload("radiation", (242, 128, 128, 122), 64, 4096, "silu")


def export(workload: Workload, scratch: Path, *suffixes: str) -> Path:
    """Trains a model briefly, and exports it as net.onnx and in these other formats."""
    engine = Engine(workload, Layout(), scratch)
    engine.seconds_per_step(100, "data.scale=standard")
    model = engine.output / "model.h5"
    for suffix in ("onnx", *suffixes):
        command = [f"{BUILD}/mlptrain", "export", str(model), "-o", f"{scratch}/net.{suffix}"]
        subprocess.run(command, check=True, capture_output=True)
    return model


def link(workload: Workload, scratch: Path, call: str, *parts: str) -> Path:
    """Builds predicting.c, to time the function `call` of these further objects."""
    runtime = Path(os.environ["MLPTRAIN_ONNXRUNTIME"])
    headers = next(runtime.rglob("onnxruntime_c_api.h")).parent
    command = ["cc", "-O2", str(HERE / "predicting.c"), *parts, "-o", call, f"-D{call}"]
    command += [f"-DINPUTS={workload.widths[0]}", f"-DOUTPUTS={workload.widths[-1]}"]
    command += [f"-I{ROOT}/include", f"-I{headers}", f"-Wl,-rpath,{runtime}/lib:{BUILD}"]
    command += [f"{runtime}/lib/libonnxruntime.so", f"{BUILD}/libmlptrain.so", "-lm"]
    subprocess.run([*command, "-Wl,--allow-shlib-undefined"], check=True, cwd=scratch)
    return scratch / call


def race(program: Path, model: Path, rows: int, rounds: int, unit: float) -> list[str]:
    call = [*pinned(1), str(program), str(model), str(program.with_name("net.onnx")), str(rows)]
    pairs = [subprocess.check_output(call).split() for _round in range(rounds)]
    ours, theirs = ([float(pair[side]) for pair in pairs] for side in (0, 1))
    return [with_spread(ours, unit), with_spread(theirs, unit), f"{ratio(theirs, ours):.2f}×"]


def predicting(_: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """One call of mlptrain_predict on net5, beside one of an ONNX Runtime session."""
    model = export(WORKLOADS["net5"], scratch)
    program = link(WORKLOADS["net5"], scratch, "LIBRARY")
    print_table(
        ["Rows", "mlptrain, µs", "ONNX Runtime, µs", "Speed-up"],
        [[f"{rows:,}", *race(program, model, rows, rounds, 1e-6)] for rows in (1, 256, 100_000)],
    )


def exported(_: Sequence[Workload], rounds: int, scratch: Path) -> None:
    """The exported C and Fortran of a radiation network, beside ONNX Runtime."""
    model = export(RADIATION, scratch, "c", "f90")
    table = []
    for language, compiler, sources, libraries in (
        ("C", "cc", ["net.c"], []),
        ("Fortran", "gfortran", ["net.f90", str(HERE / "predicting.f90")], ["-lgfortran"]),
    ):
        subprocess.run([compiler, "-O2", "-march=native", "-c", *sources], check=True, cwd=scratch)
        parts = [f"{Path(source).stem}.o" for source in sources] + libraries
        for call, rows, title in (
            ("BATCH", 1024, "`net_batch`, 1,024 rows"),
            ("SINGLE", 1, "`net`"),
        ):
            program = link(RADIATION, scratch, call, *parts)
            table.append([f"{language}, {title}", *race(program, model, rows, rounds, 1e-6 * rows)])
    print_table(["µs a row", "Exported", "ONNX Runtime", "Speed-up"], table)
