"""Robot poses and laser stripes that other tools accept with a wrong answer."""

import cv2
import numpy as np
import pytest

from captures import Capture, errors_in_sigmas
from lenses import Lens, make_pose, pose_of, quaternion_of, vector_of
from program import DATA, calibrate, codes, message, needs_data, read_rows, report, write_rows

KUKA = DATA / "boards/kuka_1"


def worst(capture, result, group):
    return errors_in_sigmas(capture, result)[group].max()


@pytest.mark.parametrize("seed", range(6))
def test_one_axis_is_named_and_solved_once_its_offset_is_given(tmp_path, seed):
    capture = Capture("handeye", fault="one_axis", seed=seed, robot_noise=1e-4)
    arguments = capture.write(tmp_path)
    # The boards spin about the camera's axis, which for a standing camera is the base's.
    spin = np.linalg.inv(capture.rig_from_target[0])[:3, 2] if not capture.in_hand else [0, 0, 1]
    axis = capture.carried[:3, :3] @ spin
    text = message(report("calibrate", *arguments, status=3), "one_axis")
    assert abs(np.array(text.split("(")[1].split(")")[0].split(","), float) @ axis) > 0.99
    name = text.split("fix ")[1].rstrip(".")
    offset = capture.carried["xyz".index(name[-1]), 3]
    result = report("calibrate", *arguments, "--start", f"{name}:{offset}", "--fix", name)
    assert result["verdict"] == "good"
    for key, true in capture.handeye().items():
        assert pose_of(result["handeye"][key]) == pytest.approx(true, abs=6e-3)


@needs_data
def test_real_poses_without_rotation_fail(tmp_path):
    kept = [f"{number:02}" for number in [*range(1, 12), 25, 26]]
    table = write_rows(
        tmp_path / "in.csv", [row for row in read_rows(KUKA / "corners.csv") if row["view"] in kept]
    )
    result = report(
        "calibrate", table, "--size", "1928x1208", "--poses", KUKA / "poses.csv", status=3
    )
    assert "does not turn" in message(result, "one_axis")


def angles_zyx(pose):
    return np.degrees(
        [
            np.arctan2(pose[1, 0], pose[0, 0]),
            -np.arcsin(pose[2, 0]),
            np.arctan2(pose[2, 1], pose[2, 2]),
        ]
    )


def by_angles(angles, axes):
    turns = [
        make_pose(np.radians(angle) * np.eye(3)["xyz".index(axis)], [0, 0, 0])
        for angle, axis in zip(angles, axes, strict=True)
    ]
    return np.linalg.multi_dot(turns)


def with_quaternion(pose, q=None):
    return [*pose[:3, 3], *(quaternion_of(pose) if q is None else q)]


MISREADINGS = {
    "millimetres": (lambda p: [*1000 * p[:3, 3], *quaternion_of(p)], "xyzw", "give pose_unit mm"),
    "inverted": (
        lambda p: with_quaternion(np.linalg.inv(p)),
        "xyzw",
        "you give pose_direction gripper-from-base",
    ),
    "w first": (
        lambda p: with_quaternion(p, np.roll(quaternion_of(p), 1)),
        "xyzw",
        "pose_format wxyz",
    ),
    "transposed": (
        lambda p: with_quaternion(p, quaternion_of(p) * [-1, -1, -1, 1]),
        "xyzw",
        "transpose",
    ),
    "fanuc as kuka": (
        lambda p: [*1000 * p[:3, 3], *angles_zyx(p)[::-1]],
        "kuka",
        "give pose_format fanuc",
    ),
    "kuka as ur": (lambda p: [*1000 * p[:3, 3], *angles_zyx(p)], "ur", "give pose_format kuka"),
    "ur as kuka": (
        lambda p: [*p[:3, 3], *vector_of(quaternion_of(p))],
        "kuka",
        "give pose_format ur",
    ),
    "radians": (lambda p: [*1000 * p[:3, 3], *np.radians(angles_zyx(p))], "kuka", "in radians"),
    "converted wrongly": (
        lambda p: with_quaternion(p, quaternion_of(by_angles(angles_zyx(p)[::-1], "xyz"))),
        "xyzw",
        "convert the robot's angles as Rz Ry Rx",
    ),
}


