import json
import re
import subprocess

import numpy as np
import pytest

from geometry import gap, matrix
from program import (
    BUILD,
    DATA,
    ROOT,
    codes,
    needs_data,
    read_rows,
    report,
    run,
    simulate,
    write_rows,
)

KINDS = ["camera", "handeye", "rig", "rig-handeye", "laser", "rig-laser", "rig-handeye-laser"]


def assert_near_truth(result, truth, tolerance):
    assert result["workflow"] == truth["workflow"]
    for camera, true in zip(result["cameras"], truth["cameras"], strict=True):
        assert camera["params"]["fx"] == pytest.approx(true["params"]["fx"], tolerance)
        assert gap(camera["cam_from_rig"], true["cam_from_rig"]) < tolerance
        if "laser" in true:
            assert camera["laser"]["normal"] == pytest.approx(
                true["laser"]["normal"], abs=tolerance
            )
            assert camera["laser"]["distance"] == pytest.approx(
                true["laser"]["distance"], abs=tolerance
            )
    for key, pose in truth.get("handeye", {}).items():
        if "_from_" in key:
            assert gap(result["handeye"][key], pose) < tolerance


@pytest.mark.parametrize(
    "flags", [[], ["--mount", "eye-to-hand", "--model", "fisheye"], ["--tilted"]]
)
@pytest.mark.parametrize("kind", KINDS)
def test_without_noise_the_truth_is_found(tmp_path, kind, flags):
    arguments, truth = simulate(kind, tmp_path, "--noise", 0, *flags)
    result = report("calibrate", *arguments, *flags, "--min-error", 1e-16)
    assert result["verdict"] == "good"
    assert_near_truth(result, truth, 1e-6)


@pytest.mark.parametrize("loss", ["none", "huber:1", "cauchy:1"])
@pytest.mark.parametrize("kind", KINDS)
def test_the_backends_agree(tmp_path, kind, loss):
    arguments, truth = simulate(kind, tmp_path, "--outliers", 0 if loss == "none" else 0.05)
    static, dynamic = (
        report("calibrate", *arguments, "--loss", loss, "--backend", name)
        for name in ("static", "dynamic")
    )
    assert dynamic["solve"]["final_cost"] == pytest.approx(static["solve"]["final_cost"], 1e-6)
    assert_near_truth(static, truth, 0.02)


@pytest.mark.parametrize("outliers, loss", [(0, "none"), (0.05, "huber:1"), (0.05, "cauchy:1")])
def test_sigmas_are_honest_under_each_loss(tmp_path, outliers, loss):
    errors = []
    for seed in range(60):
        arguments, truth = simulate("camera", tmp_path, "--outliers", outliers, "--seed", seed)
        camera = report("calibrate", *arguments, "--loss", loss)["cameras"][0]
        errors += [
            (camera["params"][name] - truth["cameras"][0]["params"][name]) / sigma
            for name, sigma in camera["sigma"].items()
        ]
    # About 300 independent values, whose RMS has a sigma of 0.04.
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("mount", ["eye-in-hand", "eye-to-hand"])
def test_a_noisy_robot_is_measured_and_corrected(tmp_path, mount):
    arguments, truth = simulate(
        "handeye", tmp_path, "--views", 60, "--robot-noise", 0.002, "--mount", mount
    )
    result = report("calibrate", *arguments, "--mount", mount)
    exact = report("calibrate", *arguments, "--mount", mount, "--robot", "exact")
    noise = result["handeye"]["robot_noise"]
    assert [noise["rot_sigma"], noise["trans_sigma"], noise["sigma_px"]] == pytest.approx(
        [0.002, 0.002, 0.385], rel=0.2
    )
    assert result["rms_px"] < 0.45 and result["handeye"]["chain_rms_px"] > exact["rms_px"] > 1.5
    assert exact["handeye"]["chain_rms_px"] == pytest.approx(exact["rms_px"])
    assert_near_truth(result, truth, 0.01)


@pytest.mark.parametrize(
    "mistake",
    [["--mount", "eye-to-hand"], ["--pose-unit", "mm"], ["--pose-direction", "gripper-from-base"]],
)
def test_misread_robot_poses_fail(tmp_path, mistake):
    arguments, _ = simulate("handeye", tmp_path)
    assert "robot_mismatch" in codes(report("calibrate", *arguments, *mistake, status=3))


