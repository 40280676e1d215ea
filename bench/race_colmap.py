"""Bundle adjustment of COLMAP models against COLMAP and pycolmap, and covariance against pycolmap.

Each time covers reading, solving and writing; ours and COLMAP's also cover starting the process.
pycolmap runs twice: with its defaults, and stopping by our rule of a relative decrease of 1e-6.
Every result is scored by pycolmap's projection.
"""

import argparse
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pycolmap

from common import print_ratios, rayfit, timed


def cost(folder: Path) -> float:
    model = pycolmap.Reconstruction(folder)
    total = 0.0
    for image in model.images.values():
        seen = image.get_observation_points2D()
        points = np.array([model.points3D[point.point3D_id].xyz for point in seen])
        pixels = image.camera.img_from_cam(image.cam_from_world() * points)
        # A point behind its camera has no pixel, and all three tools leave it out.
        total += np.nansum((pixels - np.array([point.xy for point in seen])) ** 2) / 2
    return total


def perturb(source: Path, folder: Path) -> Path:
    """Moves each point and pose by about 3 px, and each focal length by 1%."""
    model, random = pycolmap.Reconstruction(source), np.random.default_rng(1)
    angle = 3 / np.median([camera.mean_focal_length() for camera in model.cameras.values()])
    depths = []
    for point in model.points3D.values():
        views = [model.images[view.image_id] for view in point.track.elements]
        depths.append(min((view.cam_from_world() * point.xyz)[2] for view in views))
        point.xyz = point.xyz + random.normal(0, angle * depths[-1], 3)
    for frame in model.frames.values():
        turn, shift = random.normal(0, angle, (2, 3))
        step = pycolmap.Rigid3d(pycolmap.Rotation3d(turn), shift * np.percentile(depths, 10))
        frame.rig_from_world = step * frame.rig_from_world
    for camera in model.cameras.values():
        params = camera.params.copy()
        params[camera.focal_length_idxs()] *= 1 + random.normal(0, 0.01)
        camera.params = params
    folder.mkdir()
    (model.write_text if (source / "cameras.txt").exists() else model.write_binary)(folder)
    return folder


def adjuster(model: Any, tolerance: float) -> Any:
    options, config = pycolmap.BundleAdjustmentOptions(), pycolmap.BundleAdjustmentConfig()
    options.print_summary = False
    options.ceres.solver_options.function_tolerance = tolerance
    for image in model.reg_image_ids():
        config.add_image(image)
    config.fix_gauge(pycolmap.BundleAdjustmentGauge.TWO_CAMS_FROM_WORLD)
    return pycolmap.create_default_ceres_bundle_adjuster(options, config, model)


def by_pycolmap(source: Path, out: Path, tolerance: float) -> None:
    model = pycolmap.Reconstruction(source)
    adjuster(model, tolerance).solve()
    model.write_binary(out)


def by_colmap(source: Path, out: Path) -> None:
    command = ["colmap", "bundle_adjuster", "--input_path", source, "--output_path", out]
    subprocess.run([str(part) for part in command], check=True, capture_output=True)


def race(name: str, source: Path, folder: Path, ratios: dict[str, list[float]]) -> None:
    ours_out, out = folder / "ours", folder / "theirs"
    ours = timed(lambda: rayfit("adjust", source, "-o", ours_out, "--loss", "none"), 3)
    reached = cost(ours_out)
    line = f"{name:30} {ours:6.3f} s"
    peers: dict[str, Callable[[], None]] = {
        "pycolmap": lambda: by_pycolmap(source, out, 0),
        "pycolmap at 1e-6": lambda: by_pycolmap(source, out, 1e-6),
    }
    if shutil.which("colmap"):
        peers = {"COLMAP": lambda: by_colmap(source, out), **peers}
    for peer, job in peers.items():
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        ratios[peer].append(timed(job) / ours)
        line += f" | {peer} {ratios[peer][-1]:5.1f}x, cost {reached / cost(out) - 1:+.0e}"
    print(line, flush=True)


def race_covariance(name: str, source: Path) -> float:
    """Both start from an adjusted model. Ours includes setting the problem up, and theirs not."""
    model = pycolmap.Reconstruction(source)
    problem = adjuster(model, 0)
    options = pycolmap.BACovarianceOptions(params="POSES_AND_POINTS")
    theirs = timed(lambda: pycolmap.estimate_ba_covariance(options, model, problem), 2)
    reports = [rayfit("adjust", source, "--max-iters", 0, "--analyse", "covariance") for _ in "123"]
    ours = float(min(report["timing"]["assess"] for report in reports))
    print(f"{name + ', covariance':30} {ours:6.3f} s | pycolmap {theirs / ours:5.1f}x", flush=True)
    return theirs / ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path)
    parser.add_argument("--covariance-only", action="store_true")
    arguments = parser.parse_args()
    pycolmap.logging.minloglevel = 2
    ratios: dict[str, list[float]] = defaultdict(list)
    for source in arguments.models:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            if not arguments.covariance_only:
                race(source.name, source, folder, ratios)
                race(f"{source.name}, perturbed", perturb(source, folder / "off"), folder, ratios)
            ratios["covariance"].append(race_covariance(source.name, source))
    for peer, values in ratios.items():
        print(f"{peer}: ", end="")
        print_ratios(values)


if __name__ == "__main__":
    main()
