"""The Python package against OpenCV's on the same arrays, and against the C library's own time.

Run it after `make test`, which builds the package. Each time is the best of several.
"""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

from common import BUILD, print_ratios, timed
from common import rayfit as run_program

sys.path.insert(0, str(BUILD / "python"))
import rayfit  # noqa: E402


def race(name: str, theirs: Callable[[], object], ours: Callable[[], object]) -> float:
    their_time, our_time = timed(theirs, 7), timed(ours, 15)
    ratio = their_time / our_time
    print(f"{name}: OpenCV {their_time * 1e3:.2f} ms, rayfit {our_time * 1e3:.2f} ms, {ratio:.1f}x")
    return ratio


def race_calibrate(entry: str, threads: int) -> float:
    table, text = entry.rsplit(":", 1)
    size, capture = [int(n) for n in text.split("x")], rayfit.Capture()
    capture.read_corners(table)
    seen = [one for one in capture.sightings() if one.camera == capture.sightings()[0].camera]
    boards = [one.object_points.astype(np.float32) for one in seen]
    pixels = [one.image_points.astype(np.float32) for one in seen]
    plain = partial(rayfit.calibrate, model="opencv5", loss="none", threads=threads)
    return race(
        table,
        lambda: cv2.calibrateCamera(boards, pixels, size, None, None),
        lambda: plain(boards, pixels, size).to_opencv(),
    )


def race_adjust(path: str, threads: int) -> None:
    ours, own = [], []
    for _ in range(7):
        scene = rayfit.Reconstruction.read(path)
        ours.append(timed(partial(rayfit.adjust, scene, threads=threads), 1))
        timing = run_program("adjust", path, "--threads", threads)["timing"]
        own.append(timing["solve"] + timing["assess"])
    print(f"{path}: {min(ours) * 1e3:.1f} ms, {min(ours) / min(own):.2f} of the program's")


def race_undistort(width: int, height: int, threads: int) -> None:
    lens = (0.8 * width, 0.8 * width, width / 2, height / 2, -0.25, 0.1, 1e-3, -1e-3, -0.01)
    camera, random = rayfit.Camera("opencv5", width, height, lens), np.random.default_rng(0)
    k, d = camera.to_opencv()
    pixels = random.uniform(0, [width, height], (width * height // 100, 1, 2))
    race(
        f"{len(pixels)} points",
        partial(cv2.undistortPoints, pixels, k, d, P=k),
        partial(rayfit.undistort_points, camera, pixels, threads=threads),
    )
    warp = rayfit.Warp(camera, threads=threads)
    maps = [
        cv2.initUndistortRectifyMap(k, d, np.eye(3), k, (width, height), kind)
        for kind in (cv2.CV_16SC2, cv2.CV_32FC1)
    ]

    def once(photo: np.typing.NDArray[np.uint8]) -> object:
        return rayfit.Warp(camera, threads=threads)(photo)

    for channels in (1, 3):
        photo = random.integers(0, 255, (height, width, channels), np.uint8)
        name = f"{width}x{height}x{channels}"
        race(f"{name}, once", partial(cv2.undistort, photo, k, d), partial(once, photo))
        remaps = [partial(cv2.remap, photo, *pair, cv2.INTER_LINEAR) for pair in maps]
        race(f"{name}, map kept", min(remaps, key=partial(timed, runs=15)), partial(warp, photo))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="*", default=[], metavar="CORNERS.csv:WxH")
    parser.add_argument("--scenes", nargs="*", default=[])
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    options = parser.parse_args()
    cv2.setNumThreads(options.threads)
    if options.tables:
        print_ratios([race_calibrate(entry, options.threads) for entry in options.tables])
    for path in options.scenes:
        race_adjust(path, options.threads)
    for size in ((640, 480), (1920, 1080), (4032, 3024)):
        race_undistort(*size, options.threads)


if __name__ == "__main__":
    main()
