"""Our camera files in the tools that read them, and theirs in ours."""

import json
import subprocess

import cv2
import numpy as np
import pycolmap as pc
import pytest
import yaml

from geometry import matrix
from program import BUILD, DATA, codes, needs_data, report, run, simulate

PINHOLE = {"fx": 900.5, "fy": 901.25, "cx": 641.5, "cy": 478.75}
OPENCV4 = PINHOLE | {"k1": -0.11, "k2": 0.04, "p1": 1e-05, "p2": -7e-4}
LENSES = {
    "pinhole": PINHOLE,
    "radial2": PINHOLE | {"k1": -0.11, "k2": 0.04},
    "opencv5": OPENCV4 | {"k3": 0.03},
    "rational": OPENCV4 | {"k3": 0.01, "k4": 0.3, "k5": 0.02, "k6": 0.004},
    "thin-prism": OPENCV4 | {"k3": 0.01, "s1": 4e-3, "s2": -1e-3, "s3": 2e-3, "s4": 1e-3},
    "fisheye": PINHOLE | {"k1": 0.02, "k2": -0.003, "k3": 0.002, "k4": -1e-4},
}
POINTS = np.random.default_rng(0).uniform([-0.6, -0.45, 1], [0.6, 0.45, 2], (50, 3))
ZERO = np.zeros(3)


def saved(folder, model, params=None, **more):
    camera = {"name": "left", "model": model, "size": [1280, 960], **more}
    content = {"format": "rayfit-result", "version": 1}
    content["cameras"] = [camera | {"params": params or LENSES[model]}]
    (folder / "result.json").write_text(json.dumps(content))
    return folder / "result.json"


def ours(path):
    lines = "\n".join(" ".join(map(str, point)) for point in POINTS)
    text = subprocess.check_output(
        [BUILD / "examples/project_points", path], input=lines, text=True
    )
    return np.array([line.split()[:2] for line in text.splitlines()], float)


def by_opencv(camera_matrix, coefficients, is_fisheye):
    project = cv2.fisheye.projectPoints if is_fisheye else cv2.projectPoints
    arrays = np.reshape(camera_matrix, (3, 3)), np.array(coefficients)
    return project(POINTS[None], ZERO, ZERO, *arrays)[0].reshape(-1, 2)


def converted(source, name, *flags):
    run("convert", source, source.parent / name, *flags)
    assert ours(source.parent / name) == pytest.approx(ours(source), abs=1e-9)
    return source.parent / name


@pytest.mark.parametrize("name", ["out.yml", "out.xml", "out.json"])
@pytest.mark.parametrize("model", [*LENSES, "tilted"])
def test_opencv_projects_as_we_do(tmp_path, model, name):
    tilted = LENSES["opencv5"] | {"tilt_x": 0.05, "tilt_y": -0.03}
    source = (
        saved(tmp_path, model)
        if model in LENSES
        else saved(tmp_path, "opencv5", tilted, tilted=True)
    )
    storage = cv2.FileStorage(str(converted(source, name)), cv2.FILE_STORAGE_READ)
    arrays = (storage.getNode(key).mat() for key in ("camera_matrix", "distortion_coefficients"))
    theirs = by_opencv(*arrays, storage.getNode("fisheye_model").real())
    assert theirs == pytest.approx(ours(source), abs=1e-6)
    assert storage.getNode("image_height").real() == 960


@pytest.mark.parametrize("model", ["pinhole", "radial2", "opencv5", "rational", "fisheye"])
def test_ros_files_are_plain_yaml(tmp_path, model):
    source = saved(tmp_path, model)
    info = yaml.safe_load(converted(source, "out.yaml").read_text())
    coefficients = info["distortion_coefficients"]["data"]
    assert all(isinstance(value, float) for value in coefficients)
    assert (
        len(coefficients)
        == {"plumb_bob": 5, "rational_polynomial": 8, "equidistant": 4}[info["distortion_model"]]
    )
    theirs = by_opencv(info["camera_matrix"]["data"], coefficients, model == "fisheye")
    assert theirs == pytest.approx(ours(source), abs=1e-6)
    assert yaml.safe_load(converted(source, "out.yml").read_text())["image_width"] == 1280


@pytest.mark.parametrize("model", ["pinhole", "radial2", "fisheye"])
def test_kalibr_files_are_plain_yaml(tmp_path, model):
    source = saved(tmp_path, model)
    camera = yaml.safe_load(converted(source, "camchain.yaml").read_text())["cam0"]
    fx, fy, cx, cy = camera["intrinsics"]
    is_fisheye = camera["distortion_model"] == "equidistant"
    theirs = by_opencv([fx, 0, cx, 0, fy, cy, 0, 0, 1], camera["distortion_coeffs"], is_fisheye)
    assert theirs == pytest.approx(ours(source), abs=1e-6) and camera["resolution"] == [1280, 960]


