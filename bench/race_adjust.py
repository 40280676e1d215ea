"""Time to come within 0.1% of the lowest cost that Ceres finds: rayfit against Ceres's best setup.

Both clocks start with the file parsed and count all set-up. Without files, a simulated scene is used.
"""

import argparse
import math
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

from common import BUILD, print_ratios, rayfit

CONFIGURATIONS = ["dense", "dense-mixed", "sparse", "pcg", "pcg-explicit", "pcg-power"]
Trace = list[list[float]]


def seconds_until(cost: float, trace: Trace) -> float:
    return min((point[0] for point in trace if point[1] <= cost), default=math.inf)


def ceres(file: Path, configuration: str, options: argparse.Namespace) -> Trace:
    command = [
        BUILD / "peers/ceres_adjust",
        file,
        configuration,
        options.threads,
        options.huber,
        options.seconds,
    ]
    # BLAS threads help the dense factorisation and hinder the others.
    blas = {
        "OPENBLAS_NUM_THREADS": str(options.threads if configuration.startswith("dense") else 1)
    }
    output = subprocess.check_output(
        [str(word) for word in command], env=os.environ | blas, text=True
    )
    return [[float(word) for word in line.split()] for line in output.splitlines()]


def race(name: str, file: Path, options: argparse.Namespace) -> float:
    traces = {setup: ceres(file, setup, options) for setup in options.configurations}
    goal = 1.001 * min(trace[-1][1] for trace in traces.values())
    best = min(traces, key=lambda setup: seconds_until(goal, traces[setup]))
    loss = f"huber:{options.huber}" if options.huber else "none"
    theirs, ours = [seconds_until(goal, traces[best])], []
    for _ in range(3):
        report = rayfit("adjust", file, "--loss", loss, "--threads", options.threads)
        ours.append(seconds_until(goal, report["solve"]["trace"]))
        theirs.append(seconds_until(goal, ceres(file, best, options)))
    ratio = min(theirs) / statistics.median(ours)
    print(
        f"{name}: Ceres ({best}) {min(theirs):.3f} s, rayfit {statistics.median(ours):.4f} s, {ratio:.1f}x"
    )
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, help="BAL files, plain or compressed")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--huber", type=float, default=0, help="scale in pixels")
    parser.add_argument(
        "--configurations", nargs="+", choices=CONFIGURATIONS, default=CONFIGURATIONS
    )
    parser.add_argument("--seconds", type=float, default=60, help="limit for each run of Ceres")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if not options.files:
            rayfit("simulate", "scene", "-o", scratch, "--cameras", 50, "--points", 20000)
        ratios = []
        for file in options.files or [Path(scratch, "scene.txt")]:
            plain = Path(scratch, "plain.txt")
            rayfit("adjust", file, "--max-iters", 0, "-o", plain)
            ratios.append(race(file.name, plain, options))
    print_ratios(ratios)


if __name__ == "__main__":
    main()