@pytest.mark.parametrize("name", MISREADINGS)
@pytest.mark.parametrize("seed", [0, 2])
def test_misread_poses_fail_and_the_reading_that_fits_is_named(tmp_path, name, seed):
    write, pose_format, advice = MISREADINGS[name]
    capture = Capture("handeye", seed=seed, robot_noise=5e-4)
    table, _, _, *mount = capture.write(tmp_path)
    np.savetxt(tmp_path / "poses.txt", [write(pose) for pose in capture.robot_poses()])
    result = report(
        "calibrate",
        table,
        "--poses",
        tmp_path / "poses.txt",
        "--pose-format",
        pose_format,
        *mount,
        status=3,
    )
    assert advice in message(result, "robot_mismatch") and "handeye" not in result


@pytest.mark.parametrize("seed", range(4))
def test_the_wrong_mount_is_named(tmp_path, seed):
    *arguments, mount = Capture("handeye", seed=seed).write(tmp_path)
    other = {"eye-in-hand": "eye-to-hand", "eye-to-hand": "eye-in-hand"}[mount]
    assert f"you give mount {mount}" in message(
        report("calibrate", *arguments, other, status=3), "robot_mismatch"
    )


@pytest.mark.parametrize(
    "order, advice",
    [
        (lambda n: np.roll(range(n), 2), "2 rows later"),
        (lambda n: range(n)[::-1], "reverse order"),
        (lambda n: sorted(range(n), key=str), "view02 takes that of view"),
    ],
)
def test_poses_in_another_order_are_named(tmp_path, order, advice):
    arguments = Capture("handeye", views=16, robot_noise=2e-4).write(tmp_path)
    rows = read_rows(tmp_path / "poses.csv")
    write_rows(
        tmp_path / "poses.csv",
        [rows[k] | {"view": row["view"]} for k, row in zip(order(16), rows, strict=True)],
    )
    assert advice in message(report("calibrate", *arguments, status=3), "robot_mismatch")


def test_two_swapped_poses_are_set_aside(tmp_path):
    capture = Capture("handeye", fault="swapped_poses")
    result = calibrate(capture, tmp_path)
    assert "aside: view01, view04." in message(result, "bad_poses")
    assert result["verdict"] == "weak" and worst(capture, result, "handeye") < 4
    plain = calibrate(
        Capture("handeye", fault="swapped_poses"), tmp_path, "--loss", "none", status=3
    )
    assert "view01, view04" in message(plain, "robot_mismatch")


@needs_data
def test_a_published_set_with_the_wrong_squares_and_pairs_fails():
    folder = DATA / "boards/kuka_abc_as_published"
    result = report(
        "calibrate",
        folder / "corners.csv",
        "--size",
        "2400x1800",
        "--poses",
        folder / "poses.csv",
        status=3,
    )
    text = message(result, "robot_mismatch")
    # Its squares measure 39.4 mm, and were given as 30.
    assert float(text.split("a board ")[1].split()[0]) == pytest.approx(39.4 / 30, 0.02)
    assert "rgb_image_10000" in text and "rgb_image_10010" not in text


@needs_data
def test_a_real_robots_sigma_agrees_with_leaving_views_out(tmp_path):
    flags = ["--size", "1928x1208", "--poses", KUKA / "poses.csv"]
    result, rows = (
        report("calibrate", KUKA / "corners.csv", *flags),
        read_rows(KUKA / "corners.csv"),
    )
    assert result["verdict"] == "good" and result["handeye"]["chain_rms_px"] > 20 * result["rms_px"]
    whole, moves = pose_of(result["handeye"]["gripper_from_rig"]), []
    for view in result["views"]:
        table = write_rows(
            tmp_path / "in.csv", [row for row in rows if row["view"] != view["name"]]
        )
        pose = pose_of(report("calibrate", table, *flags)["handeye"]["gripper_from_rig"])
        moves.append(
            [
                *1e3 * (pose - whole)[:3, 3],
                *np.degrees(cv2.Rodrigues(pose[:3, :3] @ whole[:3, :3].T)[0].ravel()),
            ]
        )
    spread = np.std(moves, 0) * np.sqrt(len(moves) - 1)
    sigma = result["handeye"]["sigma"]["gripper_from_rig"]
    ratios = np.array(sigma["translation_mm"] + sigma["rotation_deg"]) / spread
    assert ratios.min() > 0.5 and ratios.max() < 2


