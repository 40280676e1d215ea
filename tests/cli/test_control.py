"""Starting values, fixed and bounded parameters, configs and checkpoints."""

import json

import jsonschema
import pytest

from geometry import gap
from program import ROOT, codes, report, run, simulate


@pytest.fixture(scope="module")
def cell(tmp_path_factory):
    """A rig on a robot with lasers: the arguments, the truth's path and the truth."""
    folder = tmp_path_factory.mktemp("cell")
    arguments, truth = simulate("rig-handeye-laser", folder, "--robot-noise", 0.001)
    return arguments, folder / "truth.json", truth


def test_extrinsics_only_with_known_intrinsics(cell):
    arguments, truth_file, truth = cell
    result = report("calibrate", arguments[0], "--init", truth_file, "--fix", "intrinsics")
    assert [camera["params"] for camera in result["cameras"]] == [
        camera["params"] for camera in truth["cameras"]
    ]
    assert result["uncertainty"]["free"] == [
        f"cam1.extrinsics.{name}" for name in ("rx", "ry", "rz", "x", "y", "z")
    ]
    assert 0 < gap(result["cameras"][1]["cam_from_rig"], truth["cameras"][1]["cam_from_rig"]) < 1e-3


def test_any_parameter_can_be_started_and_fixed(cell):
    starts = [
        "--start",
        "cam1=fx:821,extrinsics.x:-0.121",
        "--start",
        "handeye.z:0.101",
        "--start",
        "cam0=laser.distance:-0.479",
    ]
    result = report(
        "calibrate",
        *cell[0],
        *starts,
        "--fix",
        "cam1=fx,extrinsics.x",
        "--fix",
        "handeye.z",
        "--fix",
        "cam0=laser.distance",
    )
    left, right = result["cameras"]
    assert (
        right["params"]["fx"],
        right["cam_from_rig"]["translation"][0],
        left["laser"]["distance"],
    ) == (821, -0.121, -0.479)
    assert result["handeye"]["gripper_from_rig"]["translation"][2] == 0.101
    names = ["handeye.z", "cam0.laser.distance", "cam1.fx", "cam1.extrinsics.x"]
    assert result["uncertainty"]["held"] == result["uncertainty"]["started"] == names


def test_a_start_is_neither_a_prior_nor_fixed(cell):
    usual, started = (
        report("calibrate", cell[0][0]),
        report("calibrate", cell[0][0], "--start", "fx:1000,fy:1000,extrinsics.x:-0.1"),
    )
    assert started["solve"]["final_cost"] == pytest.approx(usual["solve"]["final_cost"], 1e-6)


def test_a_binding_bound_equals_fixing_there(cell):
    bounded = report(
        "calibrate",
        *cell[0],
        "--robot",
        "exact",
        "--bounds",
        "cam0=k1:-0.02:inf",
        "--bounds",
        "handeye.x:0:0.045",
    )
    fixed = report(
        "calibrate",
        *cell[0],
        "--robot",
        "exact",
        "--start",
        "cam0=k1:-0.02",
        "--fix",
        "cam0=k1",
        "--start",
        "handeye.x:0.045",
        "--fix",
        "handeye.x",
    )
    assert bounded["solve"]["final_cost"] == pytest.approx(fixed["solve"]["final_cost"], 1e-6)
    assert (bounded["uncertainty"]["status"], bounded["uncertainty"]["culprits"]) == (
        "at_bound",
        ["handeye.x", "cam0.k1"],
    )
    assert "at_bound" in codes(bounded)


@pytest.mark.parametrize(
    "flags, message",
    [
        ("--fix fx", "fx of cam0 has no value to be held at"),
        ("--fix extrinsics", "no value to be held at"),
        ("--start handeye.q:1", 'did you mean "handeye.'),
        ("--start k1:0.5 --bounds k1:-1:0", "starts at 0.5, outside"),
        ("--bounds k1:1:0", "lower bound is above"),
        ("--model left=fisheye", 'no camera "left", only cam0, cam1'),
        ("--model fisheye --tilted", "a fisheye cannot"),
        ("--start laser.nx:1", "needs all of"),
        ("--until lasers", "the stages are"),
        ("--rig.model fisheye", "cannot differ between stages"),
    ],
)
def test_rules_that_cannot_hold_are_refused(cell, flags, message):
    assert message in run("calibrate", *cell[0], *flags.split(), status=2).stderr


def save(folder, config):
    (folder / "config.json").write_text(json.dumps(config))
    return folder / "config.json"


