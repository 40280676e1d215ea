"""Laser stripes in photos."""

import json

import cv2
import numpy as np
import pytest

import photos
from photos import chessboard, circles, save
from program import DATA, PLAIN, codes, needs_data, read_rows, report, run


def lit_scene(board, angle, colour, strength, offset=0.0):
    """Photos without and with a stripe, the stripe's line, and the paper's mask. Off the paper the
    stripe runs on six pixels to one side, as on a wall behind."""
    rng = np.random.default_rng(4)
    view = photos.random_view(board, rng, roll=0.3, fill=0.8)
    plain = photos.photograph(board, view, rng, noise=0, levels=(30, 170))[0]
    paper = cv2.warpPerspective(np.ones_like(board.texture), view, (640, 480))
    normal = np.array([np.cos(angle), np.sin(angle)])
    line = np.r_[normal, -normal @ [325, 243] - offset]
    y, x = np.mgrid[:480, :640]
    distance = line[0] * x + line[1] * y + line[2] + 6.0 * (1 - paper)
    glow = strength * np.exp(-(distance**2) / 8)[..., None] * np.array(colour)
    unlit = plain[..., None] * np.ones(len(colour))
    lit = unlit * (1 + glow)
    return *(image + rng.normal(0, 1.5, image.shape) for image in (unlit, lit)), line, paper


def centres(tmp_path, board, photo, laser_photo):
    folder = save(tmp_path / "cam", [photo], "png")
    lasers = folder if laser_photo is None else save(tmp_path / "laser", [laser_photo], "png")
    run(
        "detect",
        folder,
        "--target",
        board.target,
        "--laser-images",
        lasers,
        "-o",
        tmp_path / "corners.csv",
    )
    return np.array(
        [[float(row["u"]), float(row["v"]), 1] for row in read_rows(tmp_path / "stripes.csv")]
    )


@pytest.mark.parametrize("is_separate", [True, False])
@pytest.mark.parametrize(
    ("make", "angle", "colour", "strength"),
    [
        (chessboard, 0.5, [1], 0.45),
        (chessboard, 2.2, [1], 8),
        (chessboard, 0.8, [0, 0, 1], 0.45),
        (chessboard, 1.1, [0.2, 1, 0.2], 5),
        (circles, 0, [1, 0.1, 0], 2),
        (circles, np.pi / 2, [1], 2),
    ],
)
def test_centres_lie_on_the_stripe_and_on_the_board(
    tmp_path, make, angle, colour, strength, is_separate
):
    board = make()
    unlit, lit, line, paper = lit_scene(board, angle, colour, strength)
    found = centres(tmp_path, board, *((unlit, lit) if is_separate else (lit, None)))
    assert len(found) > 40
    assert paper[found[:, 1].astype(int), found[:, 0].astype(int)].all()
    # A weak stripe shows only on the light squares, and their edges draw its centre a little.
    assert abs(np.mean(found @ line)) < 0.1
    assert np.median(np.abs(found @ line)) < 0.1
    assert np.abs(found @ line).max() < 1


def test_a_laser_photo_with_the_lights_off(tmp_path):
    board = chessboard()
    unlit, lit, line, _ = lit_scene(board, 0.5, [1], 1)
    found = centres(tmp_path, board, unlit, lit - 0.95 * unlit)
    assert len(found) > 100
    assert np.median(np.abs(found @ line)) < 0.1


@pytest.mark.parametrize("offset", [215, 1000])
def test_a_stripe_that_misses_the_board_is_not_taken(tmp_path, offset):
    board = chessboard()
    unlit, lit, _, _ = lit_scene(board, np.pi / 2, [1], 1, offset)
    folder, lasers = save(tmp_path / "cam", [unlit]), save(tmp_path / "laser", [lit])
    result = report("detect", folder, "--target", board.target, "--laser-images", lasers, status=3)
    assert codes(result) == ["no_stripes", "no_stripe"]


def test_simulated_photos_give_back_the_planes_and_the_robot(tmp_path):
    truth = report(
        "simulate", "rig-handeye-laser", "--photos", "--views", 8, "--grid", "9x6", "-o", tmp_path
    )
    for photo in (tmp_path / "laser" / "cam1").iterdir():
        photo.rename(photo.with_name(photo.name.replace("view0", "light")))
    inputs = [
        tmp_path / "cam0",
        tmp_path / "cam1",
        "--target",
        "chessboard:9x6:40mm",
        "--poses",
        tmp_path / "poses.csv",
    ]
    result = report("calibrate", *inputs, "--laser-images", tmp_path / "laser")
    assert result["verdict"] == "good"
    for found, true in zip(result["cameras"], truth["cameras"], strict=True):
        assert found["laser"]["normal"] == pytest.approx(true["laser"]["normal"], abs=1e-3)
        assert found["laser"]["distance"] == pytest.approx(true["laser"]["distance"], abs=3e-4)
    assert result["handeye"]["gripper_from_rig"]["translation"] == pytest.approx(
        truth["handeye"]["gripper_from_rig"]["translation"], abs=3e-4
    )
    other = (tmp_path / "laser" / "cam1").rename(tmp_path / "lit")
    assert "whose" in run("calibrate", *inputs, "--laser-images", other, status=2).stderr
    one = report("calibrate", *inputs, "--laser-images", f"cam1={other}")
    assert ["laser" in camera for camera in one["cameras"]] == [False, True]


@needs_data
@pytest.mark.parametrize(
    ("name", "lasers", "degrees"),
    [("laser_circles", "laser", 0.2), ("etna_laser_robot", "images", 3)],
)
def test_real_stripes(name, lasers, degrees):
    folder = DATA / "boards" / name
    expect = json.loads((folder / "expect.json").read_text())
    result = report(
        "calibrate",
        folder / "images",
        "--target",
        expect["target"],
        "--laser-images",
        folder / lasers,
        *PLAIN,
    )
    assert len(result["stripes"]) == expect["boards"]
    laser = result["cameras"][0]["laser"]
    assert 1e3 * laser["rms_m"] < expect["laser_rms_mm"]
    assert np.degrees(np.arccos(abs(np.dot(laser["normal"], expect["laser_normal"])))) < degrees


@needs_data
@pytest.mark.parametrize(
    "name",
    [
        "circles_symmetric",
        "dashcam_udacity",
        "thermal_lepton",
        "laser_circles",
        "aprilgrid_d435",
        "fisheye_boofcv",
        "phone_iphonex",
    ],
)
def test_no_stripe_is_invented_in_real_photos(name):
    folder = DATA / "boards" / name / "images"
    target = json.loads((folder.parent / "expect.json").read_text())["target"]
    result = report("detect", folder, "--target", target, "--laser-images", folder, status=3)
    assert not any(photo["stripe_points"] for photo in result["photos"])


def test_corners_and_stripes_cannot_share_a_file(tmp_path):
    flags = [
        "--laser-images",
        tmp_path,
        "-o",
        tmp_path / "a.csv",
        "--stripes",
        f"{tmp_path}/./a.csv",
    ]
    assert "a file each" in run("detect", tmp_path, *flags, status=2).stderr
