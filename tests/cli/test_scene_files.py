"""Reconstructions in other tools' formats, checked with pycolmap."""

import shutil
import subprocess

import numpy as np
import pycolmap as pc
import pytest

from models import arc, cost, cube, disturbed, load, residuals, textbook, write_model
from program import DATA, codes, needs_data, report, run

MODELS = [name for name in pc.CameraModelId.__members__ if name != "INVALID"]


@pytest.mark.parametrize("name", MODELS)
def test_each_camera_model_projects_as_pycolmap_does(tmp_path, name):
    camera = pc.Camera.create_from_model_name(1, name, 500.0, 640, 480)
    params = camera.params.copy()
    extra = camera.extra_params_idxs()
    params[extra] += np.random.default_rng(1).uniform(0.01, 0.05, len(extra))
    params[camera.focal_length_idxs()[1:]] += 9
    line = f"{name} 640 480 {' '.join(map(str, params))}"
    exact = write_model(tmp_path / "exact", arc(), cube(60), camera=line, noise=0)
    assert report("adjust", exact, "--max-iters", 0)["rms_px"] < 1e-9
    noisy = write_model(
        tmp_path / "in", arc(), cube(60), camera=line, start=disturbed(arc(), cube(60))
    )
    result = report("adjust", noisy, "-o", tmp_path / "out", "--to", "colmap")
    assert cost(tmp_path / "out") == pytest.approx(result["solve"]["final_cost"], 1e-9)
    assert result["rms_px"] < 0.7
    centre = camera.principal_point_idxs()
    assert list(pc.Reconstruction(tmp_path / "out").cameras[1].params[centre]) == list(
        params[centre]
    )


def contents(folder):
    model = pc.Reconstruction(folder)
    images = {
        key: (
            image.name,
            image.camera_id,
            image.frame_id,
            [(*p.xy, p.point3D_id) for p in image.points2D],
        )
        for key, image in model.images.items()
    }
    points = {
        key: (*point.color, [(view.image_id, view.point2D_idx) for view in point.track.elements])
        for key, point in model.points3D.items()
    }
    cameras = {key: (c.model, c.width, c.height) for key, c in model.cameras.items()}
    rigs = {key: (rig.ref_sensor_id, rig.num_sensors()) for key, rig in model.rigs.items()}
    return images, points, cameras, rigs


@pytest.fixture
def rigs(tmp_path):
    pc.set_random_seed(1)
    model = pc.synthesize_dataset(
        pc.SyntheticDatasetOptions(num_rigs=2, num_cameras_per_rig=3, num_frames_per_rig=4)
    )
    noise = pc.SyntheticNoiseOptions(
        point2D_stddev=0.5, point3D_stddev=0.01, rig_from_world_translation_stddev=0.01
    )
    pc.synthesize_noise(noise, model)
    (tmp_path / "rigs").mkdir()
    model.write_binary(tmp_path / "rigs")
    return tmp_path / "rigs"


@pytest.mark.parametrize("form", ["colmap", "colmap-text"])
def test_rigs_reach_the_minimum_that_pycolmap_finds(rigs, tmp_path, form):
    result = report("adjust", rigs, "-o", tmp_path / "out", "--to", form)
    assert cost(tmp_path / "out") == pytest.approx(result["solve"]["final_cost"], 1e-9)
    assert contents(tmp_path / "out") == contents(rigs)
    model = pc.Reconstruction(rigs)
    pc.bundle_adjustment(model, pc.BundleAdjustmentOptions(print_summary=False))
    assert result["solve"]["final_cost"] < (residuals(model) ** 2).sum() / 2 * (1 + 1e-5)
    assert report("adjust", tmp_path / "out")["solve"]["initial_cost"] == pytest.approx(
        result["solve"]["final_cost"], 1e-9
    )


def test_a_held_baseline_leaves_six_freedoms(rigs):
    flags = "adjust", rigs, "--gauge", "free", "--analyse", "spectrum", "--fix"
    assert report(*flags, "intrinsics")["analysis"]["spectrum"]["null"] == 7
    assert report(*flags, "intrinsics,extrinsics")["analysis"]["spectrum"]["null"] == 6