NATIVE = {
    "model": "radial2",
    "robot": "exact",
    "solver": {"max_iters": 50, "robust_loss": "None", "backend": "factrs", "verbosity": 0},
    "cameras": {
        "cam1": {
            "size": [1290, 960],
            "start": {"k2": 0.01},
            "fix": ["k2"],
            "bounds": {"k1": [-1, None]},
        }
    },
    "stages": {
        "rig": {
            "solver": {
                "max_iters": 1,
                "backend": "tiny-solver",
                "robust_loss": {"Huber": {"scale": 0.1}},
            }
        },
        "laser": {"solver": {"verbosity": 1}},
    },
}

# Every key that calibration-rs writes for its joint workflow.
ROBOT = {"kind": "refine", "rot_sigma": 0.0087, "trans_sigma": 0.001, "estimate_sigma": False}
FOREIGN = {
    "handeye": {
        "intrinsics_init": {"iterations": 2, "fix_k3": True},
        "camera": {
            "model": {
                "projection": "pinhole",
                "distortion": "brown_conrady5",
                "sensor": "identity",
            },
            "fix": {"distortion": ["k3"]},
        },
        "camera_overrides": [
            {"camera": 1, "model": {"distortion": "division1"}, "fix": {"intrinsics": ["cx"]}}
        ],
        "intrinsics_optimize": {"reprojection_loss": {"kind": "cauchy", "scale": 2.0}},
        "rig": {"reference_camera_idx": 0, "refine_intrinsics": False, "refine_sensor": True},
        "handeye_init": {
            "handeye_mode": "EyeInHand",
            "method": "tsai_lenz",
            "min_motion_angle_deg": 5.0,
        },
        "handeye_optimize": {"robot_poses": ROBOT, "refine_cam_se3_rig": True},
        "solver": {"max_iters": 50, "verbosity": 0, "backend": "tiny_solver"},
    },
    "laserline": {
        "optimize": {
            "laser_loss": {"kind": "huber", "scale": 1.0},
            "laser_residual_type": "PointToPlane",
        }
    },
    "joint_optimize": {
        "laser_weight": 1.0,
        "fix": [{"distortion": ["p1"]}],
        "fix_handeye": True,
        "fix_target_pose": False,
        "robot_poses": ROBOT,
    },
    "solver": {"max_iters": 30, "verbosity": 0, "backend": "factrs"},
}


def test_each_stage_has_its_own_solver_group(cell, tmp_path):
    done = run("calibrate", *cell[0], "--config", save(tmp_path, NATIVE), "--json")
    result = json.loads(done.stdout)
    rig = result["stages"][2]
    assert [stage["termination"] == "max_iters" for stage in result["stages"]] == [
        False,
        False,
        True,
        False,
        False,
        False,
    ]
    assert rig["final_cost"] < 0.5 * sum(stage["final_cost"] for stage in result["stages"][:2])
    assert [line.split(":")[0] for line in done.stderr.splitlines()] == ["laser"]
    assert (result["cameras"][1]["params"]["k2"], result["cameras"][1]["size"]) == (
        0.01,
        [1290, 960],
    )


def test_flags_override_the_config(cell, tmp_path):
    result = report(
        "calibrate",
        *cell[0],
        "--max-iters",
        99,
        "--config",
        save(tmp_path, NATIVE),
        "--joint.max-iters",
        1,
    )
    assert [stage["stage"] for stage in result["stages"] if not stage["converged"]] == ["joint"]


def test_a_calibration_rs_config_loads(cell, tmp_path):
    result = report("calibrate", *cell[0], "--config", save(tmp_path, FOREIGN))
    assert [camera["model"] for camera in result["cameras"]] == ["opencv5", "division"]
    assert result["uncertainty"]["held"][5:] == ["handeye.z", "cam0.p1", "cam0.k3", "cam1.cx"]
    rig = next(stage for stage in result["stages"] if stage["stage"] == "rig")
    assert rig["unknowns"] == 6 + 6 * 10 + 2 * ("board" in result)
    assert result["handeye"]["robot_noise"]["rot_sigma"] == 0.0087


