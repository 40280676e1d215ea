"""rayfit against OpenCV's calibrateCamera: five coefficients, no starting values, best of five.

Each table's first camera is used. Without tables, a simulated camera is.
"""

import argparse
import csv
import os
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from common import print_ratios, rayfit


def race(table: Path, size: str, threads: int, scratch: Path) -> float:
    with table.open(newline="") as file:
        rows = list(csv.DictReader(file))
    rows = [row for row in rows if row["camera"] == rows[0]["camera"]]
    with scratch.open("w", newline="") as file:
        csv.writer(file).writerows([rows[0].keys(), *(row.values() for row in rows)])
    views = defaultdict(list)
    for row in rows:
        views[row["view"]].append([row[column] for column in "XYZuv"])
    boards = [np.array([corner[:3] for corner in view], np.float32) for view in views.values()]
    pixels = [np.array([corner[3:] for corner in view], np.float32) for view in views.values()]

    theirs, ours = [], []
    for _ in range(5):
        start = time.perf_counter()
        their_rms = cv2.calibrateCamera(
            boards, pixels, [int(n) for n in size.split("x")], None, None
        )[0]
        theirs.append(time.perf_counter() - start)
    for _ in range(5):
        report = rayfit(
            "calibrate",
            scratch,
            "--size",
            size,
            "--model",
            "opencv5",
            "--loss",
            "none",
            "--threads",
            threads,
        )
        ours.append(float(report["timing"]["solve"]))
    if report["rms_px"] > their_rms + 1e-4:
        raise SystemExit(f"{table}: rayfit ends at {report['rms_px']} px, OpenCV at {their_rms}")
    ratio = min(theirs) / min(ours)
    print(
        f"{table}: OpenCV {min(theirs) * 1e3:.1f} ms, rayfit {min(ours) * 1e3:.2f} ms, {ratio:.1f}x"
    )
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="CORNERS.csv:WxH")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    cv2.setNumThreads(options.threads)
    with tempfile.TemporaryDirectory() as scratch:
        if not options.tables:
            rayfit("simulate", "camera", "-o", scratch)
        ratios = []
        for entry in options.tables or [f"{scratch}/corners.csv:1280x960"]:
            table, size = entry.rsplit(":", 1)
            ratios.append(race(Path(table), size, options.threads, Path(scratch, "first.csv")))
    print_ratios(ratios)


if __name__ == "__main__":
    main()