def test_a_mixed_rig_joins_through_its_neighbours(tmp_path):
    mixed = ["--model", "cam1=fisheye", "--model", "radial2", "--tilted=cam2=true"]
    arguments, truth = simulate(
        "rig", tmp_path, "--cameras", 3, "--views", 12, "--noise", 0, *mixed
    )
    rows = read_rows(arguments[0])
    # cam0 and cam2 share no view, and cam0 sees just two corners of one of its views.
    chained = [
        r
        for r in rows
        if r["camera"] == "cam1" or (r["camera"] == "cam0") == (r["view"] < "view07")
    ]
    write_rows(
        arguments[0],
        [
            r
            for r in chained
            if (r["camera"], r["view"]) != ("cam0", "view02") or r["point"] in ("30", "31")
        ],
    )
    result = report("calibrate", *arguments, *mixed, "--size", "cam1=1300x1000")
    assert [(c["model"], c["tilted"], c["size"][0], c["views"]) for c in result["cameras"]] == [
        ("radial2", False, 1280, 6),
        ("fisheye", False, 1300, 12),
        ("radial2", True, 1280, 6),
    ]
    assert_near_truth(result, truth, 1e-5)

    write_rows(arguments[0], [r for r in chained if r["camera"] != "cam1"])
    assert codes(report("calibrate", *arguments, status=3)) == ["disconnected"]


def test_views_pair_by_number_and_any_camera_can_be_the_reference(tmp_path):
    arguments, truth = simulate("rig", tmp_path, "--noise", 0)
    write_rows(
        arguments[0],
        [row | {"view": f"{row['camera']}_{row['view'][4:]}"} for row in read_rows(arguments[0])],
    )
    cameras = report("calibrate", *arguments, "--reference-camera-idx", 1)["cameras"]
    assert matrix(cameras[0]["cam_from_rig"]) @ matrix(
        truth["cameras"][1]["cam_from_rig"]
    ) == pytest.approx(np.eye(4), abs=1e-6)


@pytest.mark.parametrize("residual", ["line-dist-normalized", "point-to-plane"])
def test_lasers_against_a_frozen_upstream(tmp_path, residual):
    _, truth = simulate("rig-laser", tmp_path, "--noise", 0.1)
    result = report(
        "calibrate",
        "--upstream",
        tmp_path / "truth.json",
        "--stripes",
        tmp_path / "stripes.csv",
        "--laser-residual-type",
        residual,
    )
    assert [stage["stage"] for stage in result["stages"]] == ["laser"]
    assert [camera["params"] for camera in result["cameras"]] == [
        camera["params"] for camera in truth["cameras"]
    ]
    assert_near_truth(result, truth, 1e-4)
    camera = result["cameras"][1]
    in_camera, in_rig = (
        [*plane["normal"], plane["distance"]]
        for plane in (camera["laser"], camera["laser"]["in_rig"])
    )
    assert in_camera @ matrix(camera["cam_from_rig"]) == pytest.approx(in_rig)


def test_one_stripe_is_no_plane(tmp_path):
    arguments, _ = simulate("laser", tmp_path)
    write_rows(
        tmp_path / "stripes.csv",
        [row for row in read_rows(tmp_path / "stripes.csv") if row["view"] == "view01"],
    )
    assert codes(report("calibrate", *arguments, status=3)) == ["too_few_stripes"]
    for table in ("corners.csv", "stripes.csv"):
        rows = read_rows(tmp_path / table)
        write_rows(
            tmp_path / table,
            rows + [row | {"view": "again"} for row in rows if row["view"] == "view01"],
        )
    assert codes(report("calibrate", *arguments, status=3)) == ["stripes_on_a_line"]


