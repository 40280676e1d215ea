"""Captures on which other tools report success with a wrong camera, under default settings."""

import cv2
import numpy as np
import pytest

from captures import SIZE, Capture, errors_in_sigmas
from lenses import Lens
from program import (
    DATA,
    PLAIN,
    calibrate,
    codes,
    message,
    needs_data,
    read_rows,
    report,
    run,
    write_rows,
)


def worst_sigmas(capture, result):
    return max(errors.max() for errors in errors_in_sigmas(capture, result).values())


def is_one_to_one(camera):
    """Along each diagonal, by this suite's own projection."""
    lens = Lens.of(camera)
    angles = np.linspace(0, np.radians(89 if camera["model"] != "fisheye" else 180), 3000)[:, None]
    for corner in np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * SIZE - lens.take("cx", "cy"):
        rays = np.hstack([np.sin(angles) * corner / np.linalg.norm(corner), np.cos(angles)])
        radii = np.linalg.norm(lens.project(rays) - lens.take("cx", "cy"), axis=1)
        end = min(
            np.linalg.norm(corner),
            1.41 * lens.params["fx"] if camera["model"] == "fisheye" else np.inf,
        )
        if radii.max() < end or (np.diff(radii[: np.argmax(radii >= end) + 1]) <= 0).any():
            return False
    return True


@pytest.mark.parametrize("lens", ["pinhole", "radial2", "opencv5", "rational", "fisheye"])
@pytest.mark.parametrize("seed", range(3))
def test_parallel_boards_fail_and_say_what_to_add(tmp_path, lens, seed):
    result = calibrate(Capture(lens=lens, fault="parallel", seed=seed), tmp_path, status=3)
    assert "fx" in result["findings"][0]["message"] and "tilted" in result["findings"][0]["message"]


def test_one_view_repeated_fails(tmp_path):
    (table,) = Capture().write(tmp_path)
    rows, random = (
        [row for row in read_rows(table) if row["view"] == "view00"],
        np.random.default_rng(0),
    )
    write_rows(
        table,
        [
            row | {"view": v} | {k: float(row[k]) + random.normal(0, 0.1) for k in "uv"}
            for v in range(12)
            for row in rows
        ],
    )
    assert "fx, fy, cx and cy undetermined" in message(
        report("calibrate", table, status=3), "parallel_boards"
    )


@pytest.mark.parametrize("seed", range(8))
def test_a_very_long_lens_is_weak_with_an_honest_sigma(tmp_path, seed):
    capture = Capture(fault="long_lens", seed=seed)
    result = calibrate(capture, tmp_path)
    assert result["verdict"] == "weak" and "Best next view" in message(result, "uncertain")
    assert worst_sigmas(capture, result) < 4


def test_a_wide_lens_seen_in_the_middle_gets_a_model_that_does_not_fold(tmp_path):
    folded = 0
    for seed in range(8):
        capture = Capture(lens="rational", fault="middle_only", seed=seed)
        chosen = calibrate(capture, tmp_path)
        assert is_one_to_one(chosen["cameras"][0]) and worst_sigmas(capture, chosen) < 5
        named = report("calibrate", tmp_path / "corners.csv", "--model", "opencv5")
        assert ("lens_folds" in codes(named)) != is_one_to_one(named["cameras"][0])
        if "lens_folds" in codes(named):
            folded += 1
            radius = named["cameras"][0]["valid_radius_px"]
            assert named["verdict"] == "weak" and f"within {radius:.0f} px" in message(
                named, "lens_folds"
            )
    assert folded >= 4


@needs_data
def test_a_real_wide_lens_needs_no_start():
    arguments = ["calibrate", DATA / "boards/mrcal_wide_corners/corners.csv", "--size", "6016x4016"]
    assert report(*arguments, "--model", "rational", "--loss", "none")["rms_px"] < 1.392
    result = report(*arguments)
    assert result["verdict"] == "good" and result["rms_px"] < 1.39
    assert result["observations"]["rejected"] < 186  # one in a hundred


@needs_data
def test_a_real_fisheye_past_180_degrees_survives_a_bad_view(tmp_path):
    rows = read_rows(DATA / "boards/fisheye_boofcv/corners.csv")
    first = [row for row in rows if row["view"] == rows[0]["view"]]
    spoilt = [
        row | {"view": "bad", "u": other["v"][:5], "v": other["u"]}
        for row, other in zip(first, np.random.default_rng(1).permutation(first), strict=True)
    ]
    spoilt = [row | {"u": min(float(row["u"]), 639)} for row in spoilt]
    result = report(
        "calibrate", write_rows(tmp_path / "in.csv", rows + spoilt), "--size", "640x720"
    )
    camera = result["cameras"][0]
    assert (result["verdict"], camera["model"], camera["views"]) == ("good", "fisheye", 25)
    assert camera["params"]["fx"] == pytest.approx(190.3, 0.005) and "cam0/bad" in message(
        result, "bad_views"
    )


