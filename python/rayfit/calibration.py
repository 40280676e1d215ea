"""Calibration, at once or stage by stage."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._native import Path, c_text, call, create, lib, to_text
from ._opencv_flags import options_of_flags
from ._options import Config, OnProgress, make_options, reporting_to
from .capture import Capture, add_corners
from .errors import ArgumentError, DataError
from .result import Result, read_cameras, run_job


class Calibration:
    """The capture cannot change until this is closed, as by a `with` block."""

    def __init__(
        self, capture: Capture, config: Config = None, progress: OnProgress = None, **options: Any
    ) -> None:
        given = make_options(config, options, progress is not None)
        with capture._lock:
            handle = create("calibration", lib.rayfit_calibration_create, capture._handle, given)
            capture._calibrations.add(self)
        self._begin(handle, capture, progress)

    @classmethod
    def load(
        cls, checkpoint: Path, config: Config = None, progress: OnProgress = None, **options: Any
    ) -> Self:
        given = make_options(config, options, progress is not None)
        handle = create("calibration", lib.rayfit_calibration_load, c_text(checkpoint), given)
        loaded = cls.__new__(cls)
        loaded._begin(handle, Capture(), progress)
        return loaded

    def _begin(self, handle: Any, capture: Capture, progress: OnProgress) -> None:
        self._handle, self._capture, self._progress = handle, capture, progress
        self._lock, self._is_busy = threading.RLock(), False

    @contextmanager
    def _using(self) -> Iterator[Any]:
        with self._lock, reporting_to(self._progress):
            if self._handle is None or self._is_busy:
                raise ArgumentError("the calibration is closed, or in the middle of a stage")
            self._is_busy = True
            try:
                yield self._handle
            finally:
                self._is_busy = False

    def close(self) -> None:
        with self._lock:
            if not self._is_busy:
                self._handle = None
                self._capture._calibrations.discard(self)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start_from(self, start: Result | Path, camera: str | None = None) -> None:
        """Starting values from a result or any camera file; with `camera`, for that one's lens."""
        result = start if isinstance(start, Result) else read_cameras(start)
        with self._using() as handle:
            call(lib.rayfit_calibration_start_from, handle, result._to_c(), c_text(camera))

    @property
    def next_stage(self) -> str | None:
        with self._using() as handle:
            name = lib.rayfit_calibration_next_stage(handle)
        return to_text(name) if name else None

    def step(self) -> None:
        try:
            with self._using() as handle:
                call(lib.rayfit_calibration_step, handle)
        except DataError:
            raise
        except BaseException:
            self.close()  # the stage was left half done
            raise

    def result(self) -> Result:
        """What has been solved so far."""
        with self._using() as handle:
            return run_job(lib.rayfit_calibration_result, handle)

    def run(self) -> Result:
        with suppress(DataError):  # raised again below, with the findings
            while self.next_stage:
                self.step()
        return self.result()

    def save(self, checkpoint: Path) -> None:
        with self._using() as handle:
            call(lib.rayfit_calibration_save, handle, c_text(checkpoint))


def calibrate_capture(
    capture: Capture,
    config: Config = None,
    *,
    init: Result | Path | None = None,
    upstream: Result | Path | None = None,
    progress: OnProgress = None,
    **options: Any,
) -> Result:
    """Any workflow. `upstream` holds that result's cameras and views, and solves only the lasers."""
    if upstream is not None:
        config_and_holds = [options.get("fix"), "intrinsics,extrinsics,views"]
        options["fix"] = [rule for rule in config_and_holds if rule]
    with Calibration(capture, config, progress, **options) as calibration:
        for start in (init, upstream):
            if start is not None:
                calibration.start_from(start)
        result = calibration.run()
    wanted = getattr(config, "workflow", None)
    if wanted not in (None, result.workflow):
        raise ArgumentError(f"the config is for {wanted}, and the capture for {result.workflow}")
    return result


def calibrate_photos(
    folders: Path | Iterable[Path],
    target: str,
    config: Config = None,
    *,
    progress: OnProgress = None,
    **options: Any,
) -> Result:
    """One camera or a rig, from a folder of photos for each camera."""
    capture = Capture()
    capture.detect_folders(folders, target, progress=progress, threads=options.get("threads"))
    return calibrate_capture(capture, config, progress=progress, **options)


def calibrate(
    object_points: Sequence[ArrayLike] | Any,
    image_points: Sequence[ArrayLike] | Any,
    size: Sequence[int],
    camera_matrix: ArrayLike | None = None,
    dist_coeffs: ArrayLike | None = None,
    rvecs: object = None,
    tvecs: object = None,
    flags: int = 0,
    criteria: tuple[int, int, float] | None = None,
    *,
    config: Config = None,
    progress: OnProgress = None,
    **options: Any,
) -> Result:
    """One camera, from the arguments of cv2.calibrateCamera. `rvecs` and `tvecs` are not read."""
    if len(object_points) != len(image_points):
        raise ArgumentError(
            f"there are {len(object_points)} views of object_points, and {len(image_points)} of image_points"
        )
    if len(size) != 2:
        raise ArgumentError(f"size is the width and height, not {size}")
    capture, camera, digits = Capture(), c_text("cam0"), len(str(len(object_points)))
    for view, (board, pixels) in enumerate(zip(object_points, image_points, strict=True)):
        if np.size(board) == 0:  # it would lose its place among the views
            raise ArgumentError(f"view {view} has no points; leave it out")
        add_corners(capture._handle, camera, f"{view:0{digits}}", board, pixels)
    camera_matrix = options.pop("cameraMatrix", camera_matrix)
    dist_coeffs = options.pop("distCoeffs", dist_coeffs)
    implied = options_of_flags(flags, camera_matrix, dist_coeffs, criteria)
    for name in implied.keys() & options.keys():
        raise ArgumentError(f"{name} is given twice: as a keyword, and by flags or criteria")
    size_text = f"{size[0]}x{size[1]}"
    return calibrate_capture(
        capture, config, progress=progress, size=size_text, **implied, **options
    )
