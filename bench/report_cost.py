"""What the report adds to `calibrate -o` from photos, beside a build without the viewer."""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from common import BUILD


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plain", help="a program built with -DRAYFIT_VIEWER=OFF")
    parser.add_argument("sets", nargs="+", metavar="FOLDER[,FOLDER]=TARGET")
    arguments = parser.parse_args()
    for entry in arguments.sets:
        folders, target = entry.split("=")
        times: list[list[float]] = [[], []]
        for repeat in range(62):
            program = [arguments.plain, BUILD / "rayfit"][repeat % 2]
            with tempfile.TemporaryDirectory() as scratch:
                words = ["calibrate", *folders.split(","), "--target", target, "-o", scratch]
                start = time.perf_counter()
                subprocess.run([program, *words], check=True, capture_output=True)
                times[repeat % 2].append(time.perf_counter() - start)
                size = sum(page.stat().st_size for page in Path(scratch).glob("report.html"))
        plain, full = map(statistics.median, times)
        print(
            f"{folders}: {1e3 * plain:.0f} ms, {full / plain:.2f} of that with {size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    main()
