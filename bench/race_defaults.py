"""A default run on one camera, with every check, against OpenCV 5's plain calibrateCamera.

rayfit's time has reading the table in it, and OpenCV's does not.
"""

import argparse
import json
import tempfile
import timeit
from pathlib import Path

from common import print_ratios, rayfit
from held_out import by_opencv, by_rayfit, read_cameras


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", type=Path)
    ratios = []
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "corners.csv")
        for folder in parser.parse_args().sets:
            size = json.loads((folder / "expect.json").read_text())["size"]
            views = next(iter(read_cameras(folder).values()))
            by_rayfit(views, size, table)
            ours = [
                min(
                    sum(
                        rayfit("calibrate", table, "--size", size, "--threads", threads)[
                            "timing"
                        ].values()
                    )
                    for _ in range(7)
                )
                for threads in (0, 1)
            ]
            theirs = min(timeit.repeat(by_opencv(views, size), number=1, repeat=5))
            ratios.append(theirs / ours[0])
            print(
                f"{folder.name}: OpenCV {1e3 * theirs:.1f} ms, rayfit {1e3 * ours[0]:.1f} ms: "
                f"{ratios[-1]:.1f}x; on one thread {theirs / ours[1]:.1f}x"
            )
    print_ratios(ratios)


if __name__ == "__main__":
    main()
