"""The C library, and the passing of arguments and errors. cffi releases the interpreter's lock."""

import os
import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _bindings  # type: ignore[attr-defined]
from .errors import ArgumentError, Cancelled, DataError, InputError, OutputError

Array = NDArray[np.float64]
Path = str | os.PathLike[str]

ffi: Any = _bindings.ffi
lib: Any = ffi.dlopen(os.path.join(os.path.dirname(__file__), "native", _bindings.LIBRARY))
NULL = ffi.NULL
ERROR, TEXT, DOUBLES = map(ffi.typeof, ("rayfit_error *", "char[]", "double[]"))

EXCEPTIONS: dict[int, type[Exception]] = {
    lib.RAYFIT_ERR_ARGUMENT: ArgumentError,
    lib.RAYFIT_ERR_INPUT: InputError,
    lib.RAYFIT_ERR_OUTPUT: OutputError,
    lib.RAYFIT_ERR_DATA: DataError,
    lib.RAYFIT_ERR_MEMORY: MemoryError,
    lib.RAYFIT_ERR_CANCELLED: Cancelled,
}


class ThreadState(threading.local):
    raised: BaseException | None = None  # by a callback, and waiting for C to return
    progress: Callable[[Any], object] | None = None


this_thread = ThreadState()


def call(function: Callable[..., int], *arguments: Any) -> None:
    """For a function that returns a status and takes an error last."""
    error = ffi.new(ERROR)
    status = function(*arguments, error)
    if this_thread.raised is not None:
        raised, this_thread.raised = this_thread.raised, None
        raise raised
    if status:
        raise EXCEPTIONS[status](to_text(error.message))


def create(kind: str, function: Callable[..., int], *arguments: Any) -> Any:
    """For a function that also gives a handle, which is destroyed with its last reference."""
    out = ffi.new(f"rayfit_{kind} **")
    call(function, *arguments, out)
    return owned(kind, out[0])


def owned(kind: str, handle: Any) -> Any:
    if handle == NULL:
        raise MemoryError
    return ffi.gc(handle, getattr(lib, f"rayfit_{kind}_destroy"))


def to_text(pointer: Any) -> str:
    return os.fsdecode(ffi.string(pointer))


def take_text(pointer: Any) -> str:
    if pointer == NULL:
        raise MemoryError
    return to_text(ffi.gc(pointer, lib.free))


def c_text(text: Path | None) -> Any:
    if text is None:
        return NULL
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ArgumentError(f"{text!r} holds a null character")
    return ffi.new(TEXT, encoded)


def rows(values: ArrayLike, width: int, name: str, count: int | None = None) -> Array:
    """As `width` doubles in a row. OpenCV's shape of (N, 1, width) is taken too."""
    array = np.ascontiguousarray(values, np.float64)
    if width > 1 and array.size and array.shape[-1] != width:
        raise ArgumentError(f"{name} needs {width} numbers in a row, and has shape {array.shape}")
    array = array.reshape(-1, width)
    if count is not None and len(array) != count:
        raise ArgumentError(f"{name} needs {count} rows, and has {len(array)}")
    return array


def doubles(array: Array | None) -> Any:
    return NULL if array is None else ffi.from_buffer(DOUBLES, array)


def copy_of(pointer: Any, shape: tuple[int, ...], kind: DTypeLike = np.float64) -> NDArray[Any]:
    array = np.empty(shape, kind)
    ffi.memmove(array, pointer, array.nbytes)
    return array
