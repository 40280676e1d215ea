"""Large BAL files on one and two threads and on one and two ranks, and the model of their traffic."""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from common import BUILD

LAUNCH = ["mpirun", "--allow-run-as-root", "--oversubscribe"]
MONITOR = ["--mca", "pml_monitoring_enable", "1", "--mca", "pml_monitoring_enable_output", "1"]


def adjust(file: Path, ranks: int, *flags: object, launch: list[str] = LAUNCH) -> Any:
    """The report, with the wall time, the fullest process's memory, and all else that was printed."""
    with tempfile.NamedTemporaryFile("r") as usage:
        measured = ["/usr/bin/time", "-a", "-o", usage.name, "-f", "%M"]
        program = (
            [*launch, "-n", ranks, *measured, BUILD / "rayfit-mpi"]
            if ranks
            else [*measured, BUILD / "rayfit"]
        )
        words = [*program, "adjust", file, "--loss", "none", "--json", *flags]
        start = time.perf_counter()
        text = subprocess.run(
            list(map(str, words)), capture_output=True, text=True, check=True
        ).stdout
        wall = time.perf_counter() - start
        result = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
        return result | {"wall": wall, "mb": max(map(int, usage)) * 1024e-6, "text": text}


def compare(name: str, one: Any, two: Any) -> None:
    solves = one["timing"]["solve"] / two["timing"]["solve"]
    steps = solves * two["solve"]["num_iters"] / one["solve"]["num_iters"]
    print(
        f"  two {name}: solve {solves:.2f}x, a step {steps:.2f}x, whole process {one['wall'] / two['wall']:.2f}x,"
        f" {two['mb']:.0f} MB for {one['mb']:.0f}"
    )


def check_traffic(file: Path, cameras: int, ranks: int) -> None:
    """Open MPI's own count of what the ranks send, less that of reading the file."""
    runs = [adjust(file, ranks, "--max-iters", steps, launch=LAUNCH + MONITOR) for steps in (0, 3)]
    sent = [
        sum(map(int, re.findall(r"^E\s+\d+\s+\d+\s+(\d+) bytes", run["text"], re.M)))
        for run in runs
    ]
    solve = runs[1]["solve"]
    model = cameras * (1600 * solve["num_iters"] + 72 * solve.get("pcg_iterations", 0))
    print(
        f"  {ranks} ranks, 3 steps: each sent {(sent[1] - sent[0]) / ranks / 1e6:.1f} MB,"
        f" and the model says {2 * (ranks - 1) / ranks * model / 1e6:.1f}"
    )


def measure(file: Path, output: Path) -> None:
    with file.open() as text:
        cameras, _, observations = map(int, text.readline().split())
    one, two = (adjust(file, 0, "--threads", threads, "-o", output) for threads in (1, 2))
    solve, timing = two["solve"], two["timing"]
    floor = 0.125 * (solve["residuals"] - solve["unknowns"] + 7)
    print(
        f"{file}: {observations:,} observations, {solve['num_iters']} steps of {solve['linear_solver']},"
        f" {solve['final_cost'] / floor:.4f} of the floor for 0.5 px"
    )
    print(
        f"  read {timing['read']:.2f} s, solve {timing['solve']:.2f} s, write {timing['write']:.2f} s,"
        f" {two['mb']:.0f} MB, predicted {solve['predicted_bytes'] / 1e6:.0f}"
    )
    for name, run in ("one thread", one["solve"]), ("two threads", solve):
        passes = run.get("pcg_iterations", 0)
        rest = run["trace"][-1][0] - run["trace"][0][0] - run["pcg_seconds"]
        print(
            f"  {name}, for each observation: {1e9 * rest / run['num_iters'] / observations:.0f} ns a step, and"
            f" {1e9 * run['pcg_seconds'] / max(passes, 1) / observations:.2f} ns in each of {passes} passes"
        )
    compare("threads", one, two)
    compare("ranks", *(adjust(file, ranks, "--threads", 1, "-o", output) for ranks in (1, 2)))
    for ranks in 2, 4:
        check_traffic(file, cameras, ranks)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        for file in parser.parse_args().files:
            measure(file, Path(scratch, "adjusted.txt"))


if __name__ == "__main__":
    main()
