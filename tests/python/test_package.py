"""The Python package against the program, OpenCV and known truth."""

import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pycolmap
import pytest

import rayfit
from models import textbook
from program import ROOT, report, run

PLAIN = {"model": "opencv5", "loss": "none"}
SIZE = 1280, 960
WORKFLOWS = {
    "camera": rayfit.PlanarIntrinsicsConfig,
    "handeye": rayfit.SingleCamHandeyeConfig,
    "rig": rayfit.RigExtrinsicsConfig,
    "rig-handeye": rayfit.RigHandeyeConfig,
    "laser": rayfit.LaserlineDeviceConfig,
    "rig-handeye-laser": rayfit.RigHandeyeLaserlineConfig,
}


@pytest.fixture(scope="module")
def points():
    seen = rayfit.simulate("camera", views=12)[0].sightings()
    boards = [one.object_points.astype(np.float32) for one in seen]
    return boards, [one.image_points.astype(np.float32)[:, None] for one in seen]


@pytest.mark.parametrize(
    "flags",
    [
        0,
        cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST,
        cv2.CALIB_FIX_PRINCIPAL_POINT | cv2.CALIB_FIX_K4,
        cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_FOCAL_LENGTH | cv2.CALIB_FIX_K2,
    ],
)
def test_the_arguments_and_answer_of_calibrate_camera(points, flags):
    guess, coefficients = np.array([[855.0, 0, 630], [0, 850, 470], [0, 0, 1]]), np.full(5, 0.01)
    arguments = *points, SIZE, guess, coefficients, None, None, flags
    ours = rayfit.calibrate(*arguments, **({"loss": "none"} if flags else PLAIN)).to_opencv()
    theirs = cv2.calibrateCamera(*arguments)
    for own, other, slack in zip(ours, theirs, [1e-5, 0.02, 1e-3, 1e-4, 1e-4], strict=True):
        assert np.ravel(own) == pytest.approx(np.ravel(other), abs=slack)


@pytest.mark.parametrize("workflow", WORKFLOWS)
def test_each_workflow_gives_the_programs_report(tmp_path, workflow):
    run("simulate", workflow, "-o", tmp_path, "--views", 10)
    capture, arguments = rayfit.Capture(), []
    capture.read_corners(tmp_path / "corners.csv")
    for table in ("poses", "stripes"):
        if (tmp_path / f"{table}.csv").exists():
            getattr(capture, f"read_{table}")(tmp_path / f"{table}.csv")
            arguments += [f"--{table}", tmp_path / f"{table}.csv"]
    config = WORKFLOWS[workflow](model="opencv5", solver=rayfit.SolverConfig(backend="tiny_solver"))
    result = rayfit.calibrate_capture(capture, config)
    expected = report(
        "calibrate",
        tmp_path / "corners.csv",
        *arguments,
        "--model",
        "opencv5",
        "--backend",
        "dynamic",
    )
    assert (
        result.to_dict()["cameras"] == expected["cameras"] and result.rms_px == expected["rms_px"]
    )
    copy = pickle.loads(pickle.dumps(result))
    assert copy.to_dict() == result.to_dict() and repr(copy) == repr(result)
    assert copy.corners["error_px"].max() == result.errors.max


def test_lasers_against_an_upstream_rig():
    capture, truth = rayfit.simulate("rig-laser")
    config = rayfit.RigLaserlineDeviceConfig()
    result = rayfit.calibrate_capture(capture, config, upstream=truth)
    assert result.cameras[1].camera == truth.cameras[1].camera
    assert result.cameras[1].laser.in_rig.normal == pytest.approx(
        truth.cameras[1].laser.in_rig.normal, abs=5e-3
    )
    with pytest.raises(rayfit.ArgumentError, match="rig_handeye"):
        rayfit.calibrate_capture(capture, rayfit.RigHandeyeConfig(), upstream=truth)


def test_hand_eye_and_laser_from_arrays():
    given, truth = rayfit.simulate("rig-handeye-laser", noise=0)
    capture, robot = rayfit.Capture(), {}
    for view in truth.views:
        chain = truth.handeye.rig.matrix @ view.rig_from_target.matrix
        robot[view.name] = truth.handeye.target.matrix @ np.linalg.inv(chain)
        capture.add_robot_pose(view.name, robot[view.name])
    for seen in given.sightings():
        capture.add_corners(seen.camera, seen.view, seen.object_points, seen.image_points)
        capture.add_stripe(seen.camera, seen.view, seen.stripe)
    lens = truth.cameras[0].camera
    result = rayfit.calibrate_capture(capture, size=(lens.width, lens.height))
    assert result.handeye.rig.matrix == pytest.approx(truth.handeye.rig.matrix, abs=1e-5)
    seen = next(one for one in given.sightings() if len(one.stripe))
    found = rayfit.laser_points(
        result[seen.camera], seen.stripe, "base", result.handeye, robot[seen.view]
    )
    board = truth.handeye.target.matrix
    assert np.abs((found - board[:3, 3]) @ board[:3, 2]).max() < 1e-5


