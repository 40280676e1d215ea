import bz2
import gzip
import lzma
import os
import pty
import resource
import shutil
import signal
import subprocess

import cv2
import numpy as np
import pytest

from program import BUILD, DATA, RAYFIT, codes, needs_data, report, run


def bal_cost(text):
    """The cost by BAL's own definition, which shares nothing with the program."""
    numbers = np.array(text.split(), float)
    cameras, _, count = numbers[:3].astype(int)
    table = numbers[3 : 3 + 4 * count].reshape(-1, 4)
    camera = numbers[3 + 4 * count :][: 9 * cameras].reshape(-1, 9)
    points = numbers[3 + 4 * count + 9 * cameras :].reshape(-1, 3)
    which, point = table[:, :2].astype(int).T
    rotations = np.array([cv2.Rodrigues(row[:3])[0] for row in camera])
    local = np.einsum("nij,nj->ni", rotations[which], points[point]) + camera[which, 3:6]
    plane = -local[:, :2] / local[:, 2:]
    s = (plane**2).sum(1, keepdims=True)
    f, k1, k2 = np.hsplit(camera[which, 6:], 3)
    return ((f * (1 + k1 * s + k2 * s * s) * plane - table[:, 2:]) ** 2).sum() / 2


def test_output_has_the_reported_cost(scene, tmp_path):
    result = report("adjust", scene / "scene.txt", "-o", tmp_path / "out.txt")
    solve = result["solve"]
    assert result["verdict"] == "good"
    assert solve["initial_cost"] == pytest.approx(
        bal_cost((scene / "scene.txt").read_text()), 1e-10
    )
    assert solve["final_cost"] == pytest.approx(bal_cost((tmp_path / "out.txt").read_text()), 1e-10)
    assert solve["final_cost"] < bal_cost((scene / "truth.txt").read_text())
    assert result["rms_px"] ** 2 * result["observations"]["used"] == pytest.approx(
        2 * solve["final_cost"]
    )
    assert len(solve["trace"]) == solve["num_iters"] + 1


@pytest.mark.parametrize("ending, codec", [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_in_and_out(scene, tmp_path, ending, codec):
    packed = tmp_path / f"in.{ending}"
    packed.write_bytes(codec.compress((scene / "scene.txt").read_bytes()))
    run("adjust", scene / "scene.txt", "-o", tmp_path / "plain.txt")
    run("adjust", packed, "-o", tmp_path / f"out.txt.{ending}")
    assert (
        codec.decompress((tmp_path / f"out.txt.{ending}").read_bytes())
        == (tmp_path / "plain.txt").read_bytes()
    )
    packed.write_bytes(packed.read_bytes()[:-200])
    assert "cut off or damaged" in run("adjust", packed, status=1).stderr


def test_a_flipped_digit_in_a_gzip_file_is_noticed(scene, tmp_path):
    stored = gzip.compress((scene / "scene.txt").read_bytes(), compresslevel=0)
    (tmp_path / "in.gz").write_bytes(stored[:-200] + stored[-200:].replace(b"1", b"2", 1))
    assert "checksum" in run("adjust", tmp_path / "in.gz", status=1).stderr


def test_same_bytes_on_1_2_and_5_threads(tmp_path):
    run("simulate", "scene", "-o", tmp_path, "--cameras", 30, "--points", 4000)
    for threads in (1, 2, 5):
        run(
            "adjust", tmp_path / "scene.txt", "-o", tmp_path / f"{threads}.gz", "--threads", threads
        )
    assert len({(tmp_path / f"{threads}.gz").read_bytes() for threads in (1, 2, 5)}) == 1


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: "# a title\n\n" + text.replace(" ", "\t").replace("\n", "\n\n").rstrip(),
        lambda text: text.replace("\n1 ", "\n1.000e+00 "),
    ],
)
def test_files_as_people_save_them(scene, tmp_path, retype):
    (tmp_path / "in.txt").write_bytes(retype((scene / "scene.txt").read_text()).encode())
    assert (
        report("adjust", tmp_path / "in.txt")["rms_px"]
        == report("adjust", scene / "scene.txt")["rms_px"]
    )


def with_line(number, line):
    return lambda lines: [*lines[: number - 1], line, *lines[number:]]


@pytest.mark.parametrize(
    "spoil, message",
    [
        (lambda lines: lines[:500], "line 500: observation 500 of the 900"),
        (
            lambda lines: lines[:-1],
            "point 200 of the 200 that the header claims: the file ends here",
        ),
        (lambda lines: [*lines, "1"], "goes on after"),
        (lambda lines: [], "a BAL file starts with"),
        (
            with_line(4, "8 0 1 1"),
            "line 4: observation 3 of the 900 that the header claims: camera index: 8 is outside the range 0 to 7",
        ),
        (with_line(4, "0 -1 1 1"), "point index: -1 is outside"),
        (with_line(5, "0 0 nan 1"), '"nan" is not a finite number'),
        (with_line(5, "0 0 1,5 1"), "use decimal points"),
        (with_line(903, "1e999"), "line 903: camera 1"),
        (with_line(1, "8 200 250000000"), "line 902: observation 901 of the 250000000"),
        (with_line(1, "8 200 99999999999999999999"), "outside the range"),
    ],
)
def test_bad_files_are_named_and_lose_nothing(scene, tmp_path, spoil, message):
    (tmp_path / "bad.txt").write_text(
        "\n".join(spoil((scene / "scene.txt").read_text().splitlines()))
    )
    (tmp_path / "out.txt").write_text("earlier")
    done = run("adjust", tmp_path / "bad.txt", "-o", tmp_path / "out.txt", status=1)
    assert "bad.txt" in done.stderr and message in done.stderr
    assert (tmp_path / "out.txt").read_text() == "earlier"