def test_every_corner_and_stripe_point_has_a_residual(tmp_path):
    arguments, _ = simulate("rig-handeye-laser", tmp_path)
    result = report("calibrate", *arguments, "-o", tmp_path)
    corners, stripes = (
        read_rows(tmp_path / "corner_residuals.csv"),
        read_rows(tmp_path / "stripe_residuals.csv"),
    )
    assert [row["u"] for row in corners] == [
        row["u"] for row in read_rows(tmp_path / "corners.csv")
    ]
    assert [row["u"] for row in stripes] == [
        row["u"] for row in read_rows(tmp_path / "stripes.csv")
    ]
    errors = [
        np.hypot(*(float(row[k]) - float(row[f"projected_{k}"]) for k in "uv")) for row in corners
    ]
    assert errors == pytest.approx([float(row["error_px"]) for row in corners])
    assert result["rms_px"] == pytest.approx(np.sqrt(np.mean(np.square(errors))))
    assert sum(result["errors"]["histogram"]["counts"]) == len(corners)
    assert np.std([float(row["residual_px"]) for row in stripes]) == pytest.approx(0.3, rel=0.1)


def test_filtering_drops_the_outliers(tmp_path):
    arguments, _ = simulate("camera", tmp_path, "--outliers", 0.01)
    result = report("calibrate", *arguments, "--loss", "huber:1", "--filter", 2)
    assert result["observations"]["rejected"] == 10 and result["rms_px"] < 0.45


def test_the_documented_examples_run(tmp_path):
    pages = "\n".join(
        (ROOT / "docs" / page).read_text()
        for page in (
            "workflows.md",
            "lens-models.md",
            "parameters.md",
            "photos.md",
            "trust.md",
            "camera-files.md",
        )
    )
    commands = re.findall(r"^    rayfit (.*)$", pages, re.MULTILINE)
    assert len(commands) > 14
    for command in commands:
        run(*command.split(), cwd=tmp_path)


def test_the_circle_example():
    assert (
        subprocess.check_output([BUILD / "examples/fit_circle"], text=True)
        == "centre (1.00, 2.00), radius 5.00\n"
    )


@needs_data
@pytest.mark.parametrize("folder", sorted(DATA.glob("boards/*")), ids=lambda folder: folder.name)
def test_real_sets_match_their_reference_fits(folder):
    expected = json.loads((folder / "expect.json").read_text())
    plain = [
        "calibrate",
        folder / "corners.csv",
        "--size",
        expected["size"],
        "--model",
        expected["model"],
        "--loss",
        "none",
    ]
    robot = ["--poses", folder / "poses.csv", "--mount", expected.get("mount")]
    if expected.get("must_fail"):
        assert "robot_mismatch" in codes(report(*plain, *robot, status=3))
        return
    assert report(*plain)["rms_px"] == pytest.approx(expected["rms_px"], 1e-3)
    if "mount" in expected:
        assert report(*plain, *robot, "--robot", "exact")["handeye"][
            "chain_rms_px"
        ] == pytest.approx(expected["chain_rms_px"], 1e-3)
    if "laser_rms_mm" in expected:
        assert (
            1e3
            * report(*plain, "--stripes", folder / "stripes.csv")["cameras"][0]["laser"]["rms_m"]
            < 1.25 * expected["laser_rms_mm"]
        )


@pytest.mark.parametrize("scale, verdict", [(1.05, "weak"), (0.85, "failed")])
def test_a_wrong_board_size_shows_against_the_robot(tmp_path, scale, verdict):
    arguments, _ = simulate("handeye", tmp_path)
    write_rows(
        arguments[0],
        [row | {k: scale * float(row[k]) for k in "XY"} for row in read_rows(arguments[0])],
    )
    result = report("calibrate", *arguments, status=3 * (verdict == "failed"))
    assert result["verdict"] == verdict and "robot_mismatch" in codes(result)


def test_wild_corners_and_stripe_points_pass_under_a_loss(tmp_path):
    arguments, truth = simulate("laser", tmp_path)
    for table, every in (("corners.csv", 200), ("stripes.csv", 20)):
        rows = read_rows(tmp_path / table)
        for row in rows[7::every]:
            row["u"] = (float(row["u"]) + 300) % 1280
        write_rows(tmp_path / table, rows)
    result = report("calibrate", *arguments, "--loss", "cauchy:1", "--laser-weight", 1)
    assert result["verdict"] == "good"
    assert_near_truth(result, truth, 0.01)


def test_stripes_in_metres_count_in_the_joint_stage(tmp_path):
    arguments, truth = simulate("laser", tmp_path)
    result = report("calibrate", *arguments, "--laser-residual-type", "point-to-plane")
    assert result["verdict"] == "good"
    assert_near_truth(result, truth, 0.01)