def test_stages_and_checkpoints(tmp_path):
    capture = rayfit.simulate("rig-handeye")[0]
    stages = {"rig": rayfit.StageConfig(max_iters=0)}
    config = rayfit.CalibrationConfig(
        stages=stages, cameras={"cam1": rayfit.CameraConfig(model="fisheye")}
    )
    with rayfit.Calibration(capture, config) as calibration:
        calibration.step()
        assert calibration.next_stage == "rig"
        calibration.save(tmp_path / "state")
        with pytest.raises(rayfit.ArgumentError, match="cannot change"):
            capture.add_robot_pose("x", np.eye(4))
        result = calibration.run()
    assert result["cam1"].camera.model == "fisheye"
    assert [one.solve.num_iters for one in result.stages if one.stage == "rig"] == [0]
    assert rayfit.Calibration.load(tmp_path / "state").run().to_dict() == result.to_dict()


def test_errors_have_the_librarys_message(points, tmp_path):
    with pytest.raises(rayfit.DataError, match="at least 3") as failure:
        rayfit.calibrate(points[0][:1], points[1][:1], SIZE)
    assert pickle.loads(pickle.dumps(failure.value)).result.findings[0].code == "too_few_views"
    with pytest.raises(rayfit.ArgumentError, match="max_iters"):
        rayfit.calibrate(*points, SIZE, max_iter=3)
    with pytest.raises(rayfit.ArgumentError, match="image_points of view 00"):
        rayfit.calibrate(points[0], [one[:-1] for one in points[1]], SIZE)
    with pytest.raises(rayfit.ArgumentError, match="view 0 has no points"):
        rayfit.calibrate([[], *points[0]], [[], *points[1]], SIZE)
    with pytest.raises(rayfit.ArgumentError, match="ASPECT"):
        rayfit.calibrate(*points, SIZE, flags=cv2.CALIB_FIX_ASPECT_RATIO)
    with pytest.raises(rayfit.InputError, match="absent.yaml"):
        rayfit.read_cameras(tmp_path / "absent.yaml")
    with pytest.raises(rayfit.DataError, match="no exact form"):
        rayfit.Camera("fisheye", 1280, 960, (450, 450, 640, 480, 0, 0, 0, 0)).to_opencv()


def test_progress_stops_a_job_and_leaves_its_input():
    scene, costs = rayfit.simulate_reconstruction()[0], []
    before = scene.points.copy()
    with pytest.raises(rayfit.Cancelled):
        rayfit.adjust(scene, progress=lambda progress: progress.iteration == 1)
    with pytest.raises(ZeroDivisionError):
        rayfit.adjust(scene, progress=lambda progress: 1 / 0)
    assert (scene.points == before).all()
    result = rayfit.adjust(
        scene, loss="none", progress=lambda progress: costs.append(progress.cost)
    )
    assert costs[-1] == result.solve.final_cost < costs[0]


