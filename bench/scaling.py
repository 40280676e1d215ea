"""Time and peak memory of the whole process as views and cameras grow, for each corner."""

import json
import subprocess
import tempfile
from pathlib import Path

from common import BUILD
from scenes import Scene

CASES = [
    ("planar_intrinsics", 1),
    ("rig_handeye_laserline", 2),
    ("rig_extrinsics", 16),
    ("rig_handeye_laserline", 16),
]


def measure(workflow: str, cameras: int, views: int, folder: Path) -> None:
    arguments = Scene(workflow, "pinhole", "small", 0.5, "clean").write(
        folder, "--views", views, "--cameras", cameras
    )
    # GNU time, since a child's own figure would count this process's memory at the fork.
    command = ["/usr/bin/time", "-f", "%M", BUILD / "rayfit", "calibrate", *arguments, "--json"]
    runs = [
        subprocess.run([str(word) for word in command], capture_output=True, text=True, check=True)
        for _ in range(2)
    ]
    reports = [json.loads(run.stdout) for run in runs]
    corners, megabytes = reports[0]["observations"]["used"], int(runs[0].stderr) / 1024
    solve = min(report["timing"]["solve"] for report in reports)
    whole = min(sum(report["timing"].values()) for report in reports)
    print(
        f"{workflow},{cameras},{views},{solve:.4f},{whole:.4f},{1e6 * whole / corners:.2f},{megabytes:.0f}",
        flush=True,
    )


def main() -> None:
    print("workflow,cameras,views,solve s,whole s,us per corner,MB")
    for workflow, cameras in CASES:
        for views in (36, 360, 3600):
            with tempfile.TemporaryDirectory() as scratch:
                measure(workflow, cameras, views, Path(scratch))


if __name__ == "__main__":
    main()
