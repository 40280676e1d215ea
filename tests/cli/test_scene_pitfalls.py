"""Reconstructions on which other adjusters abort, or report success on a wrong answer."""

import numpy as np
import pycolmap as pc
import pytest

from models import arc, centres, cube, disturbed, load, textbook, write_model
from outliers import read_bal, scene_errors, spoil_scene
from program import codes, message, read_rows, report, run

KNOWN = "--fix", "intrinsics"
ALL = [(i, p) for i in range(5) for p in range(30)]


def test_a_point_seen_once_is_carried_through(tmp_path):
    model = textbook(tmp_path / "in", views=[(i, p) for i, p in ALL if p != 6 or i == 2])
    result = report("adjust", model, "-o", tmp_path / "out")
    assert result["verdict"] == "good" and message(result, "points_not_placed").endswith(": 7.")
    assert list(load(tmp_path / "out")[1][6]) == list(load(model)[1][6])


def test_a_point_behind_a_camera_is_set_aside_listed_and_kept(tmp_path):
    points = cube()
    points[3] = [0, 0, -9]
    model = write_model(tmp_path / "in", arc(), points, start=disturbed(arc(), points))
    result = report("adjust", model, "-o", tmp_path / "out")
    assert result["observations"] == {"used": 145, "rejected": 5}
    assert "points: 4" in message(result, "points_behind_camera")
    assert pc.Reconstruction(tmp_path / "out").compute_num_observations() == 150
    run("convert", model, tmp_path / "in.bal")
    result = report("adjust", tmp_path / "in.bal")
    assert result["observations"]["used"] == 150 and "count in the cost" in message(
        result, "points_behind_camera"
    )


@pytest.mark.parametrize("wrong_baseline", [0, 0.02])
def test_pure_rotation_gives_rotations_and_no_depths(tmp_path, wrong_baseline):
    poses = [
        pc.Rigid3d(pc.Rotation3d(np.array([0.02 * k, 0.08 * k, 0])), np.zeros(3))
        for k in range(-2, 3)
    ]
    points = cube(60, (0, 0, 4))
    start = [
        pc.Rigid3d(pose.rotation, pose.translation * wrong_baseline / 0.03)
        for pose in disturbed(poses, points)[0]
    ]
    model = write_model(tmp_path / "in", poses, points, start=(start, points))
    result = report("adjust", model, *KNOWN, "-o", tmp_path / "out", "--covariance", tmp_path / "c")
    assert (result["verdict"], codes(result)) == ("weak", ["pure_rotation"])
    found, placed = load(tmp_path / "out")
    assert (found[4] * found[0].inverse()).rotation.angle_to(
        (poses[4] * poses[0].inverse()).rotation
    ) < 2e-3
    assert centres(found).std(0).max() < 1e-12
    assert np.linalg.norm(placed, axis=1) == pytest.approx(np.linalg.norm(points, axis=1), abs=0.1)
    assert {row["xx"] for row in read_rows(tmp_path / "c/points.csv")} == {""}


def test_disconnected_parts_each_get_a_gauge(tmp_path):
    poses, points = arc() + arc(5, (9, 0, 0)), np.vstack([cube(), cube(30, (9, 0, 0))])
    model = write_model(
        tmp_path / "in",
        poses,
        points,
        ALL + [(i + 5, p + 30) for i, p in ALL],
        start=disturbed(poses, points),
    )
    flags = "adjust", model, *KNOWN, "--analyse", "spectrum", "--gauge"
    assert report(*flags, "free")["analysis"]["spectrum"]["null"] == 14
    result = report(*flags, "first-camera", "-o", tmp_path / "out", "--covariance", tmp_path / "c")
    assert (result["verdict"], result["analysis"]["spectrum"]["null"]) == ("weak", 0)
    assert "5 with image 6.jpg" in message(result, "disconnected")
    assert centres(load(tmp_path / "out")[0])[[0, 5]] == pytest.approx(
        centres(load(model)[0])[[0, 5]]
    )
    assert max(float(row["axis_1"]) for row in read_rows(tmp_path / "c/points.csv")) < 0.05


def test_utm_coordinates_take_the_same_steps_and_lose_nothing(tmp_path):
    origin = np.array([500000.0, 5400000.0, 300.0])
    poses, points = disturbed(arc(), cube())
    shift = pc.Rigid3d(pc.Rotation3d(), -origin)
    near = report("adjust", textbook(tmp_path / "near"), "-o", tmp_path / "a")
    model = write_model(
        tmp_path / "far", arc(), cube(), start=([pose * shift for pose in poses], points + origin)
    )
    far = report("adjust", model, "-o", tmp_path / "b")
    assert far["solve"]["num_iters"] == near["solve"]["num_iters"]
    assert load(tmp_path / "b")[1] - origin == pytest.approx(load(tmp_path / "a")[1], abs=1e-7)


def test_weak_points_are_marked_and_the_rest_have_a_covariance(tmp_path):
    points = cube()
    points[[4, 11], 2] = 1e5
    model = write_model(tmp_path / "in", arc(), points)
    result = report("adjust", model, *KNOWN, "--covariance", tmp_path / "c")
    assert result["verdict"] == "good" and message(result, "points_without_parallax").endswith(
        "5, 12."
    )
    rows = read_rows(tmp_path / "c/points.csv")
    assert [row["point"] for row in rows if not row["xx"]] == ["5", "12"]
    assert max(float(row["axis_1"] or 0) for row in rows) < 0.05


