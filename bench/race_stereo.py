"""A stereo rig against OpenCV's calibrateCamera twice, then stereoCalibrate with free intrinsics.

Only corners that both cameras see are used. Without tables, a simulated rig is. Best of five.
"""

import argparse
import csv
import tempfile
import timeit
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

from common import print_ratios, rayfit


def race(table: Path, size: str, scratch: Path) -> float:
    with table.open(newline="") as file:
        rows = {(row["camera"], row["view"], row["point"]): row for row in csv.DictReader(file)}
    pair = list(dict.fromkeys(key[0] for key in rows))[:2]
    views = defaultdict(list)
    for camera, view, point in rows:
        if camera == pair[0] and (pair[1], view, point) in rows:
            views[view].append([rows[name, view, point] for name in pair])
    shared = [row for view in views.values() for both in view for row in both]
    with scratch.open("w", newline="") as file:
        csv.writer(file).writerows([shared[0].keys(), *(row.values() for row in shared)])
    boards, left, right = (
        [
            np.array([[both[side][key] for key in keys] for both in view], np.float32)
            for view in views.values()
        ]
        for side, keys in ((0, "XYZ"), (0, "uv"), (1, "uv"))
    )
    shape = [int(n) for n in size.split("x")]

    def opencv() -> float:
        lenses = [
            part
            for pixels in (left, right)
            for part in cv2.calibrateCamera(boards, pixels, shape, None, None)[1:3]
        ]
        return float(
            cv2.stereoCalibrate(
                boards,
                left,
                right,
                lenses[0],
                lenses[1],
                lenses[2],
                lenses[3],
                shape,
                flags=cv2.CALIB_USE_INTRINSIC_GUESS,
            )[0]
        )

    their_rms, theirs = opencv(), min(timeit.repeat(opencv, number=1, repeat=5))
    reports = [
        rayfit("calibrate", scratch, "--size", size, "--model", "opencv5", "--loss", "none")
        for _ in range(5)
    ]
    ours = float(min(report["timing"]["solve"] for report in reports))
    print(
        f"{table}: OpenCV {theirs * 1e3:.1f} ms, {their_rms:.5f} px; rayfit {ours * 1e3:.2f} ms, {reports[0]['rms_px']:.5f} px; {theirs / ours:.1f}x"
    )
    return theirs / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="CORNERS.csv:WxH")
    tables = parser.parse_args().tables
    with tempfile.TemporaryDirectory() as scratch:
        if not tables:
            rayfit("simulate", "rig", "-o", scratch)
        entries = [entry.rsplit(":", 1) for entry in tables or [f"{scratch}/corners.csv:1280x960"]]
        print_ratios(
            [race(Path(table), size, Path(scratch, "pair.csv")) for table, size in entries]
        )


if __name__ == "__main__":
    main()
