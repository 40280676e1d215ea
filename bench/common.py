"""What the benchmarks share."""

import json
import statistics
import subprocess
from pathlib import Path
from typing import Any

BUILD = Path(__file__).resolve().parents[1] / "build"


def rayfit(*arguments: object) -> Any:
    """Runs the program and returns its report."""
    return json.loads(
        subprocess.check_output([str(BUILD / "rayfit"), *map(str, arguments), "--json"])
    )


def print_ratios(ratios: list[float]) -> None:
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x, least {min(ratios):.1f}x")