def test_ctrl_c_ends_a_solve_while_another_thread_runs():
    script = """
import os, signal, threading, time, rayfit
scene = rayfit.simulate_reconstruction(cameras=30, points=5000)[0]
threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
before = scene.points.copy()
try:
    rayfit.adjust(scene, backend="dynamic", linear_solver="sparse", min_rel_decrease=0, damping="fixed")
except KeyboardInterrupt:
    print((scene.points == before).all())
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    printed = subprocess.check_output(
        [sys.executable, "-c", script],
        env=environment,
        text=True,
        timeout=60,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert printed == "True\n"


def solve_both(seed):
    scene = rayfit.simulate_reconstruction(cameras=10, points=5000, seed=seed)[0]
    return rayfit.adjust(scene, threads=2), rayfit.calibrate_capture(
        rayfit.simulate("rig", seed=seed)[0]
    )


def test_threads_and_forked_children_give_the_same_bits():
    def reports(pairs):
        return [result.to_dict() for pair in pairs for result in pair]

    expected = reports(map(solve_both, range(4)))
    with ThreadPoolExecutor(4) as threads:
        assert reports(threads.map(solve_both, range(4))) == expected
    with multiprocessing.get_context("fork").Pool(2) as children:
        assert reports(children.map_async(solve_both, range(4)).get(60)) == expected


def test_adjusting_arrays_is_adjusting_the_file(tmp_path):
    run("simulate", "scene", "-o", tmp_path)
    read = rayfit.Reconstruction.read(tmp_path / "scene.txt")
    scene = rayfit.Reconstruction(
        read.cameras,
        read.image_camera.tolist(),
        read.cam_from_world,
        read.points,
        read.observation_image.astype(int),
        read.observation_point.astype(int),
        read.observation_pixel,
    )
    result = rayfit.adjust(scene, rayfit.AdjustConfig(analyse="covariance"))
    run(
        "adjust", tmp_path / "scene.txt", "-o", tmp_path / "out.txt", "--covariance", tmp_path / "c"
    )
    expected = rayfit.Reconstruction.read(tmp_path / "out.txt")
    assert scene.points == pytest.approx(expected.points) and scene.points is read.points
    assert scene.cameras[0].params == pytest.approx(expected.cameras[0].params)
    table = np.genfromtxt(tmp_path / "c/points.csv", delimiter=",", names=True)
    covariances = pickle.loads(pickle.dumps(result)).analysis.point_covariances
    assert covariances[:, 0, 1] == pytest.approx(table["xy"], 1e-5)
    for wrong in (-1, len(scene.points)):
        scene.observation_point = np.full(len(scene.observation_pixel), wrong)
        with pytest.raises(rayfit.Error, match="point"):
            rayfit.adjust(scene)


def test_a_model_keeps_its_other_keypoints_and_takes_priors(tmp_path):
    scene = rayfit.Reconstruction.read(textbook(tmp_path / "in"))
    scene.priors = [rayfit.Prior("distance", 0, 7, 1e-4, second=1)]
    rayfit.adjust(scene, fix="intrinsics")
    assert np.linalg.norm(scene.points[0] - scene.points[1]) == pytest.approx(7, abs=1e-3)
    scene.write(tmp_path / "out")
    assert (tmp_path / "out/images.txt").read_text().count(" 1 2 -1") == 5


def test_poses_that_follow_a_rig_cannot_be_changed(tmp_path):
    pycolmap.Reconstruction(textbook(tmp_path / "in")).write(tmp_path)
    scene = rayfit.Reconstruction.read(tmp_path)
    rayfit.adjust(scene)
    scene.write(tmp_path / "out")
    scene.cam_from_world[:, 4:] *= 2
    with pytest.raises(rayfit.ArgumentError, match="rig_from_world"):
        scene.write(tmp_path / "out")


def test_geometry_finds_a_known_pose():
    world = np.random.default_rng(0).uniform([-1, -1, 3], [1, 1, 5], (40, 3))
    true = rayfit.Pose((0, np.sin(0.1), 0, np.cos(0.1)), (-0.6, 0, 0.8))
    first, second = (
        local / np.linalg.norm(local, axis=1)[:, None]
        for local in (world, world @ true.matrix[:3, :3].T + true.translation)
    )
    second[-1] = [0, 0.6, 0.8]
    for pose, fits in (
        rayfit.relative_pose(first, second, 1e-3),
        rayfit.absolute_pose(second / second[:, 2:], world, 1e-3),
    ):
        assert pose.matrix == pytest.approx(true.matrix, abs=1e-6) and list(
            np.flatnonzero(~fits)
        ) == [39]
    for poses in (
        rayfit.five_point(first[:5], second[:5]),
        rayfit.three_point(second[:3], world[:3]),
    ):
        assert min(np.abs(pose.matrix - true.matrix).max() for pose in poses) < 1e-6
    assert rayfit.triangulate([np.eye(4), true], [first[0], second[0]]) == pytest.approx(world[0])


def test_photos_in_memory(tmp_path):
    target = "chessboard:13x9:40mm"
    run("simulate", "camera", "--photos", "--views", 6, "--target", target, "-o", tmp_path)
    images = {path.stem: cv2.imread(str(path)) for path in sorted((tmp_path / "cam0").iterdir())}
    capture = rayfit.Capture()
    found = capture.detect((rayfit.Photo(image, view) for view, image in images.items()), target)
    assert [photo.points for photo in found.photos] == [117] * 6
    camera = rayfit.calibrate_capture(capture, model="opencv5").camera
    from_files = rayfit.calibrate_photos(tmp_path / "cam0", target, model="opencv5").camera
    assert camera.params == pytest.approx(from_files.params, abs=1e-3)
    image = next(iter(images.values()))
    gap = rayfit.Warp(camera)(image[..., ::-1]).astype(int) - cv2.undistort(
        image, *camera.to_opencv()
    )
    assert np.abs(gap).mean() < 0.5


def test_the_configs_are_those_of_the_schema():
    script = [sys.executable, ROOT / "scripts/write_configs.py"]
    made = subprocess.check_output(script, input=run("schema").stdout, text=True)
    kept = (ROOT / "python/rayfit/config.py").read_text()
    assert re.findall(r"[\w-]+", made) == re.findall(r"[\w-]+", kept)


def test_the_documented_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run(
        "simulate",
        "rig",
        "--photos",
        "--views",
        8,
        "--target",
        "chessboard:13x9:40mm",
        "-o",
        "photos",
    )
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert len(examples) > 5
    exec("\n".join(examples), {})