@pytest.mark.parametrize("fault", ["outliers", "wild_corners"])
@pytest.mark.parametrize("workflow", ["camera", "rig-handeye"])
def test_gross_outliers_are_listed_and_do_no_harm(tmp_path, workflow, fault):
    clean, spoilt = Capture(workflow, seed=3), Capture(workflow, fault=fault, seed=3)
    expected, result = calibrate(clean, tmp_path), calibrate(spoilt, tmp_path)
    assert expected["set_aside"] == [] and codes(expected) == []
    moved = {
        tuple(a[:3])
        for a, b in zip(clean.corners, spoilt.corners, strict=True)
        if np.hypot(a[6] - b[6], a[7] - b[7]) > 5
    }
    listed = {
        (entry["camera"], entry["view"], point)
        for entry in result["set_aside"]
        for point in entry["points"]
    }
    assert listed == moved and len(moved) == result["observations"]["rejected"] > 20
    assert (result["verdict"], codes(result)) == ("good", ["corners_set_aside"])
    assert worst_sigmas(spoilt, result) < 4
    assert result["cameras"][0]["sigma"]["fx"] < 1.2 * expected["cameras"][0]["sigma"]["fx"]


def test_clean_data_gets_the_plain_fit(tmp_path):
    (table,) = Capture().write(tmp_path)
    assert (
        report("calibrate", table, "--model", "opencv5")["cameras"]
        == report("calibrate", table, *PLAIN)["cameras"]
    )


@pytest.mark.parametrize("seed", [0, 1], ids=["blurred", "shuffled"])
def test_a_bad_view_is_set_aside(tmp_path, seed):
    capture = Capture(fault="bad_view", seed=seed)
    result = calibrate(capture, tmp_path)
    assert (result["verdict"], codes(result)) == ("good", ["bad_views"])
    assert (
        "aside: cam0/view01." in message(result, "bad_views") and worst_sigmas(capture, result) < 4
    )


def test_a_view_out_of_step_is_set_aside(tmp_path):
    capture = Capture("rig", fault="out_of_step")
    result = calibrate(capture, tmp_path)
    assert {entry["view"] for entry in result["set_aside"]} == {"view02"}
    assert "view02" in message(result, "views_out_of_step") and worst_sigmas(capture, result) < 4


def test_cameras_that_are_never_in_step_are_not_good(tmp_path):
    (table,), random = Capture("rig").write(tmp_path), np.random.default_rng(0)
    shifts = random.normal(0, 3, 99)
    write_rows(
        table,
        [
            row
            | {
                "u": np.clip(
                    float(row["u"]) + shifts[int(row["view"][4:])] * (row["camera"] == "cam1"),
                    0,
                    1279,
                ),
                "v": np.clip(
                    float(row["v"]) + shifts[-int(row["view"][4:])] * (row["camera"] == "cam1"),
                    0,
                    959,
                ),
            }
            for row in read_rows(table)
        ],
    )
    assert "cameras_disagree" in codes(report("calibrate", table))


