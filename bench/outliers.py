"""Errors against the truth with 5% gross outliers, over those on the same data without them."""

import argparse
import sys
import tempfile
from multiprocessing import Pool
from pathlib import Path
from typing import Any

import numpy as np

from captures import Capture, projection_errors
from common import rayfit
from lenses import Array, Lens, pose_of, rotation

LIMIT = 1.2


def calibration_errors(workflow: str, fault: str, seed: int, folder: Path) -> dict[str, float]:
    capture = Capture(workflow, "opencv5", fault, seed)
    report = rayfit("calibrate", *capture.write(folder), "--threads", 1)
    truth, lens = capture.lenses[0], Lens.of(report["cameras"][0])
    # Outliers are among the rows, but only say where the turn is fitted.
    seen = np.array([row[6:8] for row in capture.corners if row[0] == "cam0"])
    errors = {
        "fx fy cx cy": np.linalg.norm(
            lens.take("fx", "fy", "cx", "cy") - truth.take("fx", "fy", "cx", "cy")
        ),
        "projection": np.median(projection_errors(truth, lens, seen)),
    }
    for key, true in [*capture.handeye().items()][:1] if "handeye" in report else []:
        errors["hand-eye"] = np.linalg.norm((pose_of(report["handeye"][key]) - true)[:3, 3])
    return {name: float(error) for name, error in errors.items()}


def read_bal(path: Path) -> tuple[Array, Array, Array]:
    """The observations, the cameras and the points."""
    numbers = np.array(path.read_text().split(), float)
    cameras, _, observations = map(int, numbers[:3])
    seen, lenses, points = np.split(numbers[3:], [4 * observations, 4 * observations + 9 * cameras])
    return seen.reshape(-1, 4), lenses.reshape(-1, 9), points.reshape(-1, 3)


def spoil_scene(source: Path, target: Path, low: float, high: float, seed: int) -> list[int]:
    """Returns which observations were displaced."""
    seen, cameras, points = read_bal(source)
    random = np.random.default_rng(seed)
    angles = random.uniform(0, 2 * np.pi, len(seen))
    lengths = random.uniform(low, high, len(seen)) * (random.random(len(seen)) < 0.05)
    seen[:, 2:] += np.c_[np.cos(angles), np.sin(angles)] * lengths[:, None]
    rows = [f"{c:.0f} {p:.0f} {u} {v}" for c, p, u, v in seen]
    target.write_text(
        "\n".join(
            [
                f"{len(cameras)} {len(points)} {len(seen)}",
                *rows,
                *map(str, [*cameras.ravel(), *points.ravel()]),
            ]
        )
    )
    return [int(index) for index in np.flatnonzero(lengths)]


def scene_errors(solved: Path, true: Path) -> dict[str, float]:
    """After the similarity that takes most points nearest to the truth."""
    (_, cameras, points), (_, true_cameras, true_points) = read_bal(solved), read_bal(true)
    centres, true_centres = (
        np.array([-rotation(c[:3]).T @ c[3:6] for c in each]) for each in (cameras, true_cameras)
    )
    near = np.ones(len(points), bool)
    for _ in range(3):
        middle, true_middle = points[near].mean(0), true_points[near].mean(0)
        u, values, vt = np.linalg.svd((points[near] - middle).T @ (true_points[near] - true_middle))
        turn = u @ vt * values.sum() / np.sum((points[near] - middle) ** 2)
        gaps = np.linalg.norm((points - middle) @ turn + true_middle - true_points, axis=1)
        near = gaps < 10 * np.median(gaps)
    return {
        "cameras": float(
            np.sqrt(np.mean(((centres - middle) @ turn + true_middle - true_centres) ** 2))
        ),
        "median point": float(np.median(gaps)),
        "mean point": float(np.mean(gaps)),
    }


def adjustment_errors(low: float, high: float, seed: int, folder: Path) -> dict[str, float]:
    rayfit("simulate", "scene", "-o", folder, "--cameras", 12, "--points", 1000, "--seed", seed)
    spoil_scene(folder / "scene.txt", folder / "spoilt.txt", low, high, seed)
    rayfit("adjust", folder / "spoilt.txt", "-o", folder / "solved.txt", "--threads", 1)
    return scene_errors(folder / "solved.txt", folder / "truth.txt")


CASES: dict[str, Any] = {
    name: {
        "clean": (name, "none"),
        "10-30 px": (name, "outliers"),
        "30-600 px": (name, "wild_corners"),
    }
    for name in ("camera", "rig-handeye-laser")
} | {
    "adjustment": {
        "clean": (0, 0),
        "10-30 px": (10, 30),
        "35-90 px": (35, 90),
        "30-600 px": (30, 600),
    }
}


def run(case: str, kind: str, seed: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        measure: Any = adjustment_errors if case == "adjustment" else calibration_errors
        return dict(measure(*CASES[case][kind], seed, Path(folder)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    seeds, worst = range(parser.parse_args().seeds), 0.0
    with Pool() as pool:
        for case, kinds in CASES.items():
            runs = {
                kind: pool.starmap(run, [(case, kind, seed) for seed in seeds]) for kind in kinds
            }
            clean = runs.pop("clean")
            for kind, spoilt in runs.items():
                ratios = {
                    k: np.median([e[k] for e in spoilt]) / np.median([e[k] for e in clean])
                    for k in clean[0]
                }
                worst = max(worst, *ratios.values())
                print(
                    f"{case}, {kind}:",
                    ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items()),
                    flush=True,
                )
    sys.exit(bool(worst > LIMIT))


if __name__ == "__main__":
    main()