def test_a_free_direction_is_named_in_the_users_terms(tmp_path):
    points = cube()
    points[:6] = np.outer(np.linspace(-1, 1, 6), [1, 0, 0])
    model = write_model(
        tmp_path / "in", arc(), points, [(i, p) for i, p in ALL if i != 2 or p < 6], noise=0
    )
    result = report("adjust", model, *KNOWN, "--covariance", tmp_path / "c")
    assert result["verdict"] == "weak"
    assert "Image 3.jpg is free to turn about" in message(result, "singular")
    assert [row["image"] for row in read_rows(tmp_path / "c/poses.csv") if not row["c00"]] == [
        "3.jpg"
    ]


def test_same_bytes_on_any_number_of_threads(tmp_path):
    run("simulate", "scene", "-o", tmp_path, "--cameras", 12, "--points", 3000)
    for threads in (1, 3):
        out = tmp_path / str(threads)
        run(
            "adjust",
            tmp_path / "scene.txt",
            "--from-tracks",
            "--to",
            "colmap",
            "-o",
            out,
            "--covariance",
            out,
            "--threads",
            threads,
        )
    for file in (tmp_path / "1").iterdir():
        assert file.read_bytes() == (tmp_path / "3" / file.name).read_bytes()


def test_too_little_memory_picks_a_leaner_solver_or_refuses(tmp_path):
    run("simulate", "scene", "-o", tmp_path, "--cameras", 200, "--points", 2000)
    flags = "adjust", tmp_path / "scene.txt", "--max-iters", 2, "--linear-solver"
    assert "MB" in run(*flags, "dense", "--max-memory", 100, status=1).stderr
    assert "MB" in run(*flags, "auto", "--max-memory", 1, status=1).stderr
    assert report(*flags, "auto", "--max-memory", 15)["solve"]["linear_solver"] == "schur-pcg"


@pytest.mark.parametrize("low, high", [(35, 90), (100, 600)])
def test_wrong_matches_are_listed_and_do_no_harm(tmp_path, low, high):
    run("simulate", "scene", "-o", tmp_path, "--cameras", 12, "--points", 1000)
    moved = set(spoil_scene(tmp_path / "scene.txt", tmp_path / "spoilt.txt", low, high, 1))
    clean, spoilt = (
        report("adjust", tmp_path / f"{name}.txt", "-o", tmp_path / f"{name}.bal")
        for name in ("scene", "spoilt")
    )
    plain = report("adjust", tmp_path / "scene.txt", "--loss", "none")
    assert clean["set_aside"] == [] and clean["solve"]["final_cost"] == pytest.approx(
        plain["solve"]["final_cost"], 1e-6
    )
    # Where two of a point's four are wrong, it may not be clear which.
    assert len(moved ^ {entry["observation"] for entry in spoilt["set_aside"]}) < 0.05 * len(moved)
    assert spoilt["verdict"] == "good" and "observations_set_aside" in codes(spoilt)
    errors = [
        scene_errors(tmp_path / f"{name}.bal", tmp_path / "truth.txt")
        for name in ("scene", "spoilt")
    ]
    assert all(errors[1][key] < 1.3 * errors[0][key] for key in errors[0])
    assert len(read_bal(tmp_path / "spoilt.bal")[0]) == 4500


def test_an_image_of_wrong_matches_is_named(tmp_path):
    run("simulate", "scene", "-o", tmp_path, "--cameras", 12, "--points", 1000)
    lines, random = (tmp_path / "scene.txt").read_text().splitlines(), np.random.default_rng(0)
    for k in range(1, 4501):
        if lines[k].startswith("5 "):
            lines[k] = " ".join([*lines[k].split()[:2], *map(str, random.uniform(-100, 100, 2))])
    (tmp_path / "scene.txt").write_text("\n".join(lines))
    result = report("adjust", tmp_path / "scene.txt")
    assert result["verdict"] == "weak" and "aside: 5." in message(result, "bad_images")
    assert result["rms_px"] < 0.4


def test_an_image_that_fits_far_worse_than_the_rest_is_named(tmp_path):
    poses, points = arc(8), cube(100)
    start = [*poses[:7], pc.Rigid3d(pc.Rotation3d(np.array([0, 0, 0.2])), np.zeros(3)) * poses[7]]
    model = write_model(tmp_path / "in", poses, points, start=(start, points))
    held = "--fix", "intrinsics,poses"
    assert "8.jpg" in message(report("adjust", model, *held, "--loss", "huber:1"), "bad_images")
    assert codes(report("adjust", model, "--loss", "huber:1")) == []


@pytest.mark.parametrize("noise, outliers", [(0.5, 0.04), (3, 0)])
def test_outliers_do_not_hide_behind_a_rough_start(tmp_path, noise, outliers):
    start = arc(), cube() + np.random.default_rng(0).normal(0, 0.2, (30, 3))
    model = write_model(tmp_path / "in", arc(), cube(), noise=noise, outliers=outliers, start=start)
    result = report("adjust", model, *KNOWN)
    assert 0.9 * noise < result["rms_px"] < 1.4 * noise and bool(result["set_aside"]) == bool(
        outliers
    )