@pytest.mark.parametrize("model", ["pinhole", "radial2", "opencv5", "rational", "fisheye"])
def test_colmap_projects_as_we_do(tmp_path, model):
    source = saved(tmp_path, model)
    camera = pc.Reconstruction(converted(source, "model", "--to", "colmap")).cameras[1]
    assert camera.img_from_cam(POINTS) - 0.5 == pytest.approx(ours(source), abs=1e-6)


def by_mrcal(path):
    """It has no wheel, so the system's Python runs it."""
    script = (
        "import json, sys, mrcal, numpy; model = mrcal.cameramodel(sys.argv[1]);"
        "points = mrcal.transform_point_rt(model.extrinsics_rt_fromref(), numpy.array(json.load(sys.stdin)));"
        "print(mrcal.project(points, *model.intrinsics()).tolist())"
    )
    command = ["/usr/bin/python3", "-c", script, path]
    done = subprocess.run(
        command, input=json.dumps(POINTS.tolist()), capture_output=True, text=True
    )
    if "No module named 'mrcal'" in done.stderr:
        pytest.skip("mrcal is not installed")
    assert done.returncode == 0, done.stderr
    return np.array(json.loads(done.stdout))


@pytest.mark.parametrize("model", [model for model in LENSES if model != "fisheye"])
def test_mrcal_projects_as_we_do(tmp_path, model):
    source = saved(tmp_path, model)
    assert by_mrcal(converted(source, "out.cameramodel")) == pytest.approx(ours(source), abs=1e-6)


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    result = report("calibrate", *simulate("rig", folder)[0], "--model", "radial2", "-o", folder)
    return folder, matrix(result["cameras"][1]["cam_from_rig"])


def test_a_pair_keeps_its_pose_in_each_tool(pair, tmp_path):
    folder, second_from_first = pair
    storage = cv2.FileStorage(str(folder / "opencv.yml"), cv2.FILE_STORAGE_READ)
    nodes = {key: storage.getNode(key).mat() for key in ("M2", "D2", "R", "T", "P1", "P2", "Q")}
    assert np.hstack([nodes["R"], nodes["T"]]) == pytest.approx(second_from_first[:3], abs=1e-12)
    left, right = (nodes[key] @ [0.1, 0.2, 2, 1] for key in ("P1", "P2"))
    point = nodes["Q"] @ [*left[:2] / 2, (left[0] - right[0]) / 2, 1]
    assert point[:3] / point[3] == pytest.approx([0.1, 0.2, 2])
    run("convert", folder / "result.json", tmp_path / "camchain.yaml")
    chain = yaml.safe_load((tmp_path / "camchain.yaml").read_text())
    assert np.array(chain["cam1"]["T_cn_cnm1"]) == pytest.approx(second_from_first, abs=1e-12)
    run("convert", folder / "result.json", tmp_path / "rig.cameramodel")
    expected = cv2.projectPoints(POINTS, nodes["R"], nodes["T"], nodes["M2"], nodes["D2"])[0][:, 0]
    assert by_mrcal(tmp_path / "rig.cam1.cameramodel") == pytest.approx(expected, abs=1e-6)


def test_a_ros_pair_is_rectified(pair):
    folder, second_from_first = pair
    pixels, baseline = [], np.linalg.norm(second_from_first[:3, 3])
    for name, pose in (("cam0", np.eye(4)), ("cam1", second_from_first)):
        info = yaml.safe_load((folder / f"ros.{name}.yaml").read_text())
        k, d, r, p = (
            np.reshape(info[key]["data"], (info[key]["rows"], -1))
            for key in (
                "camera_matrix",
                "distortion_coefficients",
                "rectification_matrix",
                "projection_matrix",
            )
        )
        raw = cv2.projectPoints(POINTS / [2, 2, 1], pose[:3, :3].copy(), pose[:3, 3].copy(), k, d)[
            0
        ]
        pixels.append(cv2.undistortPoints(raw, k, d, R=r, P=p)[:, 0])
    assert pixels[0][:, 1] == pytest.approx(pixels[1][:, 1], abs=1e-3)
    assert p[0, 3] == pytest.approx(-p[0, 0] * baseline) and (pixels[0] > pixels[1])[:, 0].all()


@pytest.mark.parametrize("name", ["out.xml", "camchain.yaml", "out.yaml", "out.cameramodel"])
def test_a_pair_comes_back_whole(pair, tmp_path, name):
    run("convert", pair[0] / "result.json", tmp_path / name)
    run("convert", *sorted(tmp_path.iterdir()), "-o", tmp_path / "result.json")
    first, second = json.loads((tmp_path / "result.json").read_text())["cameras"]
    found = matrix(second["cam_from_rig"]) @ np.linalg.inv(matrix(first["cam_from_rig"]))
    assert found == pytest.approx(pair[1], abs=1e-9)


