"""Prints python/rayfit/config.py from the options' schema. `make format` runs it.

Usage: rayfit schema | write_configs.py
"""

import json
import sys
from collections.abc import Callable
from typing import Any

CALIBRATE, ADJUST = 1, 2
WORKFLOWS = {
    "PlanarIntrinsics": "planar_intrinsics",
    "SingleCamHandeye": "single_cam_handeye",
    "RigExtrinsics": "rig_extrinsics",
    "RigHandeye": "rig_handeye",
    "LaserlineDevice": "laserline_device",
    "RigLaserlineDevice": "rig_laserline_device",
    "RigHandeyeLaserline": "rig_handeye_laserline",
}
SCALARS = {"string": "str", "boolean": "bool", "integer": "int", "number": "float"}
CONTAINERS = {"array": "Sequence[Any]", "object": "Mapping[str, Any]"}
HEAD = '''"""Typed options, written by scripts/write_configs.py. What is None keeps its default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal'''


def types_of(schema: dict[str, Any]) -> list[str]:
    if "anyOf" in schema:
        return list(dict.fromkeys(name for one in schema["anyOf"] for name in types_of(one)))
    if "enum" in schema:
        return [f"Literal{json.dumps(schema['enum'])}"]
    return [(SCALARS | CONTAINERS)[schema["type"]]]


def main() -> None:
    options = {
        name: schema
        for name, schema in json.load(sys.stdin)["properties"].items()
        if "x-jobs" in schema and name != "kind"  # that has a meaning only inside another group
    }

    def write(name: str, text: str, wanted: Callable[[str, int, str], object], *more: str) -> None:
        print(f'\n\n@dataclass(kw_only=True)\nclass {name}:\n    """{text}"""\n')
        for key, schema in options.items():
            if wanted(key, schema["x-jobs"], schema["x-scope"]):
                print(f"    {key}: {' | '.join(types_of(schema))} | None = None")
        for line in more:
            print(f"    {line}")

    solver = "solver: SolverConfig | None = None"
    print(HEAD)
    write(
        "SolverConfig", "For any solve.", lambda _, jobs, scope: jobs & ADJUST and scope == "stage"
    )
    write(
        "CameraConfig",
        "For one camera.",
        lambda _, jobs, scope: jobs & CALIBRATE and scope == "camera",
    )
    write(
        "StageConfig",
        "For one stage of a calibration.",
        lambda key, jobs, scope: jobs & CALIBRATE and scope == "stage" or key in ("fix", "bounds"),
        solver,
    )
    write("AdjustConfig", "For a bundle adjustment.", lambda _, jobs, __: jobs & ADJUST, solver)
    write(
        "CalibrationConfig",
        "For whichever workflow the capture calls for. Its subclasses insist on one.",
        lambda _, jobs, __: jobs & CALIBRATE,
        solver,
        "cameras: Mapping[str, CameraConfig] | None = None",
        "stages: Mapping[str, StageConfig] | None = None",
        "workflow: ClassVar[str | None] = None",
    )
    for name, workflow in WORKFLOWS.items():
        print(f'\n\nclass {name}Config(CalibrationConfig):\n    workflow = "{workflow}"')


if __name__ == "__main__":
    main()
