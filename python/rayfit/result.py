"""What a job found. The fields are those of rayfit/result.h, which explains each."""

import json
from collections.abc import Callable, Iterable
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._native import NULL, Array, Path, c_text, call, create, doubles, ffi, lib, owned, take_text
from ._options import OnProgress, make_options, reporting_to
from ._record import Record
from .camera import Camera
from .errors import ArgumentError, DataError
from .pose import Pose

Verdict = Literal["good", "weak", "failed"]
Table = NDArray[np.void]  # a row for each item, and a named column for each field


class Finding(Record, struct="finding"):
    code: str
    message: str
    verdict: Verdict


class Solve(Record, struct="solve_report", trace=lambda solve: (solve.num_iters + 1,)):
    initial_cost: float
    final_cost: float
    num_iters: int
    termination: str | None
    converged: bool
    linear_solver: str | None
    residuals: int
    unknowns: int
    trace: Table


class Stage(Record, struct="stage_report"):
    stage: str
    camera: str | None
    solve: Solve


class Errors(Record, struct="errors"):
    count: int
    rms: float
    mean: float
    max: float
    histogram: NDArray[np.uintp]


class Plane(Record, struct="plane"):
    normal: Array
    distance: float


class PoseSigma(Record, struct="pose_sigma"):
    translation_mm: Array
    rotation_deg: Array


class Laser(Record, struct="laser_result"):
    count: int
    in_camera: Plane
    in_rig: Plane
    rms_m: float
    rms_px: float
    height_rms_m: float
    angle_deg: float
    range: Table


class ModelTrial(Record, struct="model_trial"):
    camera: Camera
    held: int
    is_one_to_one: bool
    rms_px: float
    held_out_px: float
    outcome: Literal["chosen", "better", "as_good", "worse"]


class ProjectionMap(Record, struct="projection_map"):
    sigma_px: Array
    seen_px: float
    worst_px: float
    next_view: str | None


class CameraResult(Record, struct="camera_result", trials="trial_count"):
    name: str
    camera: Camera
    sigma: Array
    views: int
    errors: Errors
    cam_from_rig: Pose
    cam_from_rig_sigma: PoseSigma
    laser: Laser
    valid_radius_px: float
    projection: ProjectionMap | None
    trials: list[ModelTrial]

    def _read(self, name: str) -> Any:
        value = super()._read(name)
        if name == "sigma":
            value = vars(self)[name] = value[: len(self.camera.params)]
        return value


class View(Record, struct="view_result"):
    name: str
    rig_from_target: Pose
    errors: Errors
    robot_correction: Array
    covariance: Array
    chain_rms_px: float


class HandEye(Record, struct="handeye_result"):
    mount: Literal["eye-in-hand", "eye-to-hand"] | None
    rig: Pose
    target: Pose
    rig_sigma: PoseSigma
    target_sigma: PoseSigma
    chain_rms_px: float
    rot_sigma: float
    trans_sigma: float
    sigma_px: float


def square(uncertainty: "Uncertainty") -> tuple[int, int]:
    return len(uncertainty.free), len(uncertainty.free)


class Uncertainty(Record, struct="uncertainty", covariance=square, correlation=square):
    status: str | None
    free: list[str]
    held: list[str]
    started: list[str]
    culprits: list[str]
    covariance: Array | None
    correlation: Array | None
    corner_noise_px: float
    stripe_noise_px: float
    inflation: float


class PhotoResult(Record, struct="photo_result", thumbnail="thumbnail_size"):
    camera: str
    view: str
    points: int
    stripe_points: int
    reason: str | None


class Analysis(
    Record,
    struct="analysis",
    pose_covariances=lambda analysis: (analysis.frame_count, 6, 6),
    point_covariances=lambda analysis: (analysis.point_count, 3, 3),
    camera_sigmas=lambda analysis: (analysis.camera_count, lib.RAYFIT_PARAMETER_LIMIT),
    eigenvalues="eigenvalue_count",
    entries="entry_count",
    edges="edge_count",
):
    gauge: str | None
    components: int
    freedoms: int
    sigma_px: float
    covariance_gauge: str | None
    pose_covariances: Array | None
    point_covariances: Array | None
    camera_sigmas: Array | None
    spectrum_of: str | None
    null_count: int
    eigenvalues: Array | None
    columns: list[str]
    entries: Table
    edges: Table


class Timing(Record, struct="timing"):
    read: float
    detect: float
    solve: float
    assess: float
    write: float


