"""From configs and keywords to the library's options, and from its progress to Python."""

import dataclasses
import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from ._native import NULL, Path, c_text, call, ffi, lib, owned, this_thread, to_text
from .config import AdjustConfig, CalibrationConfig
from .errors import ArgumentError


@dataclasses.dataclass(frozen=True)
class Progress:
    stage: str | None
    iteration: int
    cost: float
    seconds: float
    termination: str | None
    photos_done: int
    photo_count: int


Config = CalibrationConfig | AdjustConfig | Mapping[str, Any] | Path | None
OnProgress = Callable[[Progress], object] | None


def to_json(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {key: item for key, item in vars(value).items() if item is not None}
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    raise ArgumentError(f"an option cannot be {value!r}")


def keep_exception(_kind: Any, exception: BaseException, _traceback: Any) -> None:
    this_thread.raised = exception


def relay(_context: Any, given: Any) -> bool:
    if this_thread.progress is None:
        return False
    values = (getattr(given, field.name) for field in dataclasses.fields(Progress))
    converted: list[Any] = [
        value if isinstance(value, int | float) else to_text(value) if value else None
        for value in values
    ]
    return this_thread.progress(Progress(*converted)) is True


RELAY = ffi.callback("rayfit_progress_function", relay, error=1, onerror=keep_exception)


@contextmanager
def reporting_to(progress: OnProgress) -> Iterator[None]:
    outer, this_thread.progress = this_thread.progress, progress
    try:
        yield
    finally:
        this_thread.progress = outer


def make_options(config: Config, keywords: Mapping[str, Any], is_watched: bool = False) -> Any:
    options = owned("options", lib.rayfit_options_create())

    def parse(group: object) -> None:
        call(lib.rayfit_options_parse, options, json.dumps(group, default=to_json).encode())

    if isinstance(config, str | os.PathLike):
        call(lib.rayfit_options_read, options, c_text(config))
    elif config is not None:
        parse(config)
    for name, value in keywords.items():
        if isinstance(value, str | int | float | np.generic):
            text = str(value).lower() if isinstance(value, bool | np.bool_) else str(value)
            call(lib.rayfit_options_set, options, c_text(name), c_text(text))
        elif value is not None:
            parse({name: value})
    # Python sees Ctrl-C only while the main thread runs some of it.
    if is_watched or threading.current_thread() is threading.main_thread():
        lib.rayfit_options_set_progress(options, RELAY, NULL)
    return options