@pytest.mark.parametrize("ending", ["nvm", "out", "bal"])
def test_a_conversion_keeps_the_cost_and_says_what_it_loses(tmp_path, ending):
    model = textbook(tmp_path / "in", camera="SIMPLE_PINHOLE 640 480 500 320 240")
    result = report("convert", model, tmp_path / f"model.{ending}")
    assert codes(result) == ["lost_in_conversion"]
    assert "unmatched keypoints" in result["findings"][0]["message"]
    run(
        "convert",
        tmp_path / f"model.{ending}",
        "-o",
        tmp_path / "back",
        "--to",
        "colmap",
        "--size",
        "640x480",
    )
    assert cost(tmp_path / "back") == pytest.approx(cost(model), 1e-9)
    back = pc.Reconstruction(tmp_path / "back")
    assert [list(camera.params[1:3]) for camera in back.cameras.values()] == [[320, 240]] * 5
    if ending != "bal":
        assert sorted(image.name for image in back.images.values()) == [
            f"{i}.jpg" for i in range(1, 6)
        ]
        assert sorted(point.color[2] for point in back.points3D.values()) == list(range(30))


def test_nvm_keeps_refined_principal_points(tmp_path):
    run("convert", textbook(tmp_path / "in"), tmp_path / "in.nvm")
    result = report(
        "adjust",
        tmp_path / "in.nvm",
        "--free",
        "cx,cy",
        "--max-iters",
        5,
        "-o",
        tmp_path / "out.nvm",
    )
    assert report("adjust", tmp_path / "out.nvm", "--max-iters", 0)["rms_px"] == pytest.approx(
        result["rms_px"], 1e-6
    )


def test_bundler_files_in_one_folder_keep_their_own_names(tmp_path):
    images = textbook(tmp_path / "in") / "images.txt"
    for name in "abc":
        images.write_text(images.read_text().replace(".jpg", f"{name}.jpg"))
        run("convert", tmp_path / "in", tmp_path / f"bundle.{name}.out")
    run("convert", tmp_path / "in", tmp_path / "nameless.bal")
    run("convert", tmp_path / "nameless.bal", tmp_path / "nameless.out")
    for name, first in ("bundle.a", "1a.jpg"), ("bundle.b", "1ab.jpg"), ("nameless", None):
        run("convert", tmp_path / f"{name}.out", tmp_path / "check.nvm")
        found = (tmp_path / "check.nvm").read_text().split()[2]
        assert found == first if first else found != "1a.jpg"


def test_a_rig_in_two_parts_has_one_scale(rigs, tmp_path):
    model = pc.Reconstruction(rigs)
    for key in list(model.points3D):
        for image, index in [
            (v.image_id, v.point2D_idx) for v in model.points3D[key].track.elements
        ]:
            if model.images[image].frame_id % 2 != key % 2:
                model.delete_observation(image, index)
    model.write_binary(rigs)
    result = report("adjust", rigs, "--fix", "intrinsics", "--analyse", "spectrum,covariance")
    assert codes(result) == ["disconnected"]
    assert result["analysis"]["spectrum"]["null"] == result["analysis"]["freedoms"] == 12


def test_ply_holds_the_points(tmp_path):
    run("convert", textbook(tmp_path / "in"), tmp_path / "points.ply")
    cloud = pc.Reconstruction()
    cloud.import_PLY(tmp_path / "points.ply")
    found = np.array([cloud.points3D[key].xyz for key in sorted(cloud.points3D)])
    assert found == pytest.approx(load(tmp_path / "in")[1], abs=1e-6)


def test_a_model_is_replaced_only_when_asked(tmp_path):
    model = textbook(tmp_path / "in")
    before = cost(model)
    assert "--overwrite" in run("adjust", model, "-o", f"{model}/.", status=2).stderr
    assert (
        "--overwrite"
        in run("adjust", model, "--information", model / "images.txt", status=2).stderr
    )
    assert cost(model) == before
    run("adjust", model, "-o", model, "--overwrite")
    assert cost(model) < before / 10


@pytest.mark.parametrize(
    "file, spoil, message",
    [
        ("cameras.txt", lambda text: text.replace("PINHOLE", "PINHOL"), "PINHOL"),
        ("images.txt", lambda text: text.replace(" 1 3.jpg", " 9 3.jpg"), "line 5"),
        ("points3D.txt", lambda text: text.replace("\n7 ", "\n7 x"), "line 7"),
    ],
)
def test_a_damaged_model_is_named(tmp_path, file, spoil, message):
    path = textbook(tmp_path / "in") / file
    path.write_text(spoil(path.read_text()))
    said = run("adjust", tmp_path / "in", status=1).stderr
    assert file in said and message in said


@pytest.mark.parametrize("file", ["cameras.bin", "images.bin", "points3D.bin", "frames.bin"])
def test_a_cut_off_binary_file_is_named(rigs, file):
    (rigs / file).write_bytes((rigs / file).read_bytes()[:-9])
    assert file in run("adjust", rigs, status=1).stderr


REAL = sorted(path for kind in ("bundler", "nvm", "g2o") for path in DATA.glob(f"{kind}/*/*"))


