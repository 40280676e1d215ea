"""What a calibration is given: corners, stripes and robot poses, from arrays, tables or photos."""

import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._image import Image, c_image
from ._native import Array, Path, c_text, call, copy_of, doubles, ffi, lib, owned, rows, to_text
from ._options import OnProgress, make_options
from .errors import ArgumentError
from .pose import PoseLike, c_pose
from .result import Result, c_paths, run_job, take_result

T = TypeVar("T")


@dataclass(frozen=True)
class Photo:
    """A file or an array: grey, RGB or RGBA, of 8 or 16 bits."""

    image: Image | Path
    view: str
    camera: str = "cam0"
    laser_image: Image | Path | None = None


@dataclass(frozen=True)
class Sighting:
    """What one camera saw in one view."""

    camera: str
    view: str
    points: NDArray[np.uint32]
    object_points: Array
    image_points: Array
    stripe: Array


def c_weights(weights: ArrayLike | None, count: int) -> Any:
    return doubles(None if weights is None else rows(weights, 1, "weights", count))


def add_corners(
    handle: Any,
    camera: Any,
    view: str,
    object_points: ArrayLike,
    image_points: ArrayLike,
    weights: ArrayLike | None = None,
) -> None:
    board = rows(object_points, 3, f"object_points of view {view}")
    pixels = rows(image_points, 2, f"image_points of view {view}", len(board))
    arrays = doubles(board), doubles(pixels), c_weights(weights, len(board))
    call(lib.rayfit_capture_add_corners, handle, camera, c_text(view), len(board), *arrays)


class Capture:
    def __init__(self) -> None:
        self._handle = owned("capture", lib.rayfit_capture_create())
        self._lock = threading.RLock()
        self._calibrations: weakref.WeakSet[Any] = weakref.WeakSet()

    def _change(self, function: Callable[..., T], *arguments: Any, **keywords: Any) -> T:
        with self._lock:
            if self._calibrations:
                raise ArgumentError("a capture cannot change while it is being calibrated")
            return function(*arguments, **keywords)

    def _add(self, function: Any, *arguments: Any) -> None:
        self._change(call, function, self._handle, *arguments)

    def add_corners(
        self,
        camera: str,
        view: str,
        object_points: ArrayLike,
        image_points: ArrayLike,
        weights: ArrayLike | None = None,
    ) -> None:
        """Board points in metres, and their pixels."""
        arrays = object_points, image_points, weights
        self._change(add_corners, self._handle, c_text(camera), view, *arrays)

    def add_stripe(
        self, camera: str, view: str, pixels: ArrayLike, weights: ArrayLike | None = None
    ) -> None:
        centres = rows(pixels, 2, f"the stripe of view {view}")
        arrays = doubles(centres), c_weights(weights, len(centres))
        self._add(
            lib.rayfit_capture_add_stripe, c_text(camera), c_text(view), len(centres), *arrays
        )

    def add_robot_pose(self, view: str, base_from_gripper: PoseLike) -> None:
        self._add(lib.rayfit_capture_add_robot_pose, c_text(view), c_pose(base_from_gripper))

    def read_corners(self, path: Path, **options: Any) -> None:
        self._add(lib.rayfit_capture_read_corners, c_text(path), make_options(None, options))

    def read_stripes(self, path: Path) -> None:
        self._add(lib.rayfit_capture_read_stripes, c_text(path))

    def read_poses(self, path: Path, **options: Any) -> None:
        self._add(lib.rayfit_capture_read_poses, c_text(path), make_options(None, options))

    def write(
        self, corners: Path | None = None, stripes: Path | None = None, poses: Path | None = None
    ) -> None:
        for table, path in {"corners": corners, "stripes": stripes, "poses": poses}.items():
            if path is not None:
                with self._lock:
                    call(getattr(lib, f"rayfit_capture_write_{table}"), self._handle, c_text(path))

    def detect(
        self, photos: Iterable[Photo], target: str, progress: OnProgress = None, **options: Any
    ) -> Result:
        """Adds the boards and stripes that it finds. Give all photos of a camera in one call."""
        kept: list[Any] = []
        listed = []
        for photo in photos:
            fields = {"camera": c_text(photo.camera), "view": c_text(photo.view)}
            for prefix, given in (("", photo.image), ("laser_", photo.laser_image)):
                if isinstance(given, np.ndarray):
                    fields[f"{prefix}image"] = c_image(given, kept)[0]
                else:
                    fields[f"{prefix}path"] = c_text(given)
            listed.append(fields)
        array = ffi.new("rayfit_photo[]", listed)
        return self._detect(lib.rayfit_detect, [array, len(listed)], target, progress, options)

    def detect_folders(
        self,
        folders: Path | Iterable[Path],
        target: str,
        laser_folders: Path | Iterable[Path] = (),
        progress: OnProgress = None,
        **options: Any,
    ) -> Result:
        """The same for a folder of photos from each camera."""
        texts = c_paths(folders), c_paths(laser_folders)
        boards, lasers = (ffi.new("char *[]", listed) for listed in texts)
        given = ffi.new("rayfit_photo_folders *", (boards, len(boards), lasers, len(lasers)))
        return self._detect(lib.rayfit_detect_folders, [given], target, progress, options)

    def _detect(
        self, function: Any, given: list[Any], target: str, progress: OnProgress, keywords: Any
    ) -> Result:
        options = make_options(None, {"target": target, **keywords}, progress is not None)
        return self._change(run_job, function, *given, options, self._handle, progress=progress)

    def sightings(self) -> list[Sighting]:
        found: list[Sighting] = []
        seen = ffi.new("rayfit_sighting *")
        with self._lock:
            while lib.rayfit_capture_sighting(self._handle, len(found), seen):
                corners = copy_of(seen.corners, (seen.corner_count, 5))
                found.append(
                    Sighting(
                        to_text(seen.camera),
                        to_text(seen.view),
                        copy_of(seen.points, (seen.corner_count,), np.uint32),
                        corners[:, :3].copy(),
                        corners[:, 3:].copy(),
                        copy_of(seen.stripe, (seen.stripe_count, 2)),
                    )
                )
        return found


def simulate(workflow: str, **options: Any) -> tuple[Capture, Result]:
    """A capture and its truth, as `rayfit simulate` makes them."""
    made, truth = ffi.new("rayfit_capture **"), ffi.new("rayfit_result **")
    call(lib.rayfit_simulate_capture, c_text(workflow), make_options(None, options), made, truth)
    capture = Capture()
    capture._handle = owned("capture", made[0])
    return capture, take_result(truth[0])


def write_target(path: Path, target: str) -> tuple[float, float]:
    """Draws the board as SVG. Returns the sheet's width and height in metres."""
    size = ffi.new("double[2]")
    call(lib.rayfit_target_write, make_options(None, {"target": target}), c_text(path), size)
    return size[0], size[1]
