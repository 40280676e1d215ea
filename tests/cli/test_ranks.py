"""rayfit-mpi against the plain program."""

import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pycolmap as pc
import pytest

from models import arc, centres, cube, disturbed, load, write_model, write_table
from program import BUILD, DATA, codes, needs_data, read_rows, report, run
from strips import read_bal, write_flight

PROGRAM = BUILD / "rayfit-mpi"
pytestmark = pytest.mark.skipif(
    not (PROGRAM.exists() and shutil.which("mpirun")), reason="built without MPI"
)
ENVIRONMENT = os.environ | {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_pml": "ob1",
    "ASAN_OPTIONS": "detect_leaks=0",  # Open MPI keeps memory of its own
}
LAUNCH = ["mpirun", "--oversubscribe", "--bind-to", "none"]


def command(ranks, *arguments):
    return list(map(str, ["-n", ranks, PROGRAM, "adjust", *arguments]))


def launch(words, status=0):
    done = subprocess.run(
        LAUNCH + words, capture_output=True, text=True, timeout=300, env=ENVIRONMENT
    )
    assert done.returncode == status, done.stderr
    return done


def shared(ranks, *arguments):
    return json.loads(launch(command(ranks, *arguments, "--json")).stdout)


def the_message(done):
    (line,) = re.findall(r"^rayfit: .*", done.stderr, re.MULTILINE)
    return line


def assert_same_report(ours, alone, tolerance=1e-4):
    assert ours["solve"]["final_cost"] == pytest.approx(alone["solve"]["final_cost"], rel=tolerance)
    assert (ours["verdict"], codes(ours)) == (alone["verdict"], codes(alone))
    assert ours["observations"] == alone["observations"]
    assert all(ours["solve"][key] == alone["solve"][key] for key in ("residuals", "unknowns"))


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    return write_flight(tmp_path_factory.mktemp("flight") / "flight.txt", 30, 5, 3000, 0.01)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    truth = arc(8), cube(200)
    return write_model(tmp_path_factory.mktemp("arc") / "model", *truth, start=disturbed(*truth))


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_any_number_of_ranks_reaches_the_same_cost(flight, tmp_path, ranks):
    alone = report("adjust", flight, "-o", tmp_path / "alone.txt")
    ours = shared(ranks, flight, "-o", tmp_path / "out.txt")
    assert_same_report(ours, alone)
    assert alone["observations"]["rejected"] > 100
    lists = (
        {(one["image"], one["point"]) for one in result["set_aside"]} for result in (ours, alone)
    )
    assert next(lists) == next(lists)
    assert np.array_equal(read_bal(tmp_path / "out.txt")[0], read_bal(flight)[0])
    costs = [
        report("adjust", tmp_path / name, "--max-iters", 0, "--loss", "cauchy:1")["solve"][
            "final_cost"
        ]
        for name in ("out.txt", "alone.txt")
    ]
    assert costs[0] == pytest.approx(costs[1], rel=1e-4)
    assert (ours["solve"]["reduced_bytes"] > 0) == (ranks > 1)


@pytest.mark.parametrize(
    "flags",
    ["schur-dense", "schur-sparse", "schur-pcg", "schur-pcg-explicit", "auto --max-memory 11"],
)
def test_each_linear_solver_takes_ranks(tmp_path, flags):
    clean = write_flight(tmp_path / "clean.txt", 25, 4, 2000)
    arguments = clean, "--loss", "huber:2", "--linear-solver", *flags.split()
    assert_same_report(shared(3, *arguments), report("adjust", clean, "--loss", "huber:2"))


@pytest.mark.parametrize(
    "flags",
    [
        "--gauge point-depth",
        "--gauge point-depth --gauge-point 150 --covariance-gauge fixed",
        "--fix-points 3,77,120-122",
        "--free-images 1,2,3",
        "--control-points control.csv --positions positions.csv --pixel-covariances pixels.csv",
    ],
)
def test_options_mean_the_same_on_several_ranks(model, tmp_path, flags):
    places = [(p + 1, *cube(200)[p], 0.01) for p in range(0, 200, 30)]
    write_table(tmp_path / "control.csv", "point,x,y,z,sigma", places)
    places = [(i + 1, *centre, 0.05) for i, centre in enumerate(centres(arc(8)))]
    write_table(tmp_path / "positions.csv", "image,x,y,z,sigma", places)
    write_table(
        tmp_path / "pixels.csv", "image,point,uu,uv,vv", [(2, p, 4, 1, 2) for p in range(1, 99)]
    )
    words = [tmp_path / word if word.endswith(".csv") else word for word in flags.split()]
    results = []
    for name, job in (
        ("ours", lambda *more: shared(3, *more)),
        ("alone", lambda *more: report("adjust", *more)),
    ):
        results.append(
            job(
                model,
                *words,
                "-o",
                tmp_path / name,
                "--covariance",
                tmp_path / name,
                "--pose-graph",
                tmp_path / f"{name}.g2o",
            )
        )
    assert_same_report(*results, 1e-8)
    (poses, points), (true_poses, true_points) = load(tmp_path / "ours"), load(tmp_path / "alone")
    assert np.allclose(points, true_points, atol=1e-7)
    assert np.allclose(centres(poses), centres(true_poses), atol=1e-7)
    for table, key in ("points.csv", "point"), ("poses.csv", "image"):
        ours, alone = (
            {row[key]: float(row["axis_1"]) for row in read_rows(tmp_path / name / table)}
            for name in ("ours", "alone")
        )
        assert ours == pytest.approx(alone, rel=1e-4, abs=1e-7)
    ours, alone = (
        re.findall(r"EDGE\S+ \d+ \d+", (tmp_path / name).read_text())
        for name in ("ours.g2o", "alone.g2o")
    )
    assert ours == alone


