"""The benchmark's scenes, which are those of calibration-rs, and a result's error against truth."""

import itertools
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from common import rayfit

WORKFLOWS = [
    "planar_intrinsics",
    "single_cam_handeye",
    "rig_extrinsics",
    "rig_handeye",
    "laserline_device",
    "rig_laserline_device",
    "rig_handeye_laserline",
]
SIZES = {"small": (8, "9x7", 0.06), "medium": (20, "13x9", 0.04), "large": (36, "19x13", 0.02667)}
LOSSES = {"clean": "none", "huber": "huber:1", "cauchy": "cauchy:1"}


@dataclass(frozen=True)
class Scene:
    workflow: str
    lens: str  # pinhole, tilted or fisheye
    size: str
    noise: float
    loss: str

    def __str__(self) -> str:
        return f"{self.workflow}/{self.lens}/{self.size}/n{self.noise}/{self.loss}"

    @property
    def lens_flags(self) -> list[str]:
        return {"pinhole": [], "tilted": ["--tilted"], "fisheye": ["--model", "fisheye"]}[self.lens]

    def write(self, folder: Path, *extra: object) -> list[object]:
        """Simulates into the folder, and returns the arguments that calibrate it."""
        views, grid, pitch = SIZES[self.size]
        seed = zlib.crc32(str(self).encode()) >> 1
        outliers = 0 if self.loss == "clean" else 0.05
        shape = ["--views", views, "--grid", grid, "--pitch", pitch, *self.lens_flags]
        rayfit(
            "simulate",
            self.workflow,
            "-o",
            folder,
            "--seed",
            seed,
            "--noise",
            self.noise,
            "--outliers",
            outliers,
            *shape,
            *extra,
        )
        arguments: list[object] = [folder / "corners.csv", *self.lens_flags]
        if self.workflow == "rig_laserline_device":
            arguments = ["--upstream", folder / "truth.json"]
        if "handeye" in self.workflow:
            arguments += ["--poses", folder / "poses.csv"]
        if "laser" in self.workflow:
            arguments += ["--stripes", folder / "stripes.csv"]
        return [*arguments, "--loss", LOSSES[self.loss], "--bend", "off"]


def all_scenes(fisheye: bool) -> Iterator[Scene]:
    """150 scenes, or 264 with the fisheye ones."""
    variants = [(workflow, "pinhole") for workflow in WORKFLOWS]
    variants += [("planar_intrinsics", "tilted"), ("rig_extrinsics", "tilted")]
    variants += [(workflow, "fisheye") for workflow in WORKFLOWS if fisheye]
    for (workflow, lens), size, noise, loss in itertools.product(
        variants, SIZES, (0.1, 0.5), LOSSES
    ):
        if workflow != "rig_laserline_device" or loss == "clean":
            yield Scene(workflow, lens, size, noise, loss)


def named_values(report: Any) -> dict[str, float]:
    """The shared parameters, under the names that the covariance uses."""
    values: dict[str, float] = {}

    def add_pose(prefix: str, pose: Any) -> None:
        *vector, scalar = np.copysign(1, pose["rotation"][3]) * np.array(pose["rotation"])
        sine = float(np.linalg.norm(vector))
        rotation = np.array(vector) * (2 * np.arctan2(sine, scalar) / sine if sine else 0)
        for name, value in zip(
            ["rx", "ry", "rz", "x", "y", "z"], [*rotation, *pose["translation"]], strict=True
        ):
            values[f"{prefix}.{name}"] = value

    for camera in report["cameras"]:
        values |= {f"{camera['name']}.{name}": value for name, value in camera["params"].items()}
        add_pose(f"{camera['name']}.extrinsics", camera["cam_from_rig"])
        if laser := camera.get("laser"):
            for name, value in zip(
                ["nx", "ny", "nz", "distance"], [*laser["normal"], laser["distance"]], strict=True
            ):
                values[f"{camera['name']}.laser.{name}"] = value
    if handeye := report.get("handeye"):
        add_pose("handeye", handeye.get("gripper_from_rig") or handeye["rig_from_base"])
        add_pose("target", handeye.get("base_from_target") or handeye["gripper_from_target"])
    return values


def errors_against_truth(report: Any, folder: Path) -> dict[str, tuple[float, float]]:
    """Each free parameter's error, and its stated sigma."""
    found, truth = (
        named_values(report),
        named_values(json.loads((folder / "truth.json").read_text())),
    )
    sigmas = np.sqrt(np.diag(report["uncertainty"]["covariance"]))
    return {
        name: (found[name] - truth[name], sigma)
        for name, sigma in zip(report["uncertainty"]["free"], sigmas, strict=True)
    }
