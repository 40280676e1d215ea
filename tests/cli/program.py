"""Running the program, and finding the real data that some tests use."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("RAYFIT_BUILD", "build")
RAYFIT = BUILD / "rayfit"
DATA = Path(os.environ.get("RAYFIT_DATA", ROOT.parent / "shared" / "data"))

# The fit that the peers and the reference figures have.
PLAIN = ("--model", "opencv5", "--loss", "none")

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="no real data: see docs/development.md")


def run(*arguments, status=0, **options):
    done = subprocess.run(
        [RAYFIT, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode in (status if isinstance(status, tuple) else [status]), done.stderr
    return done


def report(*arguments, status=0):
    return json.loads(run(*arguments, "--json", status=status).stdout)


def codes(result):
    return [finding["code"] for finding in result["findings"]]


def read_rows(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def write_rows(path, rows):
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0].keys())
        writer.writeheader()
        writer.writerows(rows)
    return path


def simulate(kind, folder, *flags):
    """Returns the arguments that calibrate the simulated capture, and its truth."""
    truth = report(
        "simulate", kind, "-o", folder, "--views", 10, "--grid", "9x7", "--pitch", 0.06, *flags
    )
    arguments = [folder / "corners.csv"]
    for table in ("poses", "stripes"):
        if (folder / f"{table}.csv").exists():
            arguments += [f"--{table}", folder / f"{table}.csv"]
    return arguments, truth


def message(result, code):
    return " ".join(finding["message"] for finding in result["findings"] if finding["code"] == code)


def calibrate(capture, folder, *flags, status=0):
    """For a capture of bench/captures.py."""
    return report("calibrate", *capture.write(folder), *flags, status=status)
