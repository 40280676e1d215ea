"""Bundle adjustment and pose graphs, on arrays."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import NULL, Array, Path, c_text, call, copy_of, create, ffi, lib, owned, to_text
from ._options import Config, OnProgress, make_options
from ._record import dtype_of
from .camera import Camera
from .errors import ArgumentError
from .result import Finding, Result, Table, run_job

NONE = 0xFFFFFFFF
EDGE: np.dtype[np.void] = dtype_of(ffi.typeof("rayfit_pose_edge"))
PRIOR_KINDS = ["position", "gravity", "control_point", "distance"]

# Each array's count, the shape of its rows, and its type.
ARRAYS: dict[str, tuple[str, tuple[int, ...], Any]] = {
    "cam_from_world": ("image_count", (7,), np.float64),
    "image_camera": ("image_count", (), np.uint32),
    "points": ("point_count", (3,), np.float64),
    "observation_pixel": ("observation_count", (2,), np.float64),
    "observation_image": ("observation_count", (), np.uint32),
    "observation_point": ("observation_count", (), np.uint32),
    "rig_from_world": ("frame_count", (7,), np.float64),
    "sensor_from_rig": ("sensor_count", (7,), np.float64),
    "image_frame": ("image_count", (), np.uint32),
    "image_sensor": ("image_count", (), np.uint32),
    "image_is_fixed": ("image_count", (), np.bool_),
    "point_is_fixed": ("point_count", (), np.bool_),
    "observation_covariance": ("observation_count", (3,), np.float64),
    "edges": ("edge_count", (), EDGE),
    "camera_ids": ("camera_count", (), np.uint64),
    "image_ids": ("image_count", (), np.uint64),
    "point_ids": ("point_count", (), np.uint64),
    "observation_keypoint": ("observation_count", (), np.uint32),
    "point_colours": ("point_count", (3,), np.uint8),
    "point_errors": ("point_count", (), np.float64),
}
INDICES = [name for name, (_, _, kind) in ARRAYS.items() if kind in (np.uint32, np.uint64)]
COUNTS = sorted({count for count, _, _ in ARRAYS.values()} - {"edge_count"})


@dataclass(frozen=True)
class Prior:
    """On the image or point `first`; a distance is to the point `second`."""

    kind: Literal["position", "gravity", "control_point", "distance"]
    first: int
    value: ArrayLike
    sigma: ArrayLike
    second: int = 0

    def _to_c(self) -> tuple[Any, ...]:
        if self.kind not in PRIOR_KINDS:
            raise ArgumentError(f"a prior is one of {', '.join(PRIOR_KINDS)}")
        value, sigma = (np.broadcast_to(one, 3).tolist() for one in (self.value, self.sigma))
        return PRIOR_KINDS.index(self.kind), self.first, self.second, value, sigma


def as_array(name: str, values: Any, row: tuple[int, ...], kind: Any) -> NDArray[Any]:
    given = np.asarray(values)
    if given.ndim == 0 or given.size and given.shape[1:] != row:
        raise ArgumentError(f"{name} needs the shape {('N', *row)}, and has {given.shape}")
    array = np.require(given, kind, ["C"] if name in INDICES else ["C", "W"])
    if name in INDICES and array is not given and not np.array_equal(array, given):
        raise ArgumentError(f"{name} needs whole numbers from 0")
    return array


@dataclass(eq=False, repr=False)
class Reconstruction:
    """As in rayfit/reconstruction.h. A pose is a row of qx qy qz qw x y z."""

    cameras: list[Camera]
    image_camera: NDArray[np.integer[Any]] | None
    cam_from_world: Array
    points: Array
    observation_image: NDArray[np.integer[Any]]
    observation_point: NDArray[np.integer[Any]]
    observation_pixel: Array
    rig_from_world: Array | None = None
    sensor_from_rig: Array | None = None
    image_frame: NDArray[np.integer[Any]] | None = None
    image_sensor: NDArray[np.integer[Any]] | None = None
    image_is_fixed: NDArray[np.bool_] | None = None
    point_is_fixed: NDArray[np.bool_] | None = None
    observation_covariance: Array | None = None
    priors: list[Prior] = field(default_factory=list)
    edges: Table | None = None
    camera_ids: NDArray[np.uint64] | None = None
    image_ids: NDArray[np.uint64] | None = None
    point_ids: NDArray[np.uint64] | None = None
    image_names: list[str] | None = None
    observation_keypoint: NDArray[np.uint32] | None = None
    point_colours: NDArray[np.uint8] | None = None
    point_errors: Array | None = None
    _origin: Any = field(default=None, init=False)  # the library's own, with the rest of the file
    _derived: Array | None = field(default=None, init=False)

    def __repr__(self) -> str:
        counts = len(self.cameras), len(self.cam_from_world), len(self.points)
        text = "Reconstruction({} cameras, {} images, {} points, {} observations)"
        return text.format(*counts, len(self.observation_pixel))

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_origin": None}

    @classmethod
    def read(cls, path: Path) -> Self:
        """A COLMAP folder, or a Bundler, NVM, g2o or BAL file."""
        return cls._from_c(create("reconstruction", lib.rayfit_reconstruction_read, c_text(path)))

    def write(self, path: Path, **options: Any) -> list[Finding]:
        """In the format `to`, that of the name, or the one read. Findings say what it cannot hold."""
        kept: list[Any] = []
        arguments = self._to_c(kept), c_text(path), make_options(None, options)
        return run_job(lib.rayfit_reconstruction_write, *arguments).findings

    @classmethod
    def _from_c(cls, given: Any) -> Self:
        values: dict[str, Any] = {
            name: copy_of(getattr(given, name), (getattr(given, count), *row), kind)
            for name, (count, row, kind) in ARRAYS.items()
            if getattr(given, name) or name not in vars(cls) and not getattr(given, count)
        }
        if given.image_names:
            values["image_names"] = [
                to_text(one) for one in given.image_names[0 : given.image_count]
            ]
        values["cameras"] = [Camera._from_c(given.cameras[c]) for c in range(given.camera_count)]
        values["priors"] = [
            Prior(PRIOR_KINDS[one.kind], one.first, tuple(one.value), tuple(one.sigma), one.second)
            for one in (given.priors[index] for index in range(given.prior_count))
        ]
        values.setdefault("image_camera", None)
        made = cls(**values)
        made._origin = given
        made._note_derived()
        return made

    def _note_derived(self) -> None:
        """With rigs, the library only writes cam_from_world, so a change to it would be lost."""
        self._derived = None if self.rig_from_world is None else self.cam_from_world.copy()

    def _to_c(self, kept: list[Any]) -> Any:
        follows_rigs = self.rig_from_world is not None
        if (
            follows_rigs
            and self._derived is not None
            and not np.array_equal(self._derived, self.cam_from_world, equal_nan=True)
        ):
            raise ArgumentError(
                "with rigs, cam_from_world only follows: change rig_from_world and sensor_from_rig"
            )
        out = ffi.new("rayfit_reconstruction *")
        counts = {"camera_count": len(self.cameras), "prior_count": len(self.priors)}
        for name, (count, row, kind) in ARRAYS.items():
            if getattr(self, name) is None:
                continue
            array = as_array(name, getattr(self, name), row, kind)
            if counts.setdefault(count, len(array)) != len(array):
                raise ArgumentError(f"{name} needs {counts[count]} rows, and has {len(array)}")
            setattr(self, name, array)
            kept.append(ffi.from_buffer(array))
            setattr(out, name, ffi.cast("void *", kept[-1]))
        for count, value in counts.items():
            setattr(out, count, value)
        out.cameras = cameras = ffi.new("rayfit_camera[]", [one._fields() for one in self.cameras])
        out.priors = priors = ffi.new("rayfit_prior[]", [one._to_c() for one in self.priors])
        kept += cameras, priors
        if self.image_names is not None:
            if len(self.image_names) != out.image_count:
                raise ArgumentError(f"image_names needs {out.image_count} names")
            kept.append([c_text(name) for name in self.image_names])
            kept.append(ffi.new("char *[]", kept[-1]))
            out.image_names = kept[-1]
        if self._origin and self._has_original_structure(out):
            kept.append(self._origin)
            out.source = self._origin.source
        return out

    def _has_original_structure(self, now: Any) -> bool:
        """The rest of the file refers to things by their place."""
        if any(getattr(now, count) != getattr(self._origin, count) for count in COUNTS):
            return False
        for name in INDICES:
            array, original = getattr(self, name), getattr(self._origin, name)
            if array is None or not original:
                if array is not None and len(array) or original != NULL and array is None:
                    return False
            elif not np.array_equal(
                array, np.frombuffer(ffi.buffer(original, array.nbytes), array.dtype)
            ):
                return False
        return True


def adjust(
    reconstruction: Reconstruction,
    config: Config = None,
    *,
    progress: OnProgress = None,
    checkpoint: Path | None = None,
    resume: Path | None = None,
    **options: Any,
) -> Result:
    """Refines cameras, poses and points in place. analyse="covariance" fills `result.analysis`."""
    kept: list[Any] = []
    given = reconstruction._to_c(kept)
    made = make_options(config, options, progress is not None)
    paths = [NULL if path is None else c_text(path) for path in (checkpoint, resume)]
    call(lib.rayfit_options_set_checkpoint, made, *paths)
    result = run_job(lib.rayfit_adjust, given, made, progress=progress)
    reconstruction.cameras = [Camera._from_c(given.cameras[c]) for c in range(given.camera_count)]
    reconstruction._note_derived()
    return result


def simulate_reconstruction(**options: Any) -> tuple[Reconstruction, Reconstruction]:
    """A disturbed scene and its truth, as `rayfit simulate scene` makes them."""
    made = ffi.new("rayfit_reconstruction *[2]")
    call(lib.rayfit_simulate_reconstruction, make_options(None, options), made, made + 1)
    start, truth = (Reconstruction._from_c(owned("reconstruction", one)) for one in made)
    return start, truth