def test_a_point_at_depth_zero_is_named(scene, tmp_path):
    lines = (scene / "scene.txt").read_text().splitlines()
    image, point = map(int, lines[30].split()[:2])
    lines[901 + 9 * image : 907 + 9 * image] = ["0"] * 6
    lines[973 + 3 * point + 2] = "0"
    (tmp_path / "in.txt").write_text("\n".join(lines))
    result = report("adjust", tmp_path / "in.txt", "-o", tmp_path / "out.txt", status=3)
    assert f"image {image}: point {point}:" in result["findings"][0]["message"]
    assert not (tmp_path / "out.txt").exists()


def test_too_few_observations_fail(tmp_path):
    run("simulate", "scene", "-o", tmp_path, "--cameras", 3, "--points", 4)
    assert codes(report("adjust", tmp_path / "scene.txt", status=3)) == ["too_few_observations"]


def test_an_unfinished_solve_is_weak(scene):
    result = report("adjust", scene / "scene.txt", "--max-iters", 1)
    assert (result["verdict"], codes(result)) == ("weak", ["not_converged"])


def test_an_input_is_replaced_only_when_asked(scene, tmp_path):
    copy = shutil.copy(scene / "scene.txt", tmp_path / "in.txt")
    (tmp_path / "link.txt").symlink_to(copy)
    assert "--overwrite" in run("adjust", copy, "-o", tmp_path / "link.txt", status=2).stderr
    assert copy.read_bytes() == (scene / "scene.txt").read_bytes()
    run("adjust", copy, "-o", tmp_path / "link.txt", "--overwrite")
    assert (tmp_path / "link.txt").is_symlink()
    assert copy.read_bytes() != (scene / "scene.txt").read_bytes()


def test_a_failed_write_keeps_the_earlier_file(scene, tmp_path):
    (tmp_path / "out.txt").write_text("earlier")
    done = run(
        "adjust",
        scene / "scene.txt",
        "-o",
        tmp_path / "out.txt",
        status=1,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert "out.txt: cannot write" in done.stderr
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("out.txt", "earlier")
    ]


def test_progress_shows_on_a_terminal_and_ctrl_c_is_clean(tmp_path):
    run("simulate", "scene", "-o", tmp_path, "--points", 10000, "--outliers", 0.3)
    (tmp_path / "out.txt").write_text("earlier")
    ours, theirs = pty.openpty()
    slow = [
        "--backend",
        "dynamic",
        "--loss",
        "cauchy:0.1",
        "--min-rel-decrease",
        "0",
        "--max-iters",
        "100000",
    ]
    process = subprocess.Popen(
        [RAYFIT, "adjust", tmp_path / "scene.txt", "-o", tmp_path / "out.txt", *slow],
        stderr=theirs,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    os.close(theirs)
    first = os.read(ours, 100)
    process.send_signal(signal.SIGINT)
    assert process.wait(timeout=60) == -signal.SIGINT
    os.close(ours)
    assert b"step" in first and b"cost" in first
    assert sorted(file.name for file in tmp_path.iterdir()) == ["out.txt", "scene.txt", "truth.txt"]
    assert (tmp_path / "out.txt").read_text() == "earlier"


def test_the_c_example(scene, tmp_path):
    command = [BUILD / "examples/adjust_scene", scene / "scene.txt", tmp_path / "out.txt"]
    assert subprocess.check_output(command, text=True).startswith("good: RMS 0.3")


@needs_data
@pytest.mark.parametrize(
    "name, ceres_cost",
    [
        ("ladybug-49", 13344.32),
        ("trafalgar-21", 30378.64),
        ("dubrovnik-16", 18033.90),
        ("final-93", 145545.07),
    ],
)
def test_real_problems_reach_the_minimum_that_ceres_finds(tmp_path, name, ceres_cost):
    result = report(
        "adjust", DATA / f"bal/{name}.txt.bz2", "-o", tmp_path / "out.txt", "--loss", "none"
    )
    assert result["verdict"] == "good"
    assert bal_cost((tmp_path / "out.txt").read_text()) == pytest.approx(ceres_cost, 1e-5)


def test_wrong_matches_are_not_called_good(tmp_path):
    run("simulate", "scene", "-o", tmp_path, "--cameras", 8, "--points", 200, "--outliers", 0.5)
    assert "poor_fit" in codes(report("adjust", tmp_path / "scene.txt", "--fix", "intrinsics"))
