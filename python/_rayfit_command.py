"""The `rayfit` command. It stands outside the package, so that it starts without NumPy."""

import os
import signal
import sys


def main() -> None:
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    program = os.path.join(os.path.dirname(__file__), "rayfit", "native", "rayfit")
    os.execv(program, ["rayfit", *sys.argv[1:]])
