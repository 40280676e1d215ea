"""How often a calibration with no hint reaches the minimum that it finds from the truth."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from common import rayfit
from scenes import Scene

CASES: dict[str, tuple[str, str, list[object]]] = {
    "noisy robot": ("single_cam_handeye", "pinhole", ["--robot-noise", 0.002]),
    "eye-to-hand": (
        "single_cam_handeye",
        "pinhole",
        ["--robot-noise", 0.002, "--mount", "eye-to-hand"],
    ),
    "eye-to-hand rig with lasers": (
        "rig_handeye_laserline",
        "pinhole",
        ["--robot-noise", 0.001, "--mount", "eye-to-hand"],
    ),
    "tilt up to 15 degrees": ("planar_intrinsics", "tilted", []),
    "tilted rig": ("rig_extrinsics", "tilted", []),
}


def reaches_minimum(case: str, seed: int, folder: Path) -> bool:
    workflow, lens, flags = CASES[case]
    scene = Scene(workflow, lens, ["small", "medium"][seed % 2], [0.1, 0.5][seed // 2 % 2], "clean")
    arguments = scene.write(folder, "--seed", seed, "--tilt", 1 + seed % 15, *flags)
    if "--mount" in flags:
        arguments += flags[-2:]
    informed = rayfit("calibrate", *arguments, "--init", folder / "truth.json", "--start-views")
    try:
        blind = rayfit("calibrate", *arguments)
    except subprocess.CalledProcessError:
        return False
    return bool(blind["solve"]["final_cost"] <= (1 + 1e-5) * informed["solve"]["final_cost"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100)
    seeds = parser.parse_args().seeds
    worst = 0
    with tempfile.TemporaryDirectory() as scratch:
        for case in CASES:
            missed = [
                seed for seed in range(seeds) if not reaches_minimum(case, seed, Path(scratch))
            ]
            print(
                f"{case}: {seeds - len(missed)} of {seeds}",
                *(["missed:", *missed] if missed else []),
            )
            worst = max(worst, len(missed))
    sys.exit(worst > seeds / 100)


if __name__ == "__main__":
    main()
