"""A camera's lens and sensor."""

import itertools
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._native import NULL, Array, c_text, call, doubles, ffi, lib, rows, to_text
from ._options import make_options
from .errors import ArgumentError


@cache
def describe_model(model: str, tilted: bool) -> tuple[Any, tuple[str, ...]]:
    """Its name for C, which the cache keeps alive, and its parameters' names."""
    name = c_text(model)
    camera = ffi.new("rayfit_camera *", {"model": name, "tilted": tilted})
    names = (lib.rayfit_camera_parameter_name(camera, index) for index in itertools.count())
    found = tuple(map(to_text, itertools.takewhile(bool, names)))
    if not found:
        raise ArgumentError(f"there is no {'tilted ' * tilted}lens model {model!r}")
    return name, found


@dataclass(frozen=True)
class Camera:
    """`params` are in the order of `names`. Pixel centres are whole numbers."""

    model: str
    width: int
    height: int
    params: tuple[float, ...]
    tilted: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "params", tuple(map(float, self.params)))
        if len(self.params) != len(self.names):
            raise ArgumentError(f"a {self.model} camera has the parameters {' '.join(self.names)}")

    @property
    def names(self) -> tuple[str, ...]:
        return describe_model(self.model, self.tilted)[1]

    def __getitem__(self, name: str) -> float:
        return dict(zip(self.names, self.params, strict=True))[name]

    @classmethod
    def from_opencv(
        cls, matrix: ArrayLike, distortion: ArrayLike | None, size: tuple[int, int]
    ) -> Self:
        """From a perspective camera. A fisheye is Camera("fisheye", ...)."""
        out = ffi.new("rayfit_camera *")
        listed = rows([] if distortion is None else distortion, 1, "distortion")
        square = rows(matrix, 3, "the camera matrix", 3)
        call(lib.rayfit_camera_from_opencv, doubles(square), doubles(listed), len(listed), out)
        return replace(cls._from_c(out), width=int(size[0]), height=int(size[1]))

    def to_opencv(self, max_refit_px: float | None = None) -> tuple[Array, Array]:
        """The matrix and coefficients for cv2.undistort and the like. Another lens is refitted."""
        matrix, listed, count = np.empty((3, 3)), np.empty((1, 14)), ffi.new("int *")
        options = make_options(None, {"max_refit_px": max_refit_px}) if max_refit_px else NULL
        call(
            lib.rayfit_camera_to_opencv,
            self._to_c(),
            options,
            doubles(matrix),
            doubles(listed),
            count,
        )
        return matrix, listed[:, : count[0]]

    def refit(self, model: str) -> tuple[Self, float]:
        """The nearest lens of that model, and how many pixels it is off at worst."""
        out, worst = ffi.new("rayfit_camera *"), ffi.new("double *")
        call(lib.rayfit_camera_refit, self._to_c(), c_text(model), out, worst)
        return self._from_c(out), worst[0]

    def project(self, points: ArrayLike) -> Array:
        """Pixels of points in the camera's frame; NaN for those that it cannot see."""
        return self._map(lib.rayfit_camera_project, rows(points, 3, "points"), 2)

    def unproject(self, pixels: ArrayLike) -> Array:
        """Rays of unit length; NaN where there is none."""
        return self._map(lib.rayfit_camera_unproject, rows(pixels, 2, "pixels"), 3)

    def _map(self, function: Any, given: Array, width: int) -> Array:
        out = np.empty((len(given), width))
        call(function, self._to_c(), len(given), doubles(given), doubles(out))
        return out

    @classmethod
    def _from_c(cls, given: Any) -> Self:
        model, tilted = to_text(given.model), bool(given.tilted)
        params = ffi.unpack(given.params, len(describe_model(model, tilted)[1]))
        return cls(model, given.width, given.height, params, tilted)

    def _fields(self) -> tuple[Any, ...]:
        name = describe_model(self.model, self.tilted)[0]
        return name, self.width, self.height, self.params, self.tilted

    def _to_c(self) -> Any:
        return ffi.new("rayfit_camera *", self._fields())
