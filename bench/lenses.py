"""Lens models and poses in NumPy, written apart from the library so that they can judge it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def rotation(vector: Array) -> Array:
    angle = np.linalg.norm(vector)
    cross = np.cross(np.eye(3), vector / (angle or 1))
    return np.asarray(np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * cross @ cross)


def make_pose(turn: Any, shift: Any) -> Array:
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation(np.asarray(turn, float)), shift
    return pose


def quaternion_of(pose: Array) -> Array:
    """x y z w, as the leading eigenvector of Davenport's matrix."""
    r = pose[:3, :3]
    skew = np.array([r[2, 1] - r[1, 2], r[0, 2] - r[2, 0], r[1, 0] - r[0, 1]])
    matrix = np.block([[r + r.T - np.trace(r) * np.eye(3), skew[:, None]], [skew, np.trace(r)]])
    q = np.linalg.eigh(matrix)[1][:, -1]
    return np.asarray(q * np.copysign(1, q[3]))


def vector_of(q: Array) -> Array:
    sine = np.linalg.norm(q[:3])
    return np.asarray(q[:3] * 2 * np.arctan2(sine, q[3]) / (sine or 1))


def pose_of(report: Any) -> Array:
    return make_pose(vector_of(np.array(report["rotation"])), report["translation"])


def apply(pose: Array, points: Array) -> Array:
    return np.asarray(points @ pose[:3, :3].T + pose[:3, 3])


def bend_board(points: Array, bend: Array, extent: Array) -> Array:
    """`extent` has the lowest X and Y, then the highest."""
    across = (2 * points[:, :2] - extent.sum(0)) / (extent[1] - extent[0])
    return np.asarray(points + np.outer((1 - across**2) @ bend, [0, 0, 1]))


@dataclass
class Lens:
    model: str
    params: dict[str, float]

    @staticmethod
    def of(camera: Any) -> "Lens":
        return Lens(camera["model"], camera["params"])

    def take(self, *names: str) -> Array:
        return np.array([self.params.get(name, 0.0) for name in names])

    def project(self, points: Array) -> Array:
        off_axis = np.hypot(points[:, 0], points[:, 1]) + 1e-30
        gain = (
            np.arctan2(off_axis, points[:, 2]) / off_axis
            if self.model == "fisheye"
            else 1 / points[:, 2]
        )
        x, y = points[:, :2].T * gain
        s = x * x + y * y
        k1, k2, k3, k4, k5, k6 = self.take("k1", "k2", "k3", "k4", "k5", "k6")
        p1, p2, s1, s2, s3, s4, division = self.take("p1", "p2", "s1", "s2", "s3", "s4", "lambda")
        upper = 1 + s * (k1 + s * (k2 + s * k3))
        radial = (
            upper + k4 * s**4
            if self.model == "fisheye"
            else upper / (1 + s * (k4 + s * (k5 + s * k6)))
        )
        radial *= 2 / (1 + np.sqrt(np.maximum(1 - 4 * division * s, 0)))
        u = radial * x + 2 * p1 * x * y + p2 * (s + 2 * x * x) + s * (s1 + s * s2)
        v = radial * y + 2 * p2 * x * y + p1 * (s + 2 * y * y) + s * (s3 + s * s4)
        return np.asarray(np.stack([u, v], 1) * self.take("fx", "fy") + self.take("cx", "cy"))

    def unproject(self, pixels: Array) -> Array:
        """Rays of unit length, by Newton's method on their angles."""

        def rays(angles: Array) -> Array:
            size = np.linalg.norm(angles, axis=1, keepdims=True) + 1e-30
            return np.hstack([angles * np.sin(size) / size, np.cos(size)])

        angles = (pixels - self.take("cx", "cy")) / self.take("fx", "fy")
        if self.model != "fisheye":
            radius = np.linalg.norm(angles, axis=1, keepdims=True) + 1e-30
            angles *= np.arctan(radius) / radius
        for _ in range(15):
            here = self.project(rays(angles))
            if np.abs(here - pixels).max() < 1e-7:
                break
            slopes = (
                np.stack([self.project(rays(angles + step)) - here for step in 1e-7 * np.eye(2)], 2)
                * 1e7
            )
            angles += np.clip(
                np.linalg.solve(slopes + 1e-9 * np.eye(2), (pixels - here)[..., None])[..., 0],
                -0.1,
                0.1,
            )
        return rays(angles)


def fit_pose(lens: Lens, board: Array, pixels: Array) -> tuple[Array, Array]:
    """cam_from_target by least squares from a homography, and the errors that it leaves."""
    rays, centre = lens.unproject(pixels), board.mean(0)
    scale = board[:, :2].std()
    plane = np.c_[(board - centre)[:, :2] / scale, np.ones(len(board))]
    rows = np.einsum("nij,nk->nijk", np.cross(rays[:, None], np.eye(3)), plane).reshape(-1, 9)
    h = np.linalg.eigh(rows.T @ rows)[1][:, 0].reshape(3, 3)
    h *= np.sign(h[:, 2] @ rays.mean(0)) / np.sqrt(np.prod(np.linalg.norm(h[:, :2], axis=0)))
    u, _, vt = np.linalg.svd(np.c_[h[:, :2], np.cross(h[:, 0], h[:, 1])])
    pose = np.eye(4)
    pose[:3, :3] = u @ vt
    pose[:3, 3] = scale * h[:, 2] - pose[:3, :3] @ centre

    def errors(at: Array) -> Array:
        return (lens.project(apply(at, board)) - pixels).ravel()

    damping = 1e-9
    for _ in range(60):
        now = errors(pose)
        slopes = (
            np.stack([errors(make_pose(d[:3], d[3:]) @ pose) - now for d in 1e-7 * np.eye(6)], 1)
            * 1e7
        )
        normal = slopes.T @ slopes
        step = np.linalg.solve(normal + damping * np.diag(np.diag(normal)), -slopes.T @ now)
        trial = make_pose(step[:3], step[3:]) @ pose
        fall = now @ now - np.sum(errors(trial) ** 2)
        pose, damping = (trial, damping / 10) if fall > 0 else (pose, damping * 100)
        if abs(fall) < 1e-7 * now @ now:
            break
    return pose, errors(pose)
