"""Long trajectories, limits on time and memory, and checkpoints."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from models import textbook
from program import codes, message, report, run
from strips import noise_floor, read_bal, write_flight

PLAIN = ("--loss", "none")
STORED = Path(__file__).parent / "stored"


@pytest.fixture(scope="module")
def flight(tmp_path_factory):
    return write_flight(tmp_path_factory.mktemp("flight") / "flight.txt", 60, 6, 9000)


@pytest.fixture(scope="module")
def exact(flight):
    return report("adjust", flight, *PLAIN, "--linear-solver", "schur-sparse")["solve"]


@pytest.mark.parametrize("solver", ["schur-pcg", "schur-pcg-explicit"])
def test_pcg_crosses_a_long_trajectory_in_few_iterations(flight, exact, solver):
    solve = report("adjust", flight, *PLAIN, "--linear-solver", solver)["solve"]
    assert exact["final_cost"] == pytest.approx(noise_floor(exact), rel=0.01)
    assert solve["final_cost"] == pytest.approx(exact["final_cost"], rel=1e-5)
    # The diagonal blocks alone need several hundred for each step.
    assert solve["pcg_iterations"] < 60 * solve["num_iters"]


def test_less_memory_changes_the_route_and_not_the_answer(flight, exact):
    refusal = run("adjust", flight, *PLAIN, "--max-memory", 3, status=1).stderr
    assert re.search(r"needs at least \d+ MB of memory, and the limit is 3 MB", refusal)
    solve = report("adjust", flight, *PLAIN, "--max-memory", 26)["solve"]
    assert solve["predicted_bytes"] <= 26e6 < exact["predicted_bytes"]
    assert solve["final_cost"] == pytest.approx(exact["final_cost"], rel=1e-5)


def test_threads_change_no_byte_of_a_streamed_solve(flight, tmp_path):
    for threads in 1, 3:
        flags = "--max-memory", 30, "--max-iters", 3, "--threads", threads
        run("adjust", flight, *flags, "-o", tmp_path / f"{threads}.txt")
    assert (tmp_path / "1.txt").read_bytes() == (tmp_path / "3.txt").read_bytes()
    assert np.array_equal(read_bal(tmp_path / "3.txt")[0], read_bal(flight)[0])


@pytest.mark.parametrize(
    "fault", ["# a remark", "", "7 7 1.0 nan", "7 99999 1 1", "7.5 1 1 1", "1\r2 3 x"]
)
def test_threads_read_a_file_as_one_does(flight, tmp_path, fault):
    lines = flight.read_text().splitlines()
    lines.insert(70001, fault)
    (tmp_path / "in.txt").write_bytes("\r\n".join(lines).encode())
    ends = []
    for threads in 1, 3:
        out = tmp_path / f"{threads}.txt"
        done = run("convert", tmp_path / "in.txt", out, "--threads", threads, status=(0, 1))
        ends.append(done.stderr or out.read_text())
    assert ends[0] == ends[1]
    assert ("line 7000" in ends[0]) == fault[:1].isdigit()


def test_a_time_limit_gives_the_result_so_far(flight, tmp_path):
    flags = "--time-limit", 0, "--checkpoint", tmp_path / "state", "-o", tmp_path / "out.txt"
    result = report("adjust", flight, *flags)
    assert (result["verdict"], result["solve"]["termination"]) == ("weak", "time_limit")
    assert "time_limit" in message(result, "not_converged")
    assert (tmp_path / "state").exists() and (tmp_path / "out.txt").exists()
    assert report("adjust", flight, "--time-limit", 1000)["verdict"] == "good"


def test_a_resumed_run_goes_on_where_the_first_stopped(flight, exact, tmp_path):
    state, flags = tmp_path / "state", (*PLAIN, "--linear-solver", "schur-sparse")
    first = report("adjust", flight, *flags, "--max-iters", 2, "--checkpoint", state)["solve"]
    result = report("adjust", flight, *flags, "--resume", state, "--checkpoint", state)
    assert "after 2 steps" in message(result, "resumed")
    assert result["solve"]["initial_cost"] == first["final_cost"]
    assert result["solve"]["trace"][1][1] == pytest.approx(exact["trace"][3][1], rel=1e-4)
    assert result["solve"]["final_cost"] == pytest.approx(exact["final_cost"], rel=1e-5)


def test_resuming_at_the_minimum_still_writes_it(tmp_path):
    model, state = textbook(tmp_path / "model"), tmp_path / "state"
    first = report("adjust", model, "--max-iters", 3, "--checkpoint", state)
    run("adjust", model, "--resume", state, "--max-iters", 0, "-o", tmp_path / "out")
    again = report("adjust", tmp_path / "out", "--max-iters", 0)
    assert again["rms_px"] == pytest.approx(first["rms_px"], rel=1e-9)


def test_a_checkpoint_of_something_else_is_refused(flight, tmp_path):
    state, other = tmp_path / "state", tmp_path / "other"
    run("adjust", flight, "--max-iters", 1, "--checkpoint", state)
    saved = state.read_bytes()
    for content, cause in [
        (saved[:-5], "ends too soon"),
        (saved + b"x", "damaged"),
        (saved[:18] + b"\2" + saved[19:], "use a newer one"),
        (b"", "not the checkpoint"),
    ]:
        other.write_bytes(content)
        assert re.search(
            f"other: .*{cause}", run("adjust", flight, "--resume", other, status=1).stderr
        )
    write_flight(other, 60, 6, 9000, seed=2)
    for arguments in [other], [flight, "--fix", "f"]:
        assert "another input" in run("adjust", *arguments, "--resume", state, status=1).stderr
    assert "is an input" in run("adjust", flight, "--checkpoint", flight, status=2).stderr
    assert "is an input" in run("adjust", flight, "--resume", state, "-o", state, status=2).stderr
    assert state.read_bytes() == saved


def test_a_checkpoint_replaces_no_input_or_output(tmp_path):
    scene = shutil.copy(STORED / "adjustment-1.txt", tmp_path)
    for name in scene, tmp_path / "points3D.bin":
        flags = "--checkpoint", name, "--overwrite", "-o", tmp_path, "--to", "colmap"
        assert "choose another" in run("adjust", scene, *flags, status=2).stderr
    assert Path(scene).read_bytes() == (STORED / "adjustment-1.txt").read_bytes()


def test_resuming_keeps_the_outliers(tmp_path):
    scene, state = write_flight(tmp_path / "in.txt", 20, 4, 1500, 0.02), tmp_path / "state"
    whole = report("adjust", scene)
    for steps in whole["solve"]["num_iters"] - 2, 200:
        run("adjust", scene, "--max-iters", steps, "--checkpoint", state)
        again = report("adjust", scene, "--resume", state)
        assert again["observations"] == whole["observations"]
        assert again["solve"]["final_cost"] == pytest.approx(whole["solve"]["final_cost"], rel=1e-5)
        assert again["solve"]["initial_cost"] < 1.01 * whole["solve"]["final_cost"]


def test_a_stored_checkpoint_resumes(tmp_path):
    state = shutil.copy(STORED / "adjustment-1.state", tmp_path)
    result = report("adjust", STORED / "adjustment-1.txt", "--resume", state)
    assert "resumed" in codes(result) and result["solve"]["converged"]
    assert result["solve"]["initial_cost"] < 2 * result["solve"]["final_cost"]
