"""One exception for each way in which the library fails. Each has its message."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .result import Result


class Error(Exception):
    pass


class ArgumentError(Error, ValueError):
    """Wrong usage, such as an unknown option or an array of another shape."""


class InputError(Error, ValueError):
    """Input that cannot be read, or that is past a limit."""


class OutputError(Error, OSError):
    """Output that cannot be written."""


class DataError(Error):
    """The data supports no result. A job's `result` has the findings that say why."""

    result: "Result | None" = None


class Cancelled(Error):
    """The progress callback returned True."""
