"""Typed options, written by scripts/write_configs.py. What is None keeps its default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal


@dataclass(kw_only=True)
class SolverConfig:
    """For any solve."""

    loss: str | Mapping[str, Any] | None = None
    max_iters: int | None = None
    backend: (
        Literal[
            "static",
            "Static",
            "dynamic",
            "Dynamic",
            "factrs",
            "Factrs",
            "tiny_solver",
            "tiny-solver",
            "TinySolver",
        ]
        | None
    ) = None
    linear_solver: (
        Literal[
            "auto",
            "Auto",
            "dense",
            "Dense",
            "sparse",
            "Sparse",
            "schur_dense",
            "schur-dense",
            "SchurDense",
            "schur_sparse",
            "schur-sparse",
            "SchurSparse",
            "schur_pcg",
            "schur-pcg",
            "SchurPcg",
            "schur_pcg_explicit",
            "schur-pcg-explicit",
            "SchurPcgExplicit",
        ]
        | None
    ) = None
    damping: Literal["adaptive", "Adaptive", "fixed", "Fixed"] | None = None
    precision: Literal["auto", "Auto", "double", "Double"] | None = None
    min_error: float | None = None
    min_abs_decrease: float | None = None
    min_rel_decrease: float | None = None
    verbosity: int | None = None
    robust_loss: str | Mapping[str, Any] | None = None


@dataclass(kw_only=True)
class CameraConfig:
    """For one camera."""

    size: str | Sequence[Any] | None = None
    model: (
        Literal[
            "auto",
            "pinhole",
            "Pinhole",
            "radial2",
            "Radial2",
            "opencv5",
            "Opencv5",
            "rational",
            "Rational",
            "thin_prism",
            "thin-prism",
            "ThinPrism",
            "division",
            "Division",
            "fisheye",
            "Fisheye",
        ]
        | Mapping[str, Any]
        | None
    ) = None
    tilted: bool | None = None
    fix: str | Mapping[str, Any] | Sequence[Any] | None = None
    start: str | Mapping[str, Any] | None = None
    bounds: str | Mapping[str, Any] | None = None


@dataclass(kw_only=True)
class StageConfig:
    """For one stage of a calibration."""

    fix: str | Mapping[str, Any] | Sequence[Any] | None = None
    bounds: str | Mapping[str, Any] | None = None
    robot: Literal["refine", "Refine", "exact", "Exact"] | None = None
    rot_sigma: float | None = None
    trans_sigma: float | None = None
    estimate_sigma: bool | None = None
    refine_cam_from_rig: bool | None = None
    loss: str | Mapping[str, Any] | None = None
    reprojection_loss: str | Mapping[str, Any] | None = None
    laser_loss: str | Mapping[str, Any] | None = None
    reprojection_weight: float | None = None
    laser_weight: float | None = None
    laser_residual_type: (
        Literal[
            "line_dist_normalized",
            "line-dist-normalized",
            "LineDistNormalized",
            "point_to_plane",
            "point-to-plane",
            "PointToPlane",
        ]
        | None
    ) = None
    max_iters: int | None = None
    backend: (
        Literal[
            "static",
            "Static",
            "dynamic",
            "Dynamic",
            "factrs",
            "Factrs",
            "tiny_solver",
            "tiny-solver",
            "TinySolver",
        ]
        | None
    ) = None
    linear_solver: (
        Literal[
            "auto",
            "Auto",
            "dense",
            "Dense",
            "sparse",
            "Sparse",
            "schur_dense",
            "schur-dense",
            "SchurDense",
            "schur_sparse",
            "schur-sparse",
            "SchurSparse",
            "schur_pcg",
            "schur-pcg",
            "SchurPcg",
            "schur_pcg_explicit",
            "schur-pcg-explicit",
            "SchurPcgExplicit",
        ]
        | None
    ) = None
    damping: Literal["adaptive", "Adaptive", "fixed", "Fixed"] | None = None
    precision: Literal["auto", "Auto", "double", "Double"] | None = None
    min_error: float | None = None
    min_abs_decrease: float | None = None
    min_rel_decrease: float | None = None
    verbosity: int | None = None
    robust_loss: str | Mapping[str, Any] | None = None
    refine_cam_se3_rig: bool | None = None
    solver: SolverConfig | None = None


@dataclass(kw_only=True)
class AdjustConfig:
    """For a bundle adjustment."""

    size: str | Sequence[Any] | None = None
    fix: str | Mapping[str, Any] | Sequence[Any] | None = None
    to: (
        Literal[
            "auto",
            "Auto",
            "colmap",
            "Colmap",
            "colmap_text",
            "colmap-text",
            "ColmapText",
            "bundler",
            "Bundler",
            "nvm",
            "Nvm",
            "bal",
            "Bal",
            "g2o",
            "G2o",
            "ply",
            "Ply",
            "opencv",
            "Opencv",
            "ros",
            "Ros",
            "kalibr",
            "Kalibr",
            "mrcal",
            "Mrcal",
            "rayfit",
            "Rayfit",
        ]
        | None
    ) = None
    free: str | None = None
    fix_images: str | None = None
    free_images: str | None = None
    fix_points: str | None = None
    gauge: (
        Literal[
            "input",
            "Input",
            "free",
            "Free",
            "first_camera",
            "first-camera",
            "FirstCamera",
            "point_depth",
            "point-depth",
            "PointDepth",
        ]
        | None
    ) = None
    gauge_point: str | None = None
    covariance_gauge: (
        Literal["minimum_trace", "minimum-trace", "MinimumTrace", "fixed", "Fixed"] | None
    ) = None
    pixel_sigma: float | None = None
    analyse: str | None = None
    from_tracks: bool | None = None
    max_memory: float | None = None
    time_limit: float | None = None
    loss: str | Mapping[str, Any] | None = None
    max_iters: int | None = None
    backend: (
        Literal[
            "static",
            "Static",
            "dynamic",
            "Dynamic",
            "factrs",
            "Factrs",
            "tiny_solver",
            "tiny-solver",
            "TinySolver",
        ]
        | None
    ) = None
    linear_solver: (
        Literal[
            "auto",
            "Auto",
            "dense",
            "Dense",
            "sparse",
            "Sparse",
            "schur_dense",
            "schur-dense",
            "SchurDense",
            "schur_sparse",
            "schur-sparse",
            "SchurSparse",
            "schur_pcg",
            "schur-pcg",
            "SchurPcg",
            "schur_pcg_explicit",
            "schur-pcg-explicit",
            "SchurPcgExplicit",
        ]
        | None
    ) = None
    damping: Literal["adaptive", "Adaptive", "fixed", "Fixed"] | None = None
    precision: Literal["auto", "Auto", "double", "Double"] | None = None
    min_error: float | None = None
    min_abs_decrease: float | None = None
    min_rel_decrease: float | None = None
    verbosity: int | None = None
    portable: bool | None = None
    threads: int | None = None
    robust_loss: str | Mapping[str, Any] | None = None
    solver: SolverConfig | None = None


@dataclass(kw_only=True)
class CalibrationConfig:
    """For whichever workflow the capture calls for. Its subclasses insist on one."""

    size: str | Sequence[Any] | None = None
    model: (
        Literal[
            "auto",
            "pinhole",
            "Pinhole",
            "radial2",
            "Radial2",
            "opencv5",
            "Opencv5",
            "rational",
            "Rational",
            "thin_prism",
            "thin-prism",
            "ThinPrism",
            "division",
            "Division",
            "fisheye",
            "Fisheye",
        ]
        | Mapping[str, Any]
        | None
    ) = None
    tilted: bool | None = None
    bend: Literal["auto", "Auto", "on", "On", "off", "Off"] | None = None
    fix: str | Mapping[str, Any] | Sequence[Any] | None = None
    start: str | Mapping[str, Any] | None = None
    bounds: str | Mapping[str, Any] | None = None
    start_views: bool | None = None
    target: str | None = None
    skip_views: str | None = None
    filter: float | None = None
    reference_camera_idx: int | None = None
    mount: (
        Literal[
            "eye_in_hand", "eye-in-hand", "EyeInHand", "eye_to_hand", "eye-to-hand", "EyeToHand"
        ]
        | None
    ) = None
    pose_format: (
        Literal[
            "auto",
            "Auto",
            "xyzw",
            "Xyzw",
            "wxyz",
            "Wxyz",
            "matrix",
            "Matrix",
            "ur",
            "Ur",
            "kuka",
            "Kuka",
            "fanuc",
            "Fanuc",
            "yaskawa",
            "Yaskawa",
            "abb",
            "Abb",
        ]
        | None
    ) = None
    pose_unit: Literal["auto", "Auto", "m", "M", "mm", "Mm"] | None = None
    pose_direction: (
        Literal[
            "base_from_gripper",
            "base-from-gripper",
            "BaseFromGripper",
            "gripper_from_base",
            "gripper-from-base",
            "GripperFromBase",
        ]
        | None
    ) = None
    first_pose: float | None = None
    min_motion_angle_deg: float | None = None
    robot: Literal["refine", "Refine", "exact", "Exact"] | None = None
    rot_sigma: float | None = None
    trans_sigma: float | None = None
    estimate_sigma: bool | None = None
    refine_cam_from_rig: bool | None = None
    loss: str | Mapping[str, Any] | None = None
    reprojection_loss: str | Mapping[str, Any] | None = None
    laser_loss: str | Mapping[str, Any] | None = None
    reprojection_weight: float | None = None
    laser_weight: float | None = None
    laser_residual_type: (
        Literal[
            "line_dist_normalized",
            "line-dist-normalized",
            "LineDistNormalized",
            "point_to_plane",
            "point-to-plane",
            "PointToPlane",
        ]
        | None
    ) = None
    max_iters: int | None = None
    backend: (
        Literal[
            "static",
            "Static",
            "dynamic",
            "Dynamic",
            "factrs",
            "Factrs",
            "tiny_solver",
            "tiny-solver",
            "TinySolver",
        ]
        | None
    ) = None
    linear_solver: (
        Literal[
            "auto",
            "Auto",
            "dense",
            "Dense",
            "sparse",
            "Sparse",
            "schur_dense",
            "schur-dense",
            "SchurDense",
            "schur_sparse",
            "schur-sparse",
            "SchurSparse",
            "schur_pcg",
            "schur-pcg",
            "SchurPcg",
            "schur_pcg_explicit",
            "schur-pcg-explicit",
            "SchurPcgExplicit",
        ]
        | None
    ) = None
    damping: Literal["adaptive", "Adaptive", "fixed", "Fixed"] | None = None
    precision: Literal["auto", "Auto", "double", "Double"] | None = None
    min_error: float | None = None
    min_abs_decrease: float | None = None
    min_rel_decrease: float | None = None
    verbosity: int | None = None
    portable: bool | None = None
    threads: int | None = None
    robust_loss: str | Mapping[str, Any] | None = None
    handeye_mode: (
        Literal[
            "eye_in_hand", "eye-in-hand", "EyeInHand", "eye_to_hand", "eye-to-hand", "EyeToHand"
        ]
        | None
    ) = None
    refine_cam_se3_rig: bool | None = None
    solver: SolverConfig | None = None
    cameras: Mapping[str, CameraConfig] | None = None
    stages: Mapping[str, StageConfig] | None = None
    workflow: ClassVar[str | None] = None


class PlanarIntrinsicsConfig(CalibrationConfig):
    workflow = "planar_intrinsics"


class SingleCamHandeyeConfig(CalibrationConfig):
    workflow = "single_cam_handeye"


class RigExtrinsicsConfig(CalibrationConfig):
    workflow = "rig_extrinsics"


class RigHandeyeConfig(CalibrationConfig):
    workflow = "rig_handeye"


class LaserlineDeviceConfig(CalibrationConfig):
    workflow = "laserline_device"


class RigLaserlineDeviceConfig(CalibrationConfig):
    workflow = "rig_laserline_device"


class RigHandeyeLaserlineConfig(CalibrationConfig):
    workflow = "rig_handeye_laserline"
