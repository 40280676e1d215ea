import json

import cv2
import numpy as np
import pytest

from geometry import matrix
from program import DATA, PLAIN, needs_data, read_rows, report, run, simulate


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    """The corners, the poses as matrices, and the hand-eye pose that they give."""
    folder = tmp_path_factory.mktemp("robot")
    arguments, _ = simulate("handeye", folder)
    rows = read_rows(folder / "poses.csv")
    poses = [
        {
            "rotation": [float(row[f"q{k}"]) for k in "xyzw"],
            "translation": [float(row[k]) for k in "xyz"],
        }
        for row in rows
    ]
    return arguments[0], poses, handeye(*arguments)


def handeye(*arguments):
    found = report("calibrate", *arguments, "--robot", "exact")["handeye"]
    return matrix(found.get("gripper_from_rig") or found["rig_from_base"])


def join(values, separator=" "):
    return separator.join(f"{value:.12f}" for value in np.ravel(values))


def mm(pose):
    return [1000 * value for value in pose["translation"]]


def angles_zyx(pose):
    r = matrix(pose)
    return list(
        np.degrees(
            [np.arctan2(r[1, 0], r[0, 0]), -np.arcsin(r[2, 0]), np.arctan2(r[2, 1], r[2, 2])]
        )
    )


def wxyz(pose):
    return list(np.roll(pose["rotation"], 1))


def labelled(labels, values, form):
    return [form.format(label, value) for label, value in zip(labels, values, strict=True)]


LINES = {
    "xyzw": ("--pose-format xyzw", "", lambda p: join(p["translation"] + p["rotation"], ",")),
    "wxyz in mm": ("--pose-format wxyz --pose-unit mm", "", lambda p: join(mm(p) + wxyz(p), "\t")),
    "flat matrices": ("", "", lambda p: join(matrix(p))),
    "three rows": ("", "Poses of 2 January\n", lambda p: join(matrix(p)[:3], ", ")),
    "stacked matrices": ("", "", lambda p: "\n".join(map(join, matrix(p))) + "\n"),
    "inverse matrices": (
        "--pose-direction gripper-from-base",
        "",
        lambda p: join(np.linalg.inv(matrix(p))),
    ),
    "urscript": (
        "",
        "",
        lambda p: (
            f"p[{join([*p['translation'], *cv2.Rodrigues(matrix(p)[:3, :3])[0].ravel()], ', ')}]"
        ),
    ),
    "kuka": ("--pose-format kuka", "", lambda p: join(mm(p) + angles_zyx(p), ",")),
    "kuka with decimal commas": (
        "--pose-format KUKA",
        "",
        lambda p: join(mm(p) + angles_zyx(p), ";").replace(".", ","),
    ),
    "kuka frames": (
        "--pose-format kuka",
        "",
        lambda p: (
            "{" + ", ".join(labelled("XYZABC", mm(p) + angles_zyx(p), "{} {}")) + ", S 6, T 50}"
        ),
    ),
    "kuka table": (
        "--pose-format kuka",
        "A;B;C;X;Y;Z\n",
        lambda p: join(angles_zyx(p) + mm(p), ";"),
    ),
    "fanuc table": ("", "X,Y,Z,W,P,R\n", lambda p: join(mm(p) + angles_zyx(p)[::-1], ",")),
    "yaskawa": (
        "--pose-format yaskawa",
        "# x y z in mm\n",
        lambda p: join(mm(p) + angles_zyx(p)[::-1]),
    ),
    "abb": ("--pose-format abb", "", lambda p: f"[[{join(mm(p), ',')}],[{join(wxyz(p), ',')}]]"),
}


@pytest.mark.parametrize("style", LINES)
def test_every_convention_gives_the_same_handeye(robot, tmp_path, style):
    corners, poses, expected = robot
    flags, header, line = LINES[style]
    (tmp_path / "poses.txt").write_text(header + "\n".join(map(line, poses)))
    assert handeye(corners, "--poses", tmp_path / "poses.txt", *flags.split()) == pytest.approx(
        expected, abs=1e-7
    )