class OpenCVResult(NamedTuple):
    rms: float
    camera_matrix: Array
    dist_coeffs: Array
    rvecs: tuple[Array, ...]
    tvecs: tuple[Array, ...]


class Result(
    Record,
    struct="result",
    findings="finding_count",
    outliers="outlier_count",
    photos="photo_count",
    cameras="camera_count",
    views="view_count",
    stages="stage_count",
    corners="corner_count",
    stripe_points="stripe_point_count",
    stripes="stripe_count",
):
    workflow: str
    verdict: Verdict
    findings: list[Finding]
    rms_px: float
    observations_used: int
    observations_rejected: int
    solve: Solve
    timing: Timing
    analysis: Analysis
    outliers: Table
    photos: list[PhotoResult]
    cameras: list[CameraResult]
    views: list[View]
    stages: list[Stage]
    corners: Table
    stripe_points: Table
    stripes: Table
    errors: Errors
    handeye: HandEye
    is_bent: bool
    bend_m: Array
    bend_sigma_m: Array
    uncertainty: Uncertainty

    def __repr__(self) -> str:
        return take_text(lib.rayfit_result_summary(self._pointer, NULL)).strip()

    def __getitem__(self, name: str) -> CameraResult:
        if not isinstance(name, str):
            raise TypeError(
                "a result's items are its cameras, by name; for OpenCV's tuple, call to_opencv()"
            )
        return {camera.name: camera for camera in self.cameras}[name]

    @property
    def camera(self) -> Camera:
        """The only one."""
        if len(self.cameras) != 1:
            raise ArgumentError(f"there are {len(self.cameras)} cameras; use result[NAME].camera")
        return self.cameras[0].camera

    def to_dict(self) -> dict[str, Any]:
        """The content of result.json."""
        return dict(json.loads(take_text(lib.rayfit_result_json(self._pointer, NULL))))

    def to_opencv(self, max_refit_px: float | None = None) -> OpenCVResult:
        """What cv2.calibrateCamera returns."""
        count = self._pointer.view_count
        rvecs, tvecs = np.empty((2, count, 3, 1))
        turns, shifts = doubles(rvecs), doubles(tvecs)
        for index in range(count):
            pose = ffi.addressof(self._pointer.views[index].rig_from_target)
            lib.rayfit_pose_rotation_vector(pose, turns + 3 * index)
            shifts[3 * index : 3 * index + 3] = pose.translation
        lens = self.camera.to_opencv(max_refit_px)
        return OpenCVResult(self.rms_px, *lens, tuple(rvecs), tuple(tvecs))

    def write(self, path: Path) -> None:
        """As result.json."""
        call(lib.rayfit_result_write, self._pointer, c_text(path))

    def write_report(self, path: Path, photos: Path | Iterable[Path] = ()) -> None:
        """As a web page, with the photos of these folders."""
        report, texts = create("report", lib.rayfit_report_create), c_paths(photos)
        call(lib.rayfit_report_add_result, report, self._pointer, NULL)
        if texts:
            paths = ffi.new("char *[]", texts)
            call(
                lib.rayfit_report_read_photos,
                report,
                ffi.new("rayfit_photo_folders *", (paths, len(paths))),
            )
        call(lib.rayfit_report_write, report, c_text(path))

    def write_cameras(self, path: Path, **options: Any) -> list[Finding]:
        """In the format `to`, or that of the name. The findings say what it could not hold."""
        arguments = self._pointer, c_text(path), make_options(None, options)
        return run_job(lib.rayfit_cameras_write, *arguments).findings


def run_job(function: Callable[..., int], *arguments: Any, progress: OnProgress = None) -> Result:
    """For a function that gives a result, and may do so although it fails."""
    out = ffi.new("rayfit_result **")
    try:
        with reporting_to(progress):
            call(function, *arguments, out)
    except BaseException as error:
        result = take_result(out[0]) if out[0] else None
        if isinstance(error, DataError):
            error.result = result
        raise
    return take_result(out[0])


def take_result(pointer: Any) -> Result:
    handle = owned("result", pointer)
    return Result._view(handle, handle)


def c_paths(paths: Path | Iterable[Path]) -> list[Any]:
    listed = paths if isinstance(paths, Iterable) and not isinstance(paths, str) else [paths]
    return [c_text(path) for path in listed]


def read_cameras(paths: Path | Iterable[Path], **options: Any) -> Result:
    """From result.json, or files of OpenCV, ROS, Kalibr, mrcal or COLMAP."""
    texts = c_paths(paths)
    return run_job(lib.rayfit_cameras_read, texts, len(texts), make_options(None, options))
