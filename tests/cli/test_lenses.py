import json
import subprocess

import cv2
import numpy as np
import pytest

from program import BUILD, report, simulate

K = {"fx": 900.0, "fy": 910.0, "cx": 640.0, "cy": 470.0}
MATRIX = np.array([[900.0, 0, 640], [0, 910, 470], [0, 0, 1]])
OPENCV_ORDER = [
    "k1",
    "k2",
    "p1",
    "p2",
    "k3",
    "k4",
    "k5",
    "k6",
    "s1",
    "s2",
    "s3",
    "s4",
    "tilt_x",
    "tilt_y",
]
BROWN = {"k1": -0.2, "k2": 0.07, "p1": 0.002, "p2": -0.001, "k3": 0.01}
COEFFICIENTS = {
    "pinhole": {},
    "radial2": {"k1": -0.2, "k2": 0.07},
    "opencv5": BROWN,
    "rational": BROWN | {"k4": 0.1, "k5": -0.02, "k6": 0.005},
    "thin-prism": BROWN | {"s1": 0.003, "s2": -0.002, "s3": 0.001, "s4": 0.004},
}
FISHEYE = {"k1": -0.02, "k2": 0.005, "k3": -0.001, "k4": 0.0001}
POINTS = np.random.default_rng(1).uniform([-0.7, -0.5, 1], [0.7, 0.5, 2], (201, 3))


def project(tmp_path, model, coefficients, points=POINTS):
    camera = {
        "name": "c",
        "model": model,
        "tilted": "tilt_x" in coefficients,
        "params": K | coefficients,
    }
    (tmp_path / "camera.json").write_text(
        json.dumps({"format": "rayfit-result", "version": 1, "cameras": [camera]})
    )
    lines = "\n".join(" ".join(map(repr, point)) for point in points.tolist())
    output = subprocess.check_output(
        [BUILD / "examples/project_points", tmp_path / "camera.json"], input=lines, text=True
    )
    return np.hsplit(np.array(output.split(), float).reshape(-1, 5), [2])


def assert_rays(rays, points):
    assert np.abs(rays - points / np.linalg.norm(points, axis=1, keepdims=True)).max() < 1e-12


@pytest.mark.parametrize("tilt", [{}, {"tilt_x": 0.2, "tilt_y": -0.13}])
@pytest.mark.parametrize("model", COEFFICIENTS)
def test_projects_as_opencv_does(tmp_path, model, tilt):
    coefficients = COEFFICIENTS[model] | tilt
    pixels, rays = project(tmp_path, model, coefficients)
    distortion = np.array([coefficients.get(name, 0.0) for name in OPENCV_ORDER])
    assert (
        np.abs(
            pixels
            - cv2.projectPoints(POINTS, np.zeros(3), np.zeros(3), MATRIX, distortion)[0][:, 0]
        ).max()
        < 1e-9
    )
    assert_rays(rays, POINTS)


def test_fisheye_projects_as_opencv_does(tmp_path):
    points = np.vstack([POINTS * [5, 5, 1], [0, 0, 1]])
    pixels, rays = project(tmp_path, "fisheye", FISHEYE, points)
    theirs = cv2.fisheye.projectPoints(
        points[None], np.zeros(3), np.zeros(3), MATRIX, np.array([*FISHEYE.values()])
    )[0]
    assert np.abs(pixels - theirs.reshape(-1, 2)).max() < 1e-9
    assert_rays(rays, points)


def test_fisheye_sees_behind_itself(tmp_path):
    angles = np.radians(np.arange(85, 116))
    points = np.c_[np.sin(angles), 0 * angles, np.cos(angles)]
    pixels, rays = project(tmp_path, "fisheye", FISHEYE, points)
    assert pixels[:, 0] == pytest.approx(
        640 + 900 * angles * np.polyval([*FISHEYE.values()][::-1] + [1], angles**2), abs=1e-9
    )
    assert_rays(rays, points)


def test_division_inverts_in_closed_form(tmp_path):
    pixels, rays = project(tmp_path, "division", {"lambda": -0.3})
    distorted = (pixels - [640, 470]) / [900, 910]
    assert (
        np.abs(
            distorted / (1 - 0.3 * (distorted**2).sum(1, keepdims=True))
            - POINTS[:, :2] / POINTS[:, 2:]
        ).max()
        < 1e-13
    )
    assert_rays(rays, POINTS)


def test_no_pixel_behind_and_no_ray_past_a_fold(tmp_path):
    pixels, rays = project(
        tmp_path, "radial2", {"k1": -0.3, "k2": 0}, np.array([[0, 0, -1], [3.0, 0, 1], [1.3, 0, 1]])
    )
    assert np.isnan(pixels[0]).all() and np.isnan(rays[:2]).all()
    # The distortion folds at x = 1.054, so the third point's pixel has a ray inside that.
    x = rays[2, 0] / rays[2, 2]
    assert x < 1.054 and 640 + 900 * x * (1 - 0.3 * x * x) == pytest.approx(pixels[2, 0])


@pytest.mark.parametrize("model", [*COEFFICIENTS, "division", "fisheye"])
def test_each_model_calibrates_to_the_noise(tmp_path, model):
    arguments, _ = simulate("camera", tmp_path, "--model", model, "--views", 20)
    result = report("calibrate", *arguments, "--model", model)
    assert result["rms_px"] == pytest.approx(0.3 * 2**0.5, rel=0.06)
    assert (
        abs(result["cameras"][0]["params"]["fx"] - 1000) < 4 * result["cameras"][0]["sigma"]["fx"]
    )


@pytest.mark.parametrize("seed", range(12))
def test_tilt_is_found_without_a_hint(tmp_path, seed):
    arguments, truth = simulate("camera", tmp_path, "--tilted", "--tilt", 4 + seed, "--seed", seed)
    camera = report("calibrate", *arguments, "--tilted")["cameras"][0]
    assert list(camera["sigma"]) == ["fx", "fy", "cx", "cy", "k1", "k2", "tilt_x", "tilt_y"]
    for name, sigma in camera["sigma"].items():
        assert abs(camera["params"][name] - truth["cameras"][0]["params"][name]) < 4 * sigma


def test_what_a_tilt_holds_can_be_changed(tmp_path):
    arguments, _ = simulate("camera", tmp_path, "--tilted")
    held = report("calibrate", *arguments, "--tilted", "--fix", "p1,p2")["uncertainty"]["held"]
    assert held == ["cam0.p1", "cam0.p2"]