@needs_data
@pytest.mark.parametrize("source", sorted(DATA.glob("colmap/*")) + REAL, ids=lambda path: path.name)
def test_real_models_are_solved_and_written_back(tmp_path, source):
    out = tmp_path / source.name
    result = report("adjust", source, "-o", out, "--loss", "none")
    reached = pytest.approx(result["solve"]["final_cost"], rel=1e-7, abs=1e-9)
    # Two wrong matches in this model are held in place by its distortion.
    is_folded = source.name.startswith("scene2mesh")
    assert ("folded_projection" in codes(result)) == is_folded
    assert result["verdict"] == ("weak" if is_folded else "good")
    assert report("adjust", source)["verdict"] == "good"
    assert report("adjust", out, "--max-iters", 0)["solve"]["initial_cost"] == reached
    if not source.is_dir():
        return
    assert cost(out) == reached
    if not any("contradict" in finding["message"] for finding in result["findings"]):
        assert contents(out) == contents(source)
    if shutil.which("colmap"):
        subprocess.run(["colmap", "model_analyzer", "--path", out], check=True, capture_output=True)


@needs_data
@pytest.mark.parametrize(
    "name, gtsam_cost", [("parking-garage", 0.619345), ("sphere2500", 363.575)]
)
def test_real_pose_graphs_reach_the_minimum_that_gtsam_finds(name, gtsam_cost):
    assert report("adjust", DATA / f"g2o/{name}/{name}.g2o")["solve"][
        "final_cost"
    ] == pytest.approx(gtsam_cost, 1e-4)


@needs_data
@pytest.mark.parametrize("name", ["lund-door-12", "scene2mesh-111-bin", "nerfdb-71"])
def test_real_models_are_rebuilt_from_their_tracks(tmp_path, name):
    model = pc.Reconstruction(DATA / "colmap" / name)
    rms = np.sqrt(2 * (residuals(model) ** 2).mean())
    for frame in model.frames.values():
        frame.rig_from_world = pc.Rigid3d()
    for point in model.points3D.values():
        point.xyz = np.zeros(3)
    model.write_binary(tmp_path)
    result = report("adjust", tmp_path, "--from-tracks", "--loss", "none")
    assert (codes(result), result["observations"]["rejected"]) == ([], 0)
    assert result["rms_px"] < 1.02 * rms


@needs_data
def test_a_real_stereo_sequence_has_six_freedoms(tmp_path):
    source = DATA / "stereo/vo-large"
    fx, fy, _, cx, cy, baseline = np.loadtxt(source / "VO_calibration.txt")
    views = np.loadtxt(source / "VO_stereo_factors_large.txt")
    model, rig = pc.Reconstruction(), pc.Rig(rig_id=1)
    for number in (1, 2):
        model.add_camera(
            pc.Camera(
                camera_id=number, model="PINHOLE", width=1241, height=376, params=[fx, fy, cx, cy]
            )
        )
    rig.add_ref_sensor(model.cameras[1].sensor_id)
    rig.add_sensor(
        model.cameras[2].sensor_id, pc.Rigid3d(pc.Rotation3d(), np.array([-baseline, 0, 0]))
    )
    model.add_rig(rig)
    places, tracks = {}, {}
    for number, *matrix in np.loadtxt(source / "VO_camera_poses_large.txt"):
        place, rows = pc.Rigid3d(np.reshape(matrix, (4, 4))[:3]), views[views[:, 0] == number]
        place.rotation.normalize()
        frame = pc.Frame(frame_id=int(number), rig_id=1, rig_from_world=place.inverse())
        images = [
            pc.Image(
                name=f"{number}-{side}",
                keypoints=rows[:, [2 + side, 4]],
                camera_id=1 + side,
                image_id=2 * int(number) + side,
            )
            for side in (0, 1)
        ]
        for image in images:
            image.frame_id = frame.frame_id
            frame.add_data_id(image.data_id)
        model.add_frame(frame)
        for image in images:
            model.add_image(image)
            for index, row in enumerate(rows):
                places.setdefault(row[1], place * row[5:])
                tracks.setdefault(row[1], pc.Track()).add_element(image.image_id, index)
    for key, track in tracks.items():
        model.add_point3D(places[key], track)
    model.write_binary(tmp_path)
    result = report(
        "adjust",
        tmp_path,
        "--fix",
        "intrinsics,extrinsics",
        "--gauge",
        "free",
        "--analyse",
        "spectrum",
    )
    assert result["analysis"]["spectrum"]["null"] == result["analysis"]["freedoms"] == 6
    assert result["rms_px"] < 0.6