@pytest.mark.parametrize(
    "config, message",
    [
        (
            {"stages": {"rig": {"solver": {"max_iter": 3}}}},
            'stages: rig: solver: unknown key "max_iter"; did you mean "max_iters"?',
        ),
        ({"stages": {"lazer": {}}}, 'did you mean "laser"'),
        ({"loss": {"kind": "huber", "scal": 1}}, 'did you mean "scale"'),
        ({"solver": {"backend": "ceres"}}, "static|dynamic"),
        ({"max_iters": -1}, "whole number"),
        ({"max_iters": [1]}, "single value"),
        ([], "object"),
    ],
)
def test_the_reader_and_the_schema_refuse_alike(cell, tmp_path, config, message):
    stderr = run("calibrate", *cell[0], "--config", save(tmp_path, config), status=2).stderr
    assert "config.json" in stderr and message in stderr
    assert not jsonschema.Draft202012Validator(json.loads(run("schema").stdout)).is_valid(config)


def test_the_schema_accepts_what_loads(cell, tmp_path):
    documented = json.loads(
        (ROOT / "docs/config.md").read_text().split("```json")[1].split("```")[0]
    )
    run("calibrate", *cell[0], "--config", save(tmp_path, documented))
    for config in (NATIVE, FOREIGN, documented):
        jsonschema.validate(config, json.loads(run("schema").stdout))


def test_stages_run_singly_give_the_same_bytes(cell, tmp_path):
    flags = ["--loss", "huber:1", "--filter", 0.7, "--start", "cam1=k3:0.01", "--fix", "k3"]
    run(
        "calibrate",
        *cell[0],
        *flags,
        "-o",
        tmp_path / "whole",
        "--checkpoint",
        tmp_path / "whole.json",
        "--threads",
        1,
    )
    source = [*cell[0], *flags]
    for stage in ("intrinsics", "rig", "handeye", "laser", "joint"):
        result = report(
            "calibrate",
            *source,
            "--until",
            stage,
            "--checkpoint",
            tmp_path / f"{stage}.json",
            "-o",
            tmp_path / "parts",
        )
        assert result["stages"][-1]["stage"] == stage and ("unfinished" in codes(result)) == (
            stage != "joint"
        )
        source = ["--resume", tmp_path / f"{stage}.json"]
    assert result["observations"]["rejected"] > 0
    assert (tmp_path / "joint.json").read_bytes() == (tmp_path / "whole.json").read_bytes()
    for name in ("result.json", "corner_residuals.csv", "stripe_residuals.csv"):
        assert (tmp_path / "parts" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_checkpoint_is_validated(cell, tmp_path):
    file = tmp_path / "state.json"
    run("calibrate", *cell[0], "--until", "rig", "--checkpoint", file)
    saved = json.loads(file.read_text())
    assert "robot_noise" not in report("calibrate", "--resume", file, "--robot", "exact")["handeye"]
    assert (
        "another model" in run("calibrate", "--resume", file, "--model", "fisheye", status=2).stderr
    )
    assert (
        "--overwrite" in run("calibrate", "--resume", file, "--checkpoint", file, status=2).stderr
    )
    spoiled = [
        (saved | {"version": 2}, "its version is 2"),
        (saved | {"format": "other"}, "not a rayfit-checkpoint"),
        (
            saved | {"state": saved["state"] | {"views": saved["state"]["views"][1:]}},
            "damaged at views",
        ),
        (saved | {"state": saved["state"] | {"next": "joint"}}, "damaged at log"),
    ]
    for document, message in spoiled:
        file.write_text(json.dumps(document))
        assert message in run("calibrate", "--resume", file, status=1).stderr


def test_stored_files_of_version_1_open(tmp_path):
    stored = ROOT / "tests/cli/stored"
    resumed = report("calibrate", "--resume", stored / "checkpoint-1.json")
    saved = json.loads((stored / "result-1.json").read_text())
    assert resumed["cameras"][0]["params"] == pytest.approx(saved["cameras"][0]["params"], 1e-6)
    arguments, _ = simulate("handeye", tmp_path)
    started = report(
        "calibrate", *arguments, "--init", stored / "result-1.json", "--fix", "intrinsics"
    )
    assert started["cameras"][0]["params"] == saved["cameras"][0]["params"]


def test_a_held_lens_keeps_its_model(cell):
    flags = ["--init", cell[1], "--fix", "intrinsics", "--model", "pinhole"]
    assert "cannot change" in run("calibrate", cell[0][0], *flags, status=2).stderr


def test_a_checkpoint_may_lie_beside_the_outputs(cell, tmp_path):
    run(
        "calibrate", cell[0][0], "-o", tmp_path / "new", "--checkpoint", tmp_path / "new/state.json"
    )
    run("calibrate", cell[0][0], "-o", tmp_path, "--checkpoint", tmp_path / "result.json", status=2)
