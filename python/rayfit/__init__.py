"""Camera calibration and bundle adjustment. docs/python.md is the guide."""

from . import _native
from ._options import Progress
from .adjustment import EDGE, NONE, Prior, Reconstruction, adjust, simulate_reconstruction
from .apply import Difference, Ideal, Warp, compare, laser_points, rectify, undistort_points
from .calibration import Calibration, calibrate, calibrate_capture, calibrate_photos
from .camera import Camera
from .capture import Capture, Photo, Sighting, simulate, write_target
from .config import (
    AdjustConfig,
    CalibrationConfig,
    CameraConfig,
    LaserlineDeviceConfig,
    PlanarIntrinsicsConfig,
    RigExtrinsicsConfig,
    RigHandeyeConfig,
    RigHandeyeLaserlineConfig,
    RigLaserlineDeviceConfig,
    SingleCamHandeyeConfig,
    SolverConfig,
    StageConfig,
)
from .errors import ArgumentError, Cancelled, DataError, Error, InputError, OutputError
from .geometry import absolute_pose, five_point, relative_pose, three_point, triangulate
from .pose import Pose
from .result import CameraResult, Finding, HandEye, Result, read_cameras

__version__ = _native.to_text(_native.lib.rayfit_version())
__all__ = [
    "AdjustConfig",
    "ArgumentError",
    "Calibration",
    "CalibrationConfig",
    "Camera",
    "CameraConfig",
    "CameraResult",
    "Cancelled",
    "Capture",
    "DataError",
    "Difference",
    "EDGE",
    "Error",
    "Finding",
    "HandEye",
    "Ideal",
    "InputError",
    "LaserlineDeviceConfig",
    "NONE",
    "OutputError",
    "Photo",
    "PlanarIntrinsicsConfig",
    "Pose",
    "Prior",
    "Progress",
    "Reconstruction",
    "Result",
    "RigExtrinsicsConfig",
    "RigHandeyeConfig",
    "RigHandeyeLaserlineConfig",
    "RigLaserlineDeviceConfig",
    "Sighting",
    "SingleCamHandeyeConfig",
    "SolverConfig",
    "StageConfig",
    "Warp",
    "absolute_pose",
    "adjust",
    "calibrate",
    "calibrate_capture",
    "calibrate_photos",
    "compare",
    "five_point",
    "laser_points",
    "read_cameras",
    "rectify",
    "relative_pose",
    "simulate",
    "simulate_reconstruction",
    "three_point",
    "triangulate",
    "undistort_points",
    "write_target",
]