@pytest.mark.parametrize("flags", [(), ("--robot", "exact")])
def test_a_noisy_robot_gets_honest_sigmas(tmp_path, flags):
    captures = [Capture("handeye", seed=seed, robot_noise=1e-3) for seed in range(25)]
    errors = [
        errors_in_sigmas(capture, calibrate(capture, tmp_path, *flags))["handeye"]
        for capture in captures
    ]
    # About 150 independent values, whose RMS has a sigma of 0.06.
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(1, abs=0.2)


def test_slight_turns_are_told_which_motion_to_add(tmp_path):
    capture = Capture("handeye", seed=1, robot_noise=2e-3)
    random = np.random.default_rng(0)
    spun = Capture("handeye", fault="one_axis", seed=1).rig_from_target
    capture.rig_from_target = [
        make_pose(random.normal(0, 0.025, 3), [0, 0, 0]) @ pose for pose in spun
    ]
    capture.in_hand, capture.carried = True, np.eye(4)
    assert "about its x or y axis" in message(calibrate(capture, tmp_path), "uncertain")


def test_a_stripe_that_runs_off_the_board_is_masked(tmp_path):
    capture = Capture("laser", fault="off_board")
    result = calibrate(capture, tmp_path)
    assert codes(result) == ["stripe_points_set_aside"] and worst(capture, result, "laser") < 4
    plain = calibrate(
        Capture("laser", fault="off_board"), tmp_path, "--loss", "none", status=(0, 3)
    )
    assert plain["verdict"] != "good" and result["cameras"][0]["laser"]["rms_m"] < 5e-4


def test_a_stripe_of_another_moment_is_set_aside(tmp_path):
    capture = Capture("laser", fault="bad_stripe")
    result = calibrate(capture, tmp_path)
    assert (
        "aside: cam0/view02." in message(result, "bad_stripes")
        and worst(capture, result, "laser") < 4
    )


def test_a_shallow_laser_reports_its_height_error(tmp_path):
    capture = Capture("laser", fault="shallow")
    result = calibrate(capture, tmp_path)
    laser = result["cameras"][0]["laser"]
    assert result["verdict"] == "weak" and "shallow_laser" in codes(result)
    assert laser["height_rms_m"] > 10 * laser["rms_m"] and laser["angle_deg"] == pytest.approx(
        3, 0.2
    )
    assert laser["height_rms_m"] == pytest.approx(
        capture.noise * laser["height_error"][1]["per_pixel_m"], 0.35
    )


def test_the_lasers_height_sigma_is_honest(tmp_path):
    errors = []
    for seed in range(30):
        capture = Capture("laser", seed=seed)
        camera = calibrate(capture, tmp_path)["cameras"][0]
        laser, middle = camera["laser"], camera["laser"]["height_error"][1]
        # A point of the true plane at that distance, as the calibration would measure it.
        nearest, along = (
            -capture.laser[3] * capture.laser[:3],
            np.cross([1, 0, 0], capture.laser[:3]),
        )
        point = nearest + along * np.sqrt(middle["distance_m"] ** 2 - nearest @ nearest)
        ray = Lens.of(camera).unproject(capture.lenses[0].project(point[None]))[0]
        errors.append(
            (-laser["distance"] / (ray @ laser["normal"]) - middle["distance_m"])
            / middle["sigma_m"]
        )
    # The sigma is the worst across the stripe, so in its middle it is somewhat large.
    assert 0.4 < np.sqrt(np.mean(np.square(errors))) < 1.2


def test_a_scale_too_small_for_a_finding_still_widens_the_sigma(tmp_path):
    capture = Capture("handeye", seed=3, robot_noise=3e-5, views=25)
    arguments = capture.write(tmp_path)
    rows = read_rows(tmp_path / "poses.csv")
    write_rows(
        tmp_path / "poses.csv",
        [row | {key: 1.003 * float(row[key]) for key in "xyz"} for row in rows],
    )
    result = report("calibrate", *arguments)
    assert result["verdict"] == "good" and worst(capture, result, "handeye") < 3
