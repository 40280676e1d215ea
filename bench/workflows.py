"""Every workflow on both backends: time, cost, iterations, and errors against truth.

Prints a row for each scene, then a summary. Fails if the backends' costs differ by over 1e-6.
"""

import argparse
import csv
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from common import rayfit
from scenes import Scene, all_scenes, errors_against_truth

BACKENDS = ["static", "dynamic"]


def inlier_rms(folder: Path) -> float:
    """Simulated outliers are at least 10 px off."""
    with (folder / "corner_residuals.csv").open() as file:
        errors = [float(row["error_px"]) for row in csv.DictReader(file) if row["used"] == "1"]
    inliers = [error**2 for error in errors if error < 5]
    return float(np.sqrt(np.mean(inliers))) if inliers else np.nan


def measure(scene: Scene, folder: Path, runs: int) -> dict[str, float]:
    arguments = scene.write(folder)
    row: dict[str, float] = {}
    for backend in reversed(BACKENDS):
        reports = [
            rayfit("calibrate", *arguments, "--backend", backend, "-o", folder) for _ in range(runs)
        ]
        row[f"{backend}_ms"] = 1e3 * statistics.median(
            report["timing"]["solve"] for report in reports
        )
        row[f"{backend}_cost"] = reports[0]["solve"]["final_cost"]
        row[f"{backend}_iterations"] = sum(stage["num_iters"] for stage in reports[0]["stages"])
    errors = errors_against_truth(reports[0], folder)
    in_sigmas = np.array([error / sigma for error, sigma in errors.values()])
    return row | {
        "cost_gap": abs(row["dynamic_cost"] / row["static_cost"] - 1),
        "inlier_rms_px": inlier_rms(folder),
        "fx_error_px": errors.get("cam0.fx", (np.nan, 0))[0],
        "rms_error_sigmas": float(np.sqrt(np.mean(in_sigmas**2))),
        "worst_error_sigmas": float(np.abs(in_sigmas).max()),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fisheye", action="store_true", help="add 114 fisheye scenes to the 150")
    parser.add_argument("--only", default="", help="scenes whose name contains this")
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    groups: dict[str, list[dict[str, float]]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        for scene in all_scenes(options.fisheye):
            if options.only not in str(scene):
                continue
            row = measure(scene, Path(scratch), options.runs)
            if not groups:
                print("scene", *row, sep=",")
            print(scene, *(f"{value:.9g}" for value in row.values()), sep=",", flush=True)
            for group in (f"{scene.workflow}/{scene.lens}", scene.loss, "all"):
                groups[group].append(row)
    print("\nscenes,median static ms,median dynamic ms,worst cost gap,RMS error in sigmas,worst")
    for group, rows in sorted(groups.items()):
        times = [statistics.median(row[f"{backend}_ms"] for row in rows) for backend in BACKENDS]
        spread = np.sqrt(np.mean([row["rms_error_sigmas"] ** 2 for row in rows]))
        worst = [max(row[key] for row in rows) for key in ("cost_gap", "worst_error_sigmas")]
        print(f"{group},{times[0]:.2f},{times[1]:.0f},{worst[0]:.1e},{spread:.2f},{worst[1]:.1f}")
    sys.exit(max(row["cost_gap"] for row in groups["all"]) > 1e-6)


if __name__ == "__main__":
    main()
