"""The Python package, and the files of its users."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from .engine import BUILD, environment, pinned
from .timing import interleave, print_table, ratio, with_spread
from .workloads import Workload

SCRIPT = str(Path(__file__).with_name("peers") / "in_notebook.py")
MODULES = ("mlptrain", "sklearn.neural_network")


def run_python(*words: str) -> str:
    command = [*pinned(1), os.environ["MLPTRAIN_PYTHON"], *words]
    settings = environment(1) | {"PYTHONPATH": str(BUILD / "python")}
    return subprocess.check_output(command, env=settings, text=True)


def seconds_to_fit(rows: int, epochs: int, module: str) -> float:
    return float(run_python(SCRIPT, "fit", str(rows), str(epochs), module))


def seconds_to_import(module: str) -> float:
    start = time.perf_counter()
    run_python("-c", f"import {module}")
    return time.perf_counter() - start


def python(_: Sequence[Workload], rounds: int, __: Path) -> None:
    """The package's fit and import, beside scikit-learn's."""
    tasks: dict[str, Callable[[str], float]] = {
        "`fit`, 100,000 rows, 5 epochs": partial(seconds_to_fit, 100_000, 5),
        "`fit`, 10,000 rows, 10 epochs": partial(seconds_to_fit, 10_000, 10),
        "Starting Python, and the import": seconds_to_import,
    }
    rows = []
    for name, task in tasks.items():
        ours, theirs = interleave({one: partial(task, one) for one in MODULES}, rounds).values()
        rows.append([name, with_spread(ours), with_spread(theirs), f"{ratio(theirs, ours):.2f}×"])
    print_table(["Seconds", "mlptrain", "scikit-learn", "Speed-up"], rows)


def tree_bytes(process: int) -> int:
    """The resident memory of a process and its children."""
    try:
        children = [
            int(child)
            for task in Path(f"/proc/{process}/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
        pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    except OSError:
        return 0
    return pages * os.sysconf("SC_PAGE_SIZE") + sum(map(tree_bytes, children))


def parquet(_: Sequence[Workload], __: int, scratch: Path) -> None:
    """One epoch on 2 GB of Parquet, under a budget of 512 MB and without one."""
    file = scratch / "table.parquet"
    run_python(SCRIPT, "parquet", str(file), "16000000")
    config = scratch / "table.toml"
    config.write_text(f"data.file = '{file}'\ntrain = {{epochs = 1, batch_size = 256}}\n")
    rows = []
    for budget in ("512MB", ""):
        run = scratch / f"run{budget}"
        command = [str(BUILD / "mlptrain"), str(config), "--quiet", "--output", str(run)]
        start, peak = time.perf_counter(), 0
        with subprocess.Popen([*command, "--set", f"data.memory_budget={budget}"]) as process:
            while process.poll() is None:
                peak = max(peak, tree_bytes(process.pid))
                time.sleep(0.02)
        seconds = time.perf_counter() - start
        loading = json.loads((run / "summary.json").read_text())["time"]["loading"]
        rows.append([budget or "None", f"{loading:.1f}", f"{seconds:.1f}", f"{peak / 1e6:,.0f}"])
    print(f"The file has {file.stat().st_size / 1e9:.2f} GB.\n")
    print_table(["Budget", "Loading, s", "In all, s", "Peak, MB"], rows)
