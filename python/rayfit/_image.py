"""Arrays as the library's images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._native import ffi
from .errors import ArgumentError

Image = NDArray[Any]


def c_image(image: Image, kept: list[Any]) -> Any:
    """It points to pixels that live as long as `kept`."""
    if image.dtype not in (np.uint8, np.uint16) or image.ndim not in (2, 3):
        raise ArgumentError(
            f"an image has rows and columns of uint8 or uint16, not {image.shape} of {image.dtype}"
        )
    kept.append(ffi.from_buffer(np.ascontiguousarray(image)))
    height, width, channels = (*image.shape, 1)[:3]
    return ffi.new("rayfit_image *", (kept[-1], width, height, channels, 8 * image.itemsize))
