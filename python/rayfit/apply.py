"""Using a calibration: undistorting, rectifying, measuring with a laser, and comparing."""

from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from ._image import Image, c_image
from ._native import NULL, Array, c_text, call, create, doubles, ffi, lib, rows
from ._options import make_options
from ._record import Record
from .camera import Camera
from .pose import PoseLike, c_pose
from .result import CameraResult, HandEye


@dataclass(frozen=True)
class Ideal:
    """A pinhole camera at the place of a real one, and the turn between them as a quaternion."""

    camera: Camera
    ideal_from_cam: tuple[float, ...] = (0, 0, 0, 1)

    @classmethod
    def of(cls, camera: Camera) -> Self:
        """With the camera's own size, focal length and principal point."""
        out = ffi.new("rayfit_ideal *")
        call(lib.rayfit_ideal_of, camera._to_c(), out)
        return cls._from_c(out)

    @classmethod
    def _from_c(cls, given: Any) -> Self:
        return cls(Camera._from_c(given.camera), tuple(given.ideal_from_cam))

    def _to_c(self) -> Any:
        return ffi.new("rayfit_ideal *", (self.camera._fields(), tuple(self.ideal_from_cam)))


def rectify(first: CameraResult, second: CameraResult) -> tuple[Ideal, Ideal, Array]:
    """Two cameras that see each point in one row, and the translation second_from_first."""
    out, shift = ffi.new("rayfit_ideal[2]"), np.empty(3)
    call(lib.rayfit_rectify, first._to_c(), second._to_c(), out, doubles(shift))
    return Ideal._from_c(out[0]), Ideal._from_c(out[1]), shift


def undistort_points(
    camera: Camera, pixels: ArrayLike, ideal: Ideal | None = None, threads: int = 0
) -> Array:
    """The ideal camera's pixels, or NaN where there is none."""
    given = rows(pixels, 2, "pixels")
    out = np.empty_like(given)
    options = make_options(None, {"threads": threads}) if threads else NULL
    cameras = camera._to_c(), ideal._to_c() if ideal else NULL
    call(lib.rayfit_undistort_points, *cameras, len(given), doubles(given), doubles(out), options)
    return out


class Warp:
    """Undistorts a camera's photos. Make it once and call it for each, from any thread."""

    def __init__(self, camera: Camera, ideal: Ideal | None = None, threads: int = 0) -> None:
        self._ideal = ideal or Ideal.of(camera)
        arguments = camera._to_c(), self._ideal._to_c(), make_options(None, {"threads": threads})
        self._handle = create("warp", lib.rayfit_warp_create, *arguments)

    def __call__(self, image: Image) -> Image:
        kept: list[Any] = []
        given, size = c_image(image, kept), (self._ideal.camera.height, self._ideal.camera.width)
        out = np.empty((*size, *image.shape[2:]), image.dtype)
        call(lib.rayfit_warp_apply, self._handle, given, ffi.from_buffer(out))
        return out


def laser_points(
    camera: CameraResult,
    pixels: ArrayLike,
    frame: Literal["camera", "rig", "gripper", "base"] = "camera",
    handeye: HandEye | None = None,
    base_from_gripper: PoseLike | None = None,
) -> Array:
    """Where a stripe's pixels lie on the laser's plane, or NaN."""
    given = rows(pixels, 2, "pixels")
    out = np.empty((len(given), 3))
    call(
        lib.rayfit_laser_points,
        camera._to_c(),
        handeye._to_c() if handeye else NULL,
        c_text(frame),
        NULL if base_from_gripper is None else c_pose(base_from_gripper),
        len(given),
        doubles(given),
        doubles(out),
    )
    return out


class Difference(Record, struct="difference"):
    px: Array
    median_px: float
    worst_px: float
    turn_deg: float
    sigmas: float
    has_drifted: bool


def compare(first: CameraResult, second: CameraResult) -> Difference:
    """How far apart two calibrations put the same ray, over the image."""
    out = ffi.new("rayfit_difference *")
    call(lib.rayfit_compare, first._to_c(), second._to_c(), out)
    return Difference._view(out, out)
