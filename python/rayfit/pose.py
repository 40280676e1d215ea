"""Rigid motions."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from ._native import Array, doubles, ffi, lib, rows
from .errors import ArgumentError


@dataclass(frozen=True)
class Pose:
    """`a_from_b` maps coordinates in frame b to frame a. The rotation is a quaternion: x y z w."""

    rotation: tuple[float, ...] = (0, 0, 0, 1)
    translation: tuple[float, ...] = (0, 0, 0)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Self:
        out = ffi.new("rayfit_pose *")
        if not lib.rayfit_pose_from_matrix(doubles(rows(matrix, 4, "a pose", 4)), out):
            raise ArgumentError("the matrix is not a rigid motion")
        return cls._from_c(out)

    @property
    def matrix(self) -> Array:
        out = np.empty((4, 4))
        lib.rayfit_pose_to_matrix(self._to_c(), doubles(out))
        return out

    @property
    def rotation_vector(self) -> Array:
        out = np.empty(3)
        lib.rayfit_pose_rotation_vector(self._to_c(), doubles(out))
        return out

    @classmethod
    def _from_c(cls, given: Any) -> Self:
        return cls(tuple(given.rotation), tuple(given.translation))

    def _to_c(self) -> Any:
        numbers = rows(self.rotation, 4, "rotation", 1), rows(self.translation, 3, "translation", 1)
        return ffi.new("rayfit_pose *", [part[0].tolist() for part in numbers])


PoseLike = Pose | ArrayLike


def c_pose(pose: PoseLike) -> Any:
    return (pose if isinstance(pose, Pose) else Pose.from_matrix(pose))._to_c()