@pytest.mark.parametrize(
    "name", ["out.xml", "camchain.yaml", "out.yaml", "out.cameramodel", "cameras.txt"]
)
def test_any_file_is_a_starting_value(tmp_path, name):
    arguments, _ = simulate("camera", tmp_path)
    first = report("calibrate", *arguments, "--model", "radial2", "-o", tmp_path)
    run("convert", tmp_path / "result.json", tmp_path / name)
    again = report("calibrate", *arguments, "--init", tmp_path / name, "--fix", "intrinsics")
    assert again["cameras"][0]["params"]["cx"] == pytest.approx(
        first["cameras"][0]["params"]["cx"], abs=1e-9
    )
    assert again["rms_px"] == pytest.approx(first["rms_px"], 1e-4)


def test_a_lens_is_refitted_or_refused_but_never_cut_short(tmp_path):
    source, chain = saved(tmp_path, "opencv5"), tmp_path / "camchain.yaml"
    refusal = run("convert", source, chain, "--max-refit-px", 0.01, status=3).stderr
    assert "no exact form in Kalibr" in refusal and not chain.exists()
    worst = float(refusal.split("up to ")[1].split()[0])
    assert codes(report("convert", source, chain, "--max-refit-px", 1.01 * worst)) == [
        "lens_changed"
    ]
    assert 0.05 * worst < np.linalg.norm(ours(chain) - ours(source), axis=1).max() < worst


def test_a_calibration_leaves_no_stale_file_for_a_lens_that_ros_lacks(tmp_path):
    arguments, _ = simulate("camera", tmp_path, "--tilted")
    run("calibrate", *arguments, "--model", "opencv5", "-o", tmp_path / "out")
    assert (tmp_path / "out/ros.yaml").exists()
    result = report("calibrate", *arguments, "--tilted", "-o", tmp_path / "out")
    assert "not_written" in codes(result) and not (tmp_path / "out/ros.yaml").exists()
    assert (tmp_path / "out/opencv.yml").exists()


def test_four_coefficients_need_a_word_on_their_model(tmp_path):
    storage = cv2.FileStorage(str(tmp_path / "in.yml"), cv2.FILE_STORAGE_WRITE)
    storage.write("K", np.array([[900.5, 0, 641.5], [0, 901.25, 478.75], [0, 0, 1]]))
    storage.write("D", np.array([[0.02, -0.003, 0.002, -1e-4]]))
    storage.release()
    command = "convert", tmp_path / "in.yml", tmp_path / "out.xml"
    assert "give model fisheye or opencv5" in run(*command, status=1).stderr
    run(*command, "--model", "fisheye")
    assert ours(tmp_path / "out.xml") == pytest.approx(ours(saved(tmp_path, "fisheye")), abs=1e-9)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("[" * 1000, "nest"),
        ("camera_matrix: [1, 2, 3]", "9"),
        ("<opencv_storage><K>", "line 1"),
        ("cam0: {camera_model: ds, intrinsics: [1, 1, 1, 1, 1, 1], resolution: [2, 2]}", "ds"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, text, cause):
    (tmp_path / "in.yaml").write_text(text)
    refusal = run("convert", tmp_path / "in.yaml", tmp_path / "out.xml", status=1).stderr
    assert "in.yaml" in refusal and cause in refusal.split("in.yaml")[1]


def test_a_forgotten_output_flag_costs_no_file(pair):
    left, right = pair[0] / "ros.cam0.yaml", pair[0] / "ros.cam1.yaml"
    before = right.read_text()
    assert "-o" in run("convert", left, right, status=2).stderr and right.read_text() == before


def test_a_size_cannot_contradict_the_file(tmp_path):
    command = "convert", saved(tmp_path, "pinhole"), tmp_path / "out.yml", "--size", "640x480"
    assert "1280x960" in run(*command, status=2).stderr


def test_lone_cameras_make_no_rig(tmp_path):
    files = [converted(saved(tmp_path, "pinhole"), f"{name}.cameramodel") for name in "ab"]
    run("convert", *files, "-o", tmp_path / "both.yml")
    content = yaml.safe_load((tmp_path / "both.yml").read_text())
    assert "M2" in content and "T" not in content


@needs_data
def test_real_files_load_or_are_refused_by_name(tmp_path):
    for entry in json.loads((DATA / "camera-files/SOURCES.json").read_text()):
        command = "convert", DATA / "camera-files" / entry["file"], "-o", tmp_path / "result.json"
        if "splined" in entry["file"]:
            assert "LENSMODEL_SPLINED" in run(*command, status=1).stderr
            continue
        run(*command)
        params = json.loads(command[3].read_text())["cameras"][0]["params"]
        assert [params[key] for key in PINHOLE] == pytest.approx(entry["first_camera_fx_fy_cx_cy"])