@pytest.mark.parametrize("to", ["colmap", "colmap-text", "ply"])
def test_ranks_write_the_same_bytes(model, tmp_path, to):
    flags = model, "--max-iters", 0, "--to", to, "-o"
    launch(command(4, *flags, tmp_path / "ours"))
    run("adjust", *flags, tmp_path / "alone")
    files = [sorted((tmp_path / name).glob("*")) or [tmp_path / name] for name in ("ours", "alone")]
    assert [file.read_bytes() for file in files[0]] == [file.read_bytes() for file in files[1]]


def test_parts_are_found_across_ranks(tmp_path):
    poses, points = arc() + arc(centre=(9, 0, 0)), np.r_[cube(90), cube(40, (9, 0, 0))]
    views = [(i, p) for i in range(10) for p in range(130) if (i < 5) == (p < 90)]
    two = write_model(tmp_path / "two", poses, points, views, start=disturbed(poses, points))
    ours = shared(4, two, "--report", tmp_path / "page.html")
    assert_same_report(ours, report("adjust", two))
    assert "disconnected" in codes(ours)
    assert "one in 4 of the 130 points" in (tmp_path / "page.html").read_text()


@needs_data
@pytest.mark.parametrize(
    "name",
    ["colmap/rigs-amme-25", "colmap/nerfdb-71", "colmap/cup-362", "bal/trafalgar-21.txt.bz2"],
)
def test_real_models(tmp_path, name):
    out = tmp_path / "out"
    assert_same_report(shared(3, DATA / name, "-o", out), report("adjust", DATA / name))
    if out.is_dir():
        ours, given = pc.Reconstruction(out), pc.Reconstruction(DATA / name)
        assert ours.compute_num_observations() == given.compute_num_observations()
        assert all(
            ours.images[key].num_points2D() == given.images[key].num_points2D()
            for key in given.images
        )


@pytest.mark.parametrize("line", [2000, 2020, 2030, -2])
def test_bad_input_on_any_rank_ends_all_with_one_message(flight, tmp_path, line):
    lines = flight.read_text().splitlines()
    lines[line] += "x"
    bad = tmp_path / "bad.txt"
    bad.write_text("\n".join(lines))
    done = launch(command(3, bad, "-o", tmp_path / "out.txt"), status=1)
    assert the_message(done) == run("adjust", bad, status=1).stderr.strip()
    assert os.listdir(tmp_path) == ["bad.txt"]


def test_ranks_that_find_different_files(flight, tmp_path):
    other = write_flight(tmp_path / "other.txt", 30, 5, 3000, seed=2)
    for second, cause in (tmp_path / "none.txt", "No such file"), (other, "not the same on all"):
        assert cause in the_message(launch([*command(2, flight), ":", *command(1, second)], 1))


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--from-tracks", 2, "one rank alone"),
        ("--linear-solver sparse", 2, "use auto"),
        ("--fix-points 999", 2, 'no point "999"'),
        ("--control-points table.csv", 1, 'line 3: the model has no point with the id "999"'),
        ("-o out.bal", 2, "convert it afterwards"),
        ("-o missing/out", 1, "cannot write"),
        ("-o /dev/full --to ply", 1, "No space"),
        ("--max-memory 2", 1, "on a rank"),
    ],
)
def test_refusals(model, tmp_path, flags, status, cause):
    write_table(tmp_path / "table.csv", "point,x,y,z,sigma", [(p, 0, 0, 0, 1) for p in (5, 999, 7)])
    words = [tmp_path / word if re.search("out|csv", word) else word for word in flags.split()]
    assert cause in the_message(launch(command(3, model, *words), status))


def test_a_rank_that_dies_leaves_no_output_and_the_run_resumes(flight, tmp_path):
    state, out, flags = tmp_path / "state", tmp_path / "out.txt", (flight, "--loss", "huber:1")
    slow = command(3, *flags, "--backend", "dynamic", "--checkpoint", state, "-o", out)
    with subprocess.Popen(LAUNCH + slow, env=ENVIRONMENT, stderr=subprocess.DEVNULL) as job:
        while not state.exists() and job.poll() is None:
            time.sleep(0.001)
        ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
        os.kill(int(ranks[-1]), signal.SIGKILL)
        assert job.wait(60) != 0
    assert os.listdir(tmp_path) == ["state"]
    ours, alone = shared(2, *flags, "--resume", state, "-o", out), report("adjust", *flags)
    assert ours["solve"]["initial_cost"] < alone["solve"]["initial_cost"] / 2
    assert ours["solve"]["final_cost"] == pytest.approx(alone["solve"]["final_cost"], rel=1e-4)
    assert "resumed" in codes(report("adjust", *flags, "--resume", state, "--max-iters", 0))