@pytest.mark.parametrize("flags", [(), PLAIN])
def test_swapped_rows_and_columns_are_named(tmp_path, flags):
    capture = Capture()
    (table,), (columns, rows) = capture.write(tmp_path), capture.grid
    write_rows(
        table,
        [
            row | {"X": 0.03 * (int(row["point"]) % rows), "Y": 0.03 * (int(row["point"]) // rows)}
            for row in read_rows(table)
        ],
    )
    assert f"order of a {columns}x{rows} grid" in message(
        report("calibrate", table, *flags, status=3), "rows_and_columns"
    )


def test_swapped_x_and_y_are_the_same_board(tmp_path):
    (table,) = Capture(fault="bent", seed=2).write(tmp_path)
    usual = report("calibrate", table)
    swapped = report(
        "calibrate",
        write_rows(table, [row | {"X": row["Y"], "Y": row["X"]} for row in read_rows(table)]),
    )
    assert swapped["cameras"][0]["params"]["fx"] == pytest.approx(
        usual["cameras"][0]["params"]["fx"], 1e-5
    )
    assert swapped["board"]["bend_m"] == pytest.approx(usual["board"]["bend_m"][::-1], 1e-2)


@pytest.mark.parametrize("workflow", ["camera", "rig-handeye-laser"])
def test_a_bent_board_is_estimated_unless_told_otherwise(tmp_path, workflow):
    capture = Capture(workflow, fault="bent", seed=2)
    result, arguments = (
        calibrate(capture, tmp_path),
        Capture(workflow, fault="bent", seed=2).write(tmp_path),
    )
    board = result["board"]
    assert (abs(board["bend_m"] - capture.bend) < 4 * np.array(board["sigma_m"])).all()
    assert (
        max(board["sigma_m"]) < 0.1 * abs(capture.bend).max() and worst_sigmas(capture, result) < 4
    )
    for flags in (["--bend", "off"], PLAIN):
        flat = report("calibrate", *arguments, *flags)
        assert "board" not in flat and flat["rms_px"] > result["rms_px"]
    assert "board" in report("calibrate", *arguments, *PLAIN, "--bend", "on")
    assert "board" not in calibrate(Capture(workflow, seed=2), tmp_path)


@pytest.mark.parametrize(
    "lens, simpler",
    [
        ("pinhole", ""),
        ("radial2", ""),
        ("opencv5", "radial2"),
        ("rational", "fisheye"),
        ("fisheye", ""),
    ],
)
def test_the_simplest_model_that_predicts_is_chosen(tmp_path, lens, simpler):
    cameras = [
        calibrate(Capture(lens=lens, seed=seed, views=30), tmp_path)["cameras"][0]
        for seed in range(7)
    ]
    # Tangential terms are drawn about zero, so some lenses have none worth fitting.
    chosen = [camera["model"] for camera in cameras]
    assert chosen.count(lens) >= 2 and chosen.count(lens) + chosen.count(simpler) >= 6
    assert all(
        [m["model"] for m in camera["models"] if m["outcome"] == "chosen"] == [camera["model"]]
        for camera in cameras
    )


def test_held_out_errors_are_those_of_leaving_views_out(tmp_path):
    capture = Capture(lens="radial2", views=14)
    stated = next(
        m
        for m in calibrate(capture, tmp_path, "--bend", "off")["cameras"][0]["models"]
        if m["model"] == "opencv5"
    )
    views = [
        np.array([row[3:8] for row in capture.corners if row[1] == f"view{v:02}"], np.float32)
        for v in range(14)
    ]
    errors = []
    for left_out in views:
        rest = [view for view in views if view is not left_out]
        _, k, d, _, _ = cv2.calibrateCamera(
            [v[:, :3].copy() for v in rest],
            [v[:, 3:].copy() for v in rest],
            tuple(SIZE),
            None,
            None,
        )
        _, turn, shift = cv2.solvePnP(left_out[:, :3].copy(), left_out[:, 3:].copy(), k, d)
        errors += [
            *cv2.projectPoints(left_out[:, :3].copy(), turn, shift, k, d)[0][:, 0] - left_out[:, 3:]
        ]
    held_out = np.sqrt(2 * np.mean(np.square(errors)))
    # What leaving a view out adds, to the tenth that a linear prediction allows.
    assert stated["held_out_px"] - stated["rms_px"] == pytest.approx(
        held_out - stated["rms_px"], 0.1
    )


def test_the_advised_view_helps_more_than_one_in_the_middle(tmp_path):
    capture = Capture(lens="radial2", fault="middle_only", seed=2)
    advice = calibrate(capture, tmp_path, *PLAIN[2:], "--model", "radial2")["cameras"][0][
        "projection_sigma"
    ]["next_view"]
    aim = np.array(
        [
            0.5 + 0.3 * (("right," in advice) - ("left," in advice)),
            0.5 + 0.3 * (("the bottom" in advice) - ("the top" in advice)),
        ]
    )

    def mean_sigma(place):
        more = Capture(lens="radial2", fault="middle_only", seed=2)
        pose = more.rig_from_target[0].copy()
        pose[:3, 3] = more.lenses[0].unproject(place[None] * SIZE)[0] * more.distance - pose[
            :3, :3
        ] @ more.board.mean(0)
        more.rig_from_target.append(pose)
        more.views += 1
        return np.mean(
            calibrate(more, tmp_path, "--model", "radial2")["cameras"][0]["projection_sigma"][
                "grid_px"
            ]
        )

    assert mean_sigma(aim) < 0.5 * mean_sigma(np.array([0.5, 0.5]))


@pytest.mark.parametrize("workflow, most", [("camera", 14), ("rig-handeye-laser", 40)])
def test_the_summary_fits_one_screen(tmp_path, workflow, most):
    lines = run(
        "calibrate", *Capture(workflow, fault="bent", seed=2).write(tmp_path)
    ).stdout.splitlines()
    assert len(lines) <= most and max(map(len, lines)) <= 125
    assert all(
        any(word in line for line in lines)
        for word in ("good", "bent", "held-out", "projection", "+-")
    )


def test_held_views_bring_their_bend_along(tmp_path):
    arguments = Capture(fault="bent", seed=2).write(tmp_path)
    first = report("calibrate", *arguments, "-o", tmp_path / "out")
    again = report(
        "calibrate", *arguments, "--init", tmp_path / "out/result.json", "--fix", "intrinsics,views"
    )
    assert again["rms_px"] == pytest.approx(first["rms_px"], 1e-4)


def test_the_weight_of_corners_does_not_choose_the_model(camera):
    usual, light = (
        report("calibrate", camera / "corners.csv", "--reprojection-weight", weight)["cameras"][0]
        for weight in (1, 1e-12)
    )
    assert light["model"] == usual["model"] != "pinhole"
