"""Default settings against OpenCV 5's on real board sets, by the error on held-out views.

Each camera with 8 views or more is split into folds. Both tools calibrate without a fold, and are
judged on all of its corners after fitting only each board's pose. OpenCV's board is flat; rayfit is
judged on the board that it reports, and also on a flat one.
"""

import argparse
import csv
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from common import rayfit
from lenses import Array, Lens, bend_board, fit_pose

FOLDS = 10
SLACK = 1.02


def read_cameras(folder: Path) -> dict[str, list[Array]]:
    """Each camera's views, as rows of X Y Z u v."""
    cameras: dict[str, dict[str, list[list[float]]]] = {}
    with (folder / "corners.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            views = cameras.setdefault(row["camera"], {})
            views.setdefault(row["view"], []).append([float(row[key]) for key in "XYZuv"])

    def spans(view: Array) -> bool:
        return len(view) >= 6 and np.linalg.matrix_rank(view[:, :2] - view[0, :2], 1e-6) == 2

    return {
        name: [*filter(spans, map(np.array, views.values()))] for name, views in cameras.items()
    }


def by_rayfit(views: list[Array], size: str, table: Path) -> Any:
    rows = [
        f"cam,{v},{p}," + ",".join(map(str, row))
        for v, view in enumerate(views)
        for p, row in enumerate(view)
    ]
    table.write_text("\n".join(["camera,view,point,X,Y,Z,u,v", *rows]))
    return rayfit("calibrate", table, "--size", size, may_fail=True)


def by_opencv(views: list[Array], size: str) -> Any:
    boards = [view[:, :3].astype(np.float32) for view in views]
    pixels = [view[:, 3:].astype(np.float32) for view in views]
    return lambda: cv2.calibrateCamera(boards, pixels, tuple(map(int, size.split("x"))), None, None)


def squared_errors(lens: Lens, view: Array, bend: Array, extent: Array) -> float:
    pose, errors = fit_pose(lens, view[:, :3], view[:, 3:])
    if bend.any():
        side = -np.sign(pose[:3, 2] @ pose[:3, 3])
        errors = fit_pose(lens, bend_board(view[:, :3], side * bend, extent), view[:, 3:])[1]
    return float(np.sum(errors**2))


def compare(views: list[Array], size: str, table: Path) -> Array:
    """The held-out RMS of rayfit, of rayfit on a flat board, and of OpenCV."""
    sums, count = np.zeros(3), 0
    for fold in range(min(FOLDS, len(views))):
        rest = [view for i, view in enumerate(views) if i % FOLDS != fold]
        points = np.vstack(rest)[:, :2]
        extent = np.array([points.min(0), points.max(0)])
        report = by_rayfit(rest, size, table)
        if report["verdict"] == "failed":
            print(f"    without fold {fold}, rayfit refuses: {report['findings'][0]['code']}")
            continue
        count += sum(map(len, views[fold::FOLDS]))
        ours = Lens.of(report["cameras"][0])
        bend = np.array(report.get("board", {"bend_m": [0, 0]})["bend_m"])
        _, k, distortion, _, _ = by_opencv(rest, size)()
        names = ["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3"]
        theirs = Lens(
            "opencv5",
            dict(zip(names, [k[0, 0], k[1, 1], *k[:2, 2], *distortion.ravel()], strict=True)),
        )
        for view in views[fold::FOLDS]:
            sums += [
                squared_errors(lens, view, bent, extent)
                for lens, bent in ((ours, bend), (ours, 0 * bend), (theirs, 0 * bend))
            ]
    return np.asarray(np.sqrt(sums / count))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    misses = 0
    print(f"{'':34}{'model':12}{'rayfit':>8}{'OpenCV':>9}{'ratio':>7}{'flat':>7}")
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "corners.csv")
        for folder in parser.parse_args().sets:
            size = json.loads((folder / "expect.json").read_text())["size"]
            for name, views in read_cameras(folder).items():
                if len(views) < 8:
                    continue
                ours, flat, theirs = compare(views, size, table)
                report = by_rayfit(views, size, table)
                model = report["cameras"][0]["model"] + "*" * ("board" in report)
                misses += bool(ours > SLACK * theirs)
                print(
                    f"{folder.name + '/' + name:34}{model:12}{ours:8.4f}{theirs:9.4f}{ours / theirs:7.3f}{flat / theirs:7.3f}",
                    flush=True,
                )
    print(f"* with a bent board. {misses} are over {SLACK} times OpenCV's error.")
    sys.exit(misses > 0)


if __name__ == "__main__":
    main()