@pytest.mark.parametrize("name", ["view{:02}", "{}", "pose_{:04}"])
def test_named_lines_pair_in_any_order(robot, tmp_path, name):
    corners, poses, expected = robot
    lines = [
        f"{name.format(i + 1)} {join(p['translation'] + p['rotation'])}"
        for i, p in enumerate(poses)
    ]
    (tmp_path / "poses.txt").write_text("\n".join(lines[::-1]))
    assert handeye(
        corners, "--poses", tmp_path / "poses.txt", "--pose-format", "xyzw"
    ) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    "content",
    [
        lambda p: "\n".join(map(join, matrix(p))),
        lambda p: "\n".join(
            labelled(["qw", "qx", "qy", "qz", *"xyz"], wxyz(p) + p["translation"], "{}: {}")
        ),
        lambda p: json.dumps(
            {
                "position": dict(zip("xyz", p["translation"], strict=True)),
                "orientation": dict(zip("xyzw", p["rotation"], strict=True)),
            }
        ),
        lambda p: json.dumps(
            {
                "orientation": dict(zip("wxyz", map(float, wxyz(p)), strict=True)),
                "position": dict(zip("xyz", p["translation"], strict=True)),
            }
        ),
    ],
)
def test_a_file_for_each_view(robot, tmp_path, content):
    corners, poses, expected = robot
    for i, pose in enumerate(poses):
        (tmp_path / f"pose{i + 1}.yaml").write_text(content(pose))
    (tmp_path / "notes.txt").write_text("no pose here")
    assert handeye(corners, "--poses", tmp_path) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    "text, flags, message",
    [
        ("1 2 3 4 5 6\n", "", "line 1: a pose of 6 numbers has several readings"),
        ("1 2 3 0 0 0 1\n", "", "xyzw, wxyz or abb"),
        ("x,y,z,a,b,c\n1,2,3,4,5,6\n", "", "line 2: a pose of 6 numbers has several readings"),
        ("x,y,z,qx,qy\n1,2,3,4,5\n", "", "need an orientation"),
        ("1 2 3 4 5 6\n1 2 3 4 5\n", "--pose-format kuka", "line 2: 5 numbers"),
        ("1 2 3 4 5 nan\n", "--pose-format kuka", "not a finite number"),
        ("0 0 0 1 1 2 3\n", "--pose-format xyzw", "the quaternion's length"),
        ("1 0 0 0 0 1 0 0 0 0 1 0 4 5 6 1\n", "", "by rows"),
        ("1 0 0 0 0 1 0 0 0 0 -1 0\n", "", "not a rotation"),
        ("1 0 0 0\n0 1 0 0\n", "", "ends inside a matrix"),
        ("", "", "no poses"),
    ],
)
def test_ambiguous_or_broken_poses_are_refused(robot, tmp_path, text, flags, message):
    (tmp_path / "bad.txt").write_text(text)
    stderr = run(
        "calibrate", robot[0], "--poses", tmp_path / "bad.txt", *flags.split(), status=1
    ).stderr
    assert "bad.txt" in stderr and message in stderr


def test_unnamed_poses_are_not_paired_by_guessing(robot, tmp_path):
    corners, poses, expected = robot
    (tmp_path / "poses.txt").write_text(
        "\n".join(join(matrix(pose)) for pose in [poses[3], *poses])
    )
    assert (
        "first_pose"
        in run("calibrate", corners, "--poses", tmp_path / "poses.txt", status=3).stderr
    )
    assert handeye(corners, "--poses", tmp_path / "poses.txt", "--first-pose", 0) == pytest.approx(
        expected, abs=1e-7
    )


def write_vnl(path, rows):
    seen = {
        (row["camera"], row["view"], int(row["point"])): f"{row['u']} {row['v']} 0" for row in rows
    }
    lines = ["# filename x y level", "photos/frame99-camera0.jpg - - -"]
    for camera, view in dict.fromkeys(key[:2] for key in seen):
        lines += [
            f"photos/frame{view[4:]}-camera{camera[3:]}.jpg {seen.get((camera, view, point), '- - -')}"
            for point in range(63)
        ]
    path.write_text("\n".join(lines))
    return path


def test_corners_from_mrgingham(tmp_path):
    arguments, _ = simulate("rig", tmp_path)
    vnl = write_vnl(tmp_path / "corners.vnl", read_rows(arguments[0]))
    result = report("calibrate", vnl, "--size", "1280x960", "--target", "chessboard:9x7:60mm")
    assert [camera["name"] for camera in result["cameras"]] == ["frame-camera0", "frame-camera1"]
    assert result["cameras"][1]["params"] == pytest.approx(
        report("calibrate", *arguments)["cameras"][1]["params"]
    )
    assert (
        "has 63 rows, and the target 9x6"
        in run("calibrate", vnl, "--target", "chessboard:9x6:1", status=1).stderr
    )
    assert "give target" in run("calibrate", vnl, status=2).stderr


@needs_data
@pytest.mark.parametrize(
    "name, source, flags",
    [
        ("abb_charuco_eye_to_hand", "", "--mount eye-to-hand"),
        ("etna_laser_robot", "", "--pose-format xyzw"),
        ("etna_laser_robot_b", "", "--pose-format xyzw"),
        ("kuka_1", "RobotPosesVec.txt", ""),
        ("kuka_2", "RobotPosesVec.txt", ""),
        ("ur_charuco", "poses_ur.txt", ""),
    ],
)
def test_real_poses_as_their_owners_saved_them(name, source, flags):
    folder = DATA / "boards" / name
    expected = json.loads((folder / "expect.json").read_text())
    result = report(
        "calibrate",
        folder / "corners.csv",
        "--size",
        expected["size"],
        "--robot",
        "exact",
        "--poses",
        folder / "source" / source,
        *flags.split(),
        *PLAIN,
    )
    assert result["handeye"]["chain_rms_px"] == pytest.approx(expected["chain_rms_px"], 1e-3)


@needs_data
def test_real_kuka_angles(tmp_path):
    folder = DATA / "boards/kuka_abc"
    rows = (folder / "source/poses_xyzabc.txt").read_text().splitlines()
    (tmp_path / "poses.txt").write_text("\n".join(rows[:2] + rows[3:]))  # one pose has no photo
    flags = ["--size", "2400x1800", "--robot", "exact", "--pose-format", "kuka", *PLAIN]
    result = report("calibrate", folder / "corners.csv", "--poses", tmp_path / "poses.txt", *flags)
    assert result["handeye"]["chain_rms_px"] == pytest.approx(1.42975, 1e-3)


@needs_data
def test_real_corners_from_mrgingham():
    result = report(
        "calibrate",
        DATA / "boards/mrgingham_vnl_corners/source/corners.vnl",
        "--size",
        "1280x720",
        "--target",
        "chessboard:10x10:0.0588",
        *PLAIN,
    )
    assert (result["cameras"][0]["views"], result["cameras"][0]["params"]["fx"]) == (
        87,
        pytest.approx(777.04, 2e-3),
    )
