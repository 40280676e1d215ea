"""Turns the public headers into the module that cffi opens the library with.

Usage: write_bindings.py INCLUDE_FOLDER LIBRARY_NAME OUTPUT
"""

import re
import sys
from pathlib import Path

import cffi


def declarations(folder: Path, header: str, seen: set[str]) -> str:
    if header in seen:
        return ""
    seen.add(header)
    text = (folder / header).read_text()
    included = [declarations(folder, name, seen) for name in re.findall(r"<(rayfit/.*?)>", text)]
    return "".join(included) + re.sub(r"^#.*|RAYFIT_API", "", text, flags=re.MULTILINE)


def main() -> None:
    folder, library, output = sys.argv[1:]
    builder = cffi.FFI()
    # Residuals of one's own are for C and C++.
    builder.cdef(declarations(Path(folder), "rayfit/rayfit.h", {"rayfit/solver.h"}))
    builder.cdef("void free(void *);")
    builder.set_source("rayfit._bindings", None)
    builder.emit_python_code(output)
    with open(output, "a") as file:
        file.write(f"LIBRARY = {library!r}\n")


if __name__ == "__main__":
    main()
