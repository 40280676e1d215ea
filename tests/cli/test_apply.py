"""undistort and compare."""

import json

import cv2
import numpy as np
import pytest

from geometry import matrix
from program import read_rows, report, run, simulate, write_rows
from test_camera_files import LENSES, saved

K = np.array([[900.5, 0, 641.5], [0, 901.25, 478.75], [0, 0, 1]])
D = np.array(list(LENSES["opencv5"].values())[4:])


def columns(path, names):
    return np.array([[row[name] for name in names] for row in read_rows(path)], float)


def test_undistorted_pixels_project_back(tmp_path):
    pixels = np.random.default_rng(0).uniform(0, [1279, 959], (600, 2))
    table = write_rows(tmp_path / "in.csv", [{"point": "=a", "u": u, "v": v} for u, v in pixels])
    run("undistort", saved(tmp_path, "opencv5"), table, "-o", tmp_path / "out.csv")
    ideal = columns(tmp_path / "out.csv", ["ideal_u", "ideal_v"])
    rays = np.c_[ideal, np.ones(len(ideal))] @ np.linalg.inv(K).T
    assert cv2.projectPoints(rays, np.zeros(3), np.zeros(3), K, D)[0][:, 0] == pytest.approx(
        pixels, abs=1e-6
    )
    assert not read_rows(tmp_path / "out.csv")[0]["point"].startswith("=")


@pytest.mark.parametrize("flags", [[], ["--portable"]])
@pytest.mark.parametrize("kind, channels", [(np.uint8, 1), (np.uint8, 3), (np.uint16, 1)])
def test_photos_match_opencvs(tmp_path, kind, channels, flags):
    top = np.iinfo(kind).max
    coarse = np.random.default_rng(0).uniform(0, top, (96, 128, channels)).astype(kind)
    photo = cv2.resize(coarse, (1280, 960))
    cv2.imwrite(str(tmp_path / "a.png"), photo)
    run("undistort", saved(tmp_path, "opencv5"), tmp_path / "a.png", "-o", tmp_path / "out", *flags)
    found = cv2.imread(str(tmp_path / "out/a.png"), cv2.IMREAD_UNCHANGED)
    assert found.dtype == kind
    assert np.abs(found - cv2.undistort(photo, K, D).astype(float)).max() < 0.008 * top


def test_photos_are_never_replaced_or_of_another_size(tmp_path):
    source = saved(tmp_path, "opencv5")
    cv2.imwrite(str(tmp_path / "a.jpg"), np.full((960, 1280), 99, np.uint8))
    before = (tmp_path / "a.jpg").read_bytes()
    run("undistort", source, tmp_path / "a.jpg", "-o", tmp_path, status=2)
    assert (tmp_path / "a.jpg").read_bytes() == before
    run("undistort", source, tmp_path / "a.jpg", "-o", tmp_path / "out")
    run("undistort", source, tmp_path / "a.jpg", "-o", tmp_path / "out", status=2)
    assert cv2.imread(str(tmp_path / "out/a.jpg"))[400, 400, 0] == 99
    cv2.imwrite(str(tmp_path / "b.png"), np.zeros((480, 640), np.uint8))
    refusal = run("undistort", source, tmp_path / "b.png", "-o", tmp_path / "out", status=1).stderr
    assert "640x480" in refusal and "1280x960" in refusal


def test_a_rectified_pair_has_its_corners_in_one_row(tmp_path):
    target = "--target", "chessboard:13x9:40mm"
    run("simulate", "rig", "--photos", "--views", 3, *target, "-o", tmp_path)
    folders = tmp_path / "cam0", tmp_path / "cam1"
    run("undistort", tmp_path / "truth.json", *folders, "--rectify", "-o", tmp_path / "out")
    run(
        "detect",
        tmp_path / "out/cam0",
        tmp_path / "out/cam1",
        *target,
        "-o",
        tmp_path / "found.csv",
    )
    rows = {}
    for row in read_rows(tmp_path / "found.csv"):
        rows.setdefault((row["view"], row["point"]), []).append(float(row["v"]))
    gaps = [abs(pair[0] - pair[1]) for pair in rows.values() if len(pair) == 2]
    assert len(gaps) > 200 and np.median(gaps) < 0.03


@pytest.mark.parametrize("mount, frame", [("eye-in-hand", "base"), ("eye-to-hand", "gripper")])
def test_laser_points_lie_on_the_board(tmp_path, mount, frame):
    _, truth = simulate("rig-handeye-laser", tmp_path, "--noise", 0, "--mount", mount)
    command = (
        "undistort",
        tmp_path / "truth.json",
        tmp_path / "stripes.csv",
        "--laser",
        "--frame",
        frame,
    )
    assert "pose" in run(*command, "-o", tmp_path / "out.csv", status=(1, 2)).stderr
    run(*command, "--poses", tmp_path / "poses.csv", "-o", tmp_path / "out.csv")
    board_from_frame = np.linalg.inv(matrix(truth["handeye"][f"{frame}_from_target"]))
    heights = (
        columns(tmp_path / "out.csv", "xyz") @ board_from_frame[2, :3] + board_from_frame[2, 3]
    )
    assert len(heights) > 100 and np.abs(heights).max() < 1e-6


def test_a_drift_is_told_from_noise(tmp_path):
    for seed in (1, 2):
        folder = tmp_path / str(seed)
        run("calibrate", *simulate("camera", folder, "--seed", seed)[0], "-o", folder)
    first, second = tmp_path / "1/result.json", tmp_path / "2/result.json"
    assert not report("compare", first, second)["cameras"][0]["drifted"]
    content = json.loads(second.read_text())
    for key in ("fx", "fy"):
        content["cameras"][0]["params"][key] *= 1.02
    second.write_text(json.dumps(content))
    assert report("compare", first, second)["cameras"][0]["drifted"]


def test_the_difference_is_in_pixels(tmp_path):
    first = saved(tmp_path, "pinhole").rename(tmp_path / "first.json")
    second = saved(tmp_path, "pinhole", LENSES["pinhole"] | {"fx": 909.505, "fy": 910.2625})
    assert report("compare", first, second)["cameras"][0]["worst_px"] == pytest.approx(8, abs=0.1)
