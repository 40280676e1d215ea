"""Starting values from matches. A ray is a direction, as from Camera.unproject()."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import Array, doubles, ffi, lib, rows
from .errors import DataError
from .pose import Pose, PoseLike, c_pose


def unit_rays(values: ArrayLike, name: str, count: int | None = None) -> Array:
    given = rows(values, 3, name, count)
    return np.asarray(given / np.linalg.norm(given, axis=1, keepdims=True))


def solutions(function: Any, first: Array, second: Array, most: int) -> list[Pose]:
    out = ffi.new("rayfit_pose[]", most)
    return [Pose._from_c(out[k]) for k in range(function(doubles(first), doubles(second), out))]


def consensus(
    function: Any, first: Array, second: Array, tolerance: float
) -> tuple[Pose, NDArray[np.bool_]]:
    out, is_inlier = ffi.new("rayfit_pose *"), np.zeros(len(first), bool)
    flags = ffi.from_buffer("uint8_t[]", is_inlier)
    if not function(len(first), doubles(first), doubles(second), tolerance, out, flags):
        raise DataError(f"no pose fits the {len(first)} matches")
    return Pose._from_c(out), is_inlier


def five_point(first_rays: ArrayLike, second_rays: ArrayLike) -> list[Pose]:
    """Each second_from_first that fits five matches, with a translation of unit length."""
    first, second = unit_rays(first_rays, "first_rays", 5), unit_rays(second_rays, "second_rays", 5)
    return solutions(lib.rayfit_five_point, first, second, 10)


def three_point(rays: ArrayLike, points: ArrayLike) -> list[Pose]:
    """Each cam_from_world that sees three points along three rays."""
    return solutions(
        lib.rayfit_three_point, unit_rays(rays, "rays", 3), rows(points, 3, "points", 3), 4
    )


def relative_pose(
    first_rays: ArrayLike, second_rays: ArrayLike, tolerance: float
) -> tuple[Pose, NDArray[np.bool_]]:
    """second_from_first by RANSAC, and the matches that fit within `tolerance` radians."""
    first = unit_rays(first_rays, "first_rays")
    second = unit_rays(second_rays, "second_rays", len(first))
    return consensus(lib.rayfit_relative_pose, first, second, tolerance)


def absolute_pose(
    rays: ArrayLike, points: ArrayLike, tolerance: float
) -> tuple[Pose, NDArray[np.bool_]]:
    """cam_from_world, likewise."""
    seen = unit_rays(rays, "rays")
    return consensus(
        lib.rayfit_absolute_pose, seen, rows(points, 3, "points", len(seen)), tolerance
    )


def triangulate(cam_from_world: Sequence[PoseLike], rays: ArrayLike) -> Array:
    """The point nearest in angle to a ray of each camera."""
    kept, point = [c_pose(pose) for pose in cam_from_world], np.empty(3)
    poses = ffi.new("rayfit_pose[]", [pose[0] for pose in kept])
    seen = unit_rays(rays, "rays", len(kept))
    if not lib.rayfit_triangulate(len(kept), poses, doubles(seen), doubles(point)):
        raise DataError("the rays are parallel")
    return point
