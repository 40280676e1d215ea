"""What the benchmarks share."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build"


def rayfit(*arguments: object, may_fail: bool = False) -> Any:
    """Runs the program and returns its report."""
    command = [str(BUILD / "rayfit"), *map(str, arguments), "--json"]
    errors = subprocess.DEVNULL if may_fail else None
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=errors, check=not may_fail)
    return json.loads(done.stdout)


def print_ratios(ratios: list[float]) -> None:
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")


def timed(job: Callable[[], object], runs: int = 1) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)
