"""What `-o` with its report adds to a run from photos, and how large the report is."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from common import rayfit


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="+", metavar="FOLDER[,FOLDER]=TARGET")
    for entry in parser.parse_args().sets:
        folders, target = entry.split("=")
        times: list[list[float]] = [[], []]
        with tempfile.TemporaryDirectory() as scratch:
            for repeat in range(22):
                output = ["-o", scratch] * (repeat % 2)
                start = time.perf_counter()
                rayfit("calibrate", *folders.split(","), "--target", target, *output)
                times[repeat % 2].append(time.perf_counter() - start)
            size = Path(scratch, "report.html").stat().st_size
        plain, written = map(statistics.median, times)
        print(
            f"{folders}: {1e3 * plain:.0f} ms, with all files {written / plain:.2f} of that; {size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    main()
