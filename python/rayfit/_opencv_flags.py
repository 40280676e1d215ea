"""The flags of cv2.calibrateCamera, as options."""

from typing import Any

from numpy.typing import ArrayLike

from .camera import Camera, describe_model
from .errors import ArgumentError

USE_GUESS, FIX_ASPECT_RATIO, ZERO_TANGENT = 1, 2, 8
RATIONAL, THIN_PRISM, TILTED = 1 << 14, 1 << 15, 1 << 18
LINEAR_ALGEBRA = 1 << 17 | 1 << 20  # LU or QR, which give the same answer
HOLDS = {
    4: "cx cy",
    ZERO_TANGENT: "p1 p2",
    16: "fx fy",
    32: "k1",
    64: "k2",
    128: "k3",
    1 << 11: "k4",
    1 << 12: "k5",
    1 << 13: "k6",
    1 << 16: "s1 s2 s3 s4",
    1 << 19: "tilt_x tilt_y",
    1 << 21: "p1 p2",
}
KNOWN = USE_GUESS | RATIONAL | THIN_PRISM | TILTED | LINEAR_ALGEBRA | sum(HOLDS)
COUNTS_STEPS = 1


def options_of_flags(
    flags: int,
    matrix: ArrayLike | None,
    distortion: ArrayLike | None,
    criteria: tuple[int, int, float] | None,
) -> dict[str, Any]:
    """Without flags, the model is left to be chosen."""
    options: dict[str, Any] = {}
    if criteria and criteria[0] & COUNTS_STEPS:
        options["max_iters"] = criteria[1]
    if flags & FIX_ASPECT_RATIO:
        raise ArgumentError("rayfit lacks CALIB_FIX_ASPECT_RATIO: fx and fy are each free or fixed")
    if flags & ~KNOWN:
        raise ArgumentError(f"rayfit lacks the flags {flags & ~KNOWN:#x}")
    if flags & RATIONAL and flags & THIN_PRISM:
        raise ArgumentError("rayfit lacks a model with both rational and thin-prism terms")
    if not flags & ~LINEAR_ALGEBRA:
        return options
    model = "rational" if flags & RATIONAL else "thin-prism" if flags & THIN_PRISM else "opencv5"
    names = describe_model(model, bool(flags & TILTED))[1]
    held = " ".join(listed for flag, listed in HOLDS.items() if flags & flag).split()
    options |= {"model": model, "tilted": bool(flags & TILTED)}
    # OpenCV holds nothing unasked, whereas a tilt here does.
    options["fix"] = ",".join(["none", *(name for name in names if name in held)])
    if flags & USE_GUESS:
        if matrix is None:
            raise ArgumentError("CALIB_USE_INTRINSIC_GUESS needs a camera_matrix")
        guess = Camera.from_opencv(matrix, distortion, (0, 0))
        zeroed = ("p1", "p2") if flags & ZERO_TANGENT else ()
        options["start"] = {
            name: guess[name] for name in guess.names if name in names and name not in zeroed
        }
    return options
