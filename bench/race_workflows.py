"""Each workflow against calibration-rs (PyPI vision-calibration), on one scene with one config.

The peer's time is its faster backend's, without the conversion of Python objects on the way in and
out, which is shown beside it. rayfit's time includes its assessment. Best of four runs each.
"""

import argparse
import csv
import json
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import vision_calibration as vc

from common import print_ratios, rayfit
from scenes import SIZES, WORKFLOWS, Scene

CLASSES = [
    "PlanarIntrinsics",
    "SingleCamHandeye",
    "RigExtrinsics",
    "RigHandeye",
    "LaserlineDevice",
    "RigLaserlineDevice",
    "RigHandeyeLaserline",
]


def rows_of(file: Path, columns: list[str]) -> dict[tuple[str, str], list[tuple[float, ...]]]:
    table = defaultdict(list)
    if file.exists():
        with file.open() as text:
            for row in csv.DictReader(text):
                table[row.get("camera", ""), row["view"]].append(
                    tuple(float(row[name]) for name in columns)
                )
    return table


def as_pose(pose: Any) -> Any:
    return vc.Pose(tuple(pose["rotation"]), tuple(pose["translation"]))


def upstream_of(truth: Any) -> Any:
    cameras = []
    for camera in truth["cameras"]:
        p = camera["params"]
        lens = vc.PinholeIntrinsics(p["fx"], p["fy"], p["cx"], p["cy"])
        distortion = vc.BrownConradyDistortion(
            **{name: p[name] for name in ("k1", "k2", "k3", "p1", "p2")}, iters=8
        )
        cameras.append(vc.CameraParams(lens, distortion).to_payload())
    extrinsics = [as_pose(camera["cam_from_rig"]) for camera in truth["cameras"]]
    return vc.RigUpstreamCalibration(
        cameras, extrinsics, [as_pose(view["rig_from_target"]) for view in truth["views"]]
    )


def peer_input(name: str, folder: Path) -> Any:
    truth = json.loads((folder / "truth.json").read_text())
    cameras = [camera["name"] for camera in truth["cameras"]]
    corners, stripes = (
        rows_of(folder / "corners.csv", [*"XYZuv"]),
        rows_of(folder / "stripes.csv", [*"uv"]),
    )
    poses = rows_of(folder / "poses.csv", ["qx", "qy", "qz", "qw", *"xyz"])
    views = []
    for view in (view["name"] for view in truth["views"]):
        seen = [
            vc.Observation(
                [c[:3] for c in corners[camera, view]], [c[3:] for c in corners[camera, view]]
            )
            for camera in cameras
        ]
        lasers = [stripes[camera, view] or None for camera in cameras]
        fields: dict[str, Any] = {"cameras": seen} if len(cameras) > 1 else {"observation": seen[0]}
        if "Laser" in name:
            fields["laser_pixels"] = lasers if len(cameras) > 1 else lasers[0]
        if "Handeye" in name:
            fields["base_se3_gripper"] = vc.Pose(poses["", view][0][:4], poses["", view][0][4:])
        views.append(
            getattr(vc, name.removesuffix("Intrinsics").removesuffix("Device") + "View")(**fields)
        )
    if name == "RigLaserlineDevice":
        return vc.RigLaserlineDeviceInput(
            vc.RigLaserlineDataset(len(cameras), views), upstream_of(truth)
        )
    return getattr(vc, f"{name}Input")(*([len(cameras)] if len(cameras) > 1 else []), views)


def with_values(config: Any, values: dict[str, Any]) -> Any:
    if not isinstance(config, dict):
        return config
    return {
        key: values[key] if key in values else with_values(value, values)
        for key, value in config.items()
    }


def shared_config(name: str, backend: str, robot: str) -> Any:
    """The peer's defaults, with what the two tools would otherwise read differently spelled out."""
    config = getattr(vc, f"{name}Config")().to_payload()
    config = with_values(
        config,
        {"backend": backend, "laser_residual_type": "line_dist_normalized", "laser_weight": 1.0},
    )
    if robot == "exact":
        config = with_values(config, {"robot_poses": {"kind": "exact"}})
    (config.get("handeye") or config).get("camera", {})["fix"] = {"distortion": []}
    if "joint_optimize" in config:
        config["joint_optimize"]["fix"] = [{"distortion": []}] * 2
    return config


def run_peer(workflow: str, name: str, data: Any, config: Any) -> tuple[float, float, Any]:
    """Seconds solving, seconds converting, and the finished session."""
    start = time.perf_counter()
    session = getattr(getattr(vc, workflow), f"{name}Session")()
    session.set_config(config)
    session.set_input(data)
    ready = time.perf_counter()
    session.run_calibration()
    solved = time.perf_counter()
    session.export()
    return solved - ready, ready - start + time.perf_counter() - solved, session


def cost_of(output: Any, export: Any, arguments: list[object]) -> float:
    if "per_cam_reports" not in output:
        return float(output.get("estimate", output)["report"]["final_cost"])
    # Here the peer reports a whitened cost, so its planes are scored by rayfit instead.
    for index, plane in enumerate(export.laser_planes_cam):
        values = zip(
            ["nx", "ny", "nz", "distance"], [*plane.normal_xyz, plane.distance], strict=True
        )
        arguments = [
            *arguments,
            "--start",
            f"#{index}=" + ",".join(f"laser.{k}:{v}" for k, v in values),
        ]
    return float(rayfit("calibrate", *arguments, "--fix", "laser")["solve"]["final_cost"])


def race(scene: Scene, name: str, robot: str, folder: Path) -> float:
    arguments = [*scene.write(folder)[:-2], "--config", folder / "config.json"]
    data = peer_input(name, folder)
    configs = [shared_config(name, backend, robot) for backend in ("factrs", "tiny_solver")]
    runs = [run_peer(scene.workflow, name, data, config) for config in configs for _ in range(2)]
    solving, converting, session = min(runs, key=lambda run: run[0])
    # The peer has no key for the weight of a stripe in this workflow, and uses 1.
    extra = {"laser_weight": 1.0} if name == "RigLaserlineDevice" else {}
    (folder / "config.json").write_text(json.dumps(configs[0] | extra))
    reports = [rayfit("calibrate", *arguments) for _ in range(4)]
    ours = float(min(report["timing"]["solve"] + report["timing"]["assess"] for report in reports))
    gap = (
        reports[0]["solve"]["final_cost"] / cost_of(session.output, session.export(), arguments) - 1
    )
    print(
        f"{scene}: calibration-rs {solving * 1e3:.0f} ms (+{converting * 1e3:.0f} converting),",
        f"rayfit {ours * 1e3:.2f} ms, {solving / ours:.0f}x; our cost {gap:+.1e} from theirs",
        flush=True,
    )
    return solving / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=["medium"])
    parser.add_argument("--robot", choices=["refine", "exact"], default="refine")
    options = parser.parse_args()
    ratios = []
    for workflow, name in zip(WORKFLOWS, CLASSES, strict=True):
        for size in options.sizes:
            with tempfile.TemporaryDirectory() as scratch:
                scene = Scene(workflow, "pinhole", size, 0.5, "clean")
                ratios.append(race(scene, name, options.robot, Path(scratch)))
    print_ratios(ratios)


if __name__ == "__main__":
    main()
