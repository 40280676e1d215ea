"""Seeded random captures with known truth, sound and faulty. tests/cli uses them too."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lenses import (
    Array,
    Lens,
    apply,
    bend_board,
    make_pose,
    pose_of,
    quaternion_of,
    rotation,
    vector_of,
)

SIZE = np.array([1280, 960])
WORKFLOWS = ["camera", "handeye", "rig", "rig-handeye", "laser", "rig-laser", "rig-handeye-laser"]
LENSES = ["pinhole", "radial2", "opencv5", "opencv5", "rational", "fisheye"]

# A sound capture may have these, and must still be called good.
BLEMISHES = ["none", "none", "correlated", "uneven_noise", "outliers", "bent"]
FAULTS = {
    "": [
        "wild_corners",
        "bad_view",
        "parallel",
        "long_lens",
        "middle_only",
        "few_views",
        "slight_tilts",
    ],
    "rig": ["out_of_step"],
    "handeye": [
        "one_axis",
        "slight_turns",
        "millimetres",
        "inverted",
        "board_size",
        "swapped_poses",
        "shifted_poses",
    ],
    "laser": ["off_board", "bad_stripe", "shallow", "stripe_outliers"],
}


def invent_lens(kind: str, random: np.random.Generator) -> Lens:
    low, high = {"rational": (520, 650), "fisheye": (400, 520), "long": (12e3, 40e3)}.get(
        kind, (800, 1600)
    )
    focal = random.uniform(low, high)
    params = {"fx": focal, "fy": focal * random.normal(1, 0.002)}
    params |= dict(zip(("cx", "cy"), SIZE / 2 + random.normal(0, 15, 2), strict=True))
    if kind in ("radial2", "opencv5"):
        k1 = random.uniform(-0.25, 0.1)
        params |= {"k1": k1, "k2": -k1 * random.uniform(0.3, 0.6)}
    if kind in ("opencv5", "rational"):
        params |= {"p1": random.normal(0, 7e-4), "p2": random.normal(0, 7e-4)}
    if kind == "opencv5":
        params["k3"] = random.uniform(-0.01, 0.02)
    if kind == "rational":
        params |= {
            "k1": random.uniform(0.2, 0.4),
            "k2": random.uniform(0, 0.01),
            "k4": random.uniform(0.5, 0.6),
        }
    if kind == "fisheye":
        params |= {"k1": random.uniform(-0.02, 0.03), "k2": random.uniform(-0.003, 0.003)}
    return Lens("pinhole" if kind == "long" else kind, params)


@dataclass
class Capture:
    workflow: str = "camera"
    lens: str = "opencv5"
    fault: str = "none"
    seed: int = 0
    robot_noise: float | None = None  # metres and radians; drawn if None
    views: int = 0
    lenses: list[Lens] = field(default_factory=list)

    def __post_init__(self) -> None:
        # Faults draw from their own stream, so that the same seed without them is the clean twin.
        self.random, self.spoiler = np.random.default_rng(self.seed).spawn(2)
        random = self.random
        self.noise = random.uniform(0.08, 0.5)
        usual_views = int(random.integers(12, 30))
        self.views = self.views or (3 + self.seed % 3 if self.fault == "few_views" else usual_views)
        kind = "long" if self.fault == "long_lens" else self.lens
        self.lenses = [invent_lens(kind, random) for _ in range(2 if "rig" in self.workflow else 1)]
        self.grid = [(9, 6), (11, 8), (13, 9)][random.integers(3)]
        self.board = (
            np.array([(x, y, 0) for y in range(self.grid[1]) for x in range(self.grid[0])])
            * 0.4
            / self.grid[0]
        )
        self.extent = np.array([self.board.min(0), self.board.max(0)])[:, :2]
        self.bend = self.spoiler.uniform(-1.5e-3, 1.5e-3, 2) * (self.fault == "bent")
        self.distance = 0.4 * self.lenses[0].params["fx"] / (0.45 * SIZE[0])
        baseline = self.distance * (0.005 if kind == "long" else 0.12)
        self.cam_from_rig = [
            np.eye(4),
            make_pose([0, baseline / self.distance, 0], [-baseline, 0, 0]),
        ]
        self.rig_from_target = [self.invent_view(view) for view in range(self.views)]
        self.in_hand = bool(random.integers(2))
        self.carried = make_pose(random.normal(0, 1, 3), random.uniform(-0.12, 0.12, 3))
        self.standing = make_pose(random.normal(0, 1, 3), random.uniform(0.5, 1, 3))
        drawn = random.choice([0, 2e-4, 5e-4, 1.5e-3])
        self.robot_noise = drawn if self.robot_noise is None else self.robot_noise
        angle = np.radians(3 if self.fault == "shallow" else random.uniform(15, 35))
        self.laser = np.array([0, np.cos(angle), np.sin(angle), -self.distance * np.sin(angle)])

    def invent_view(self, view: int) -> Array:
        random = self.random
        reach = 0.08 if self.fault == "middle_only" else 0.12 if "laser" in self.workflow else 0.3
        aim = SIZE * (
            0.5 + random.uniform(-1, 1, 2) * [0.08 if self.fault == "middle_only" else 0.3, reach]
        )
        ray = self.lenses[0].unproject(aim[None])[0]
        tilt = {"parallel": 0, "slight_tilts": 0.08, "slight_turns": 0.06}.get(self.fault, 0.6)
        turn = rotation(np.array([*random.uniform(-tilt, tilt, 2), 0]))
        if self.fault == "one_axis":
            turn = rotation(np.array([0.5, 0.2, 0]))
        pose = np.eye(4)
        pose[:3, :3] = turn @ rotation(np.array([0, 0, random.uniform(-0.6, 0.6)]))
        if self.fault == "one_axis":
            pose[:3, :3] = rotation(np.array([0, 0, random.uniform(-2, 2)])) @ turn
        far = 1.6 if self.fault == "middle_only" else 1
        pose[:3, 3] = ray * self.distance * far * random.uniform(0.8, 1.25) - pose[
            :3, :3
        ] @ self.board.mean(0)
        return pose

    def observe(self, camera: int, pose: Array, points: Array, noise: float) -> tuple[Array, Any]:
        """The pixels, and which of them are in the image."""
        local = apply(self.cam_from_rig[camera] @ pose, points)
        pixels = self.lenses[camera].project(local) + self.random.normal(0, noise, (len(points), 2))
        widest = self.lenses[camera].unproject(np.array([[0, 0], SIZE]))[:, 2].min()
        is_ahead = local[:, 2] > widest * np.linalg.norm(local, axis=1)
        return pixels, is_ahead & np.all((pixels >= 0) & (pixels <= SIZE - 1), 1)

    def displace(self, pixels: Array, share: float, low: float, high: float) -> None:
        angles = self.spoiler.uniform(0, 2 * np.pi, len(pixels))
        lengths = self.spoiler.uniform(low, high, len(pixels)) * (
            self.spoiler.random(len(pixels)) < share
        )
        pixels += np.c_[np.cos(angles), np.sin(angles)] * lengths[:, None]

    def corner_rows(self, camera: int, view: int) -> list[list[Any]]:
        pose = self.rig_from_target[view]
        if self.fault == "out_of_step" and (camera, view) == (1, 2):
            pose = pose @ make_pose(
                self.spoiler.normal(0, 0.03, 3), self.spoiler.normal(0, 0.01, 3)
            )
        noise = self.noise * (self.spoiler.uniform(0.5, 2) if self.fault == "uneven_noise" else 1)
        # The board's Z points away from the camera, and a bend is toward it.
        pixels, is_seen = self.observe(
            camera, pose, bend_board(self.board, -self.bend, self.extent), noise
        )
        if self.fault == "correlated":
            waves = self.spoiler.normal(0, 9, (2, 6))
            phases = self.board[:, :2] @ waves + self.spoiler.uniform(0, 2 * np.pi, 6)
            pixels += np.cos(phases) @ self.spoiler.normal(0, 0.6 * noise, (6, 2))
        if self.fault in ("outliers", "wild_corners"):
            self.displace(pixels, 0.05, *((10, 30) if self.fault == "outliers" else (30, 600)))
        if self.fault == "bad_view" and (camera, view) == (0, 1):
            pixels = (
                self.spoiler.permutation(pixels)
                if self.seed % 2
                else pixels + self.spoiler.normal(0, 6, pixels.shape)
            )
        pixels = np.clip(pixels, 0, SIZE - 1)
        scale = self.board_scale()
        return [
            [f"cam{camera}", f"view{view:02}", p, *scale * self.board[p], *pixels[p], *SIZE]
            for p in np.flatnonzero(is_seen)
        ]

    def board_scale(self) -> float:
        return [0.97, 1.05, 0.8, 1.3][self.seed % 4] if self.fault == "board_size" else 1

    def stripe_rows(self, camera: int, view: int) -> list[list[Any]]:
        pose = self.rig_from_target[view]
        if self.fault == "bad_stripe" and view == 2:
            pose = pose @ make_pose([0, 0, 0], [0, 0, 0.02])
        plane = self.laser @ self.cam_from_rig[camera] @ pose
        along = int(abs(plane[0]) > abs(plane[1]))
        points = np.zeros((160, 3))
        margin = 0.25 * (self.fault == "off_board")
        points[:, along] = np.linspace(-margin, self.extent[1, along] + margin, len(points))
        for _ in range(4):
            points[:, 1 - along] -= (points @ plane[:3] + plane[3]) / plane[1 - along]
            points[:, 2] = bend_board(points * [1, 1, 0], -self.bend, self.extent)[:, 2]
            beyond = np.maximum(self.extent[0] - points[:, :2], points[:, :2] - self.extent[1]).max(
                1
            )
            points[beyond > 0.04, 2] = 0.03  # on the table behind
        pixels, is_seen = self.observe(camera, pose, points, self.noise)
        if self.fault == "stripe_outliers":
            self.displace(pixels, 0.1, 5, 80)
        is_seen &= (beyond <= margin) & (abs(points @ plane[:3] + plane[3]) < 1e-5)
        return [
            [f"cam{camera}", f"view{view:02}", *pixel]
            for pixel in np.clip(pixels[is_seen], 0, SIZE - 1)
        ]

    def handeye(self) -> dict[str, Array]:
        names = (
            ("gripper_from_rig", "base_from_target")
            if self.in_hand
            else ("gripper_from_target", "rig_from_base")
        )
        return dict(zip(names, (self.carried, self.standing), strict=True))

    def robot_poses(self) -> list[Array]:
        inverse = np.linalg.inv
        poses = [
            (
                self.standing @ inverse(self.carried @ seen)
                if self.in_hand
                else inverse(self.standing) @ seen @ inverse(self.carried)
            )
            @ make_pose(*self.random.normal(0, self.robot_noise or 0, (2, 3)))
            for seen in self.rig_from_target
        ]
        if self.fault == "swapped_poses":
            poses[1], poses[4] = poses[4], poses[1]
        for pose in poses if self.fault == "millimetres" else []:
            pose[:3, 3] *= 1000
        if self.fault == "shifted_poses":
            return poses[1:] + poses[:1]
        return (
            [np.linalg.inv(pose).astype(float) for pose in poses]
            if self.fault == "inverted"
            else poses
        )

    def write(self, folder: Path) -> list[Any]:
        """Writes the tables, and returns the arguments that calibrate them."""

        def table(name: str, header: str, rows: list[list[Any]]) -> Path:
            (folder / name).write_text(
                "\n".join([header, *(",".join(map(str, row)) for row in rows), ""])
            )
            return folder / name

        boards = [
            (camera, view) for camera in range(len(self.lenses)) for view in range(self.views)
        ]
        self.corners = [row for board in boards for row in self.corner_rows(*board)]
        arguments: list[Any] = [
            table("corners.csv", "camera,view,point,X,Y,Z,u,v,width,height", self.corners)
        ]
        if "handeye" in self.workflow:
            poses = [
                [f"view{v:02}", *pose[:3, 3], *quaternion_of(pose)]
                for v, pose in enumerate(self.robot_poses())
            ]
            arguments += ["--poses", table("poses.csv", "view,x,y,z,qx,qy,qz,qw", poses)]
            arguments += ["--mount", "eye-in-hand" if self.in_hand else "eye-to-hand"]
        if "laser" in self.workflow:
            stripes = [row for board in boards for row in self.stripe_rows(*board)]
            arguments += ["--stripes", table("stripes.csv", "camera,view,u,v", stripes)]
        return arguments


def draw_capture(seed: int) -> Capture:
    """Six in ten are sound."""
    random = np.random.default_rng([seed, 1])
    workflow = WORKFLOWS[seed % len(WORKFLOWS)]
    faults = [fault for part, listed in FAULTS.items() if part in workflow for fault in listed]
    if "laser" in workflow:
        faults.remove("long_lens")  # its boards would miss the laser
    fault = random.choice(BLEMISHES if random.random() < 0.6 else faults)
    return Capture(workflow, str(random.choice(LENSES)), str(fault), seed)


def errors_in_sigmas(capture: Capture, report: Any) -> dict[str, Array]:
    """Each stated quantity's error against the truth, over its stated sigma."""
    found: dict[str, list[Any]] = {}
    for truth, camera in zip(capture.lenses, report["cameras"], strict=True):
        for names, group in ((("fx", "fy"), "focal"), (("cx", "cy"), "centre")):
            found.setdefault(group, []).extend(
                (camera["params"][k] - truth.params[k]) / camera["sigma"][k] for k in names
            )
        if "projection_sigma" in camera:
            seen = np.array([row[6:8] for row in capture.corners if row[0] == camera["name"]])
            sigmas = np.array(camera["projection_sigma"]["grid_px"], float)
            ratios = projection_errors(truth, Lens.of(camera), seen, sigmas.shape) / sigmas.ravel()
            found.setdefault("projection", []).extend(ratios[np.isfinite(ratios)])
    free, covariance = report["uncertainty"]["free"], report["uncertainty"]["covariance"]
    for camera in report["cameras"] if "laser" in capture.workflow and covariance else []:
        values = [*camera["laser"]["normal"], camera["laser"]["distance"]]
        for k, name in ((0, "nx"), (2, "nz"), (3, "distance")):
            at = free.index(f"{camera['name']}.laser.{name}")
            found.setdefault("laser", []).append(
                (values[k] - capture.laser[k]) / np.sqrt(covariance[at][at])
            )
    poses = [
        ("handeye", true, report["handeye"][key], report["handeye"]["sigma"][key])
        for key, true in capture.handeye().items()
        if "handeye" in report
    ]
    poses += [
        ("extrinsics", capture.cam_from_rig[1], c["cam_from_rig"], c["cam_from_rig_sigma"])
        for c in report["cameras"][1:]
    ]
    for group, true, stated, sigma in poses:
        pose = pose_of(stated)
        turn = np.degrees(vector_of(quaternion_of(pose @ np.linalg.inv(true))))
        found.setdefault(group, []).extend(
            [*turn / sigma["rotation_deg"], *1e3 * (pose - true)[:3, 3] / sigma["translation_mm"]]
        )
    return {group: np.abs(values) for group, values in found.items()}


def projection_errors(
    truth: Lens, lens: Lens, seen: Array, shape: tuple[int, ...] = (13, 17)
) -> Array:
    """In pixels on a grid over the image, after the turn that fits best where corners were `seen`."""
    rays, turn = truth.unproject(seen[::3]), np.eye(3)
    for _ in range(2):
        now = lens.project(rays @ turn.T)
        slopes = np.stack(
            [(lens.project(rays @ (rotation(d) @ turn).T) - now).ravel() for d in 1e-7 * np.eye(3)],
            1,
        )
        turn = (
            rotation(1e-7 * np.linalg.lstsq(slopes, (seen[::3] - now).ravel(), rcond=None)[0])
            @ turn
        )
    grid = np.array(
        [
            (u, v)
            for v in np.linspace(0, SIZE[1] - 1, shape[0])
            for u in np.linspace(0, SIZE[0] - 1, shape[1])
        ]
    )
    return np.asarray(np.linalg.norm(lens.project(truth.unproject(grid) @ turn.T) - grid, axis=1))
