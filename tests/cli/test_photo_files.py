"""Photos and folders as people have them."""

import os
import struct
import subprocess
import zlib

import cv2
import numpy as np
import pytest

from photos import as_bytes, chessboard, save, series
from program import BUILD, RAYFIT, codes, read_rows, report, run

BOARD = chessboard()
TARGET = ["--target", BOARD.target]


@pytest.fixture(scope="module")
def shots():
    return series(BOARD, 4)


def tiled_tiff(image, tile=64):
    """Big-endian, 16 bits, and white as zero."""
    height, width = image.shape
    padded = np.pad(65535 - image, [(0, -height % tile), (0, -width % tile)]).astype(">u2")
    tiles = [
        padded[y : y + tile, x : x + tile].tobytes()
        for y in range(0, height, tile)
        for x in range(0, width, tile)
    ]
    count, size = len(tiles), len(tiles[0])
    tables = 8 + count * size
    tags = [
        (256, 1, width),
        (257, 1, height),
        (258, 1, 16),
        (262, 1, 0),
        (322, 1, tile),
        (323, 1, tile),
    ]
    tags += [(324, count, tables), (325, count, tables + 4 * count)]
    lists = struct.pack(f">{2 * count}I", *range(8, tables, size), *[size] * count)
    entries = b"".join(struct.pack(">HHII", tag, 4, n, value) for tag, n, value in tags)
    header = b"MM\0*" + struct.pack(">I", tables + len(lists))
    return header + b"".join(tiles) + lists + struct.pack(">H", len(tags)) + entries + bytes(4)


def encodings(image):
    grey = as_bytes(image)
    deep = (image * 257).round().astype(np.uint16)
    thermal = (29000 + 2 * image).round().astype(np.uint16)
    thermal[5, 5], thermal[9, 9] = 0, 65535
    tint = np.array([0.6, 0.8, 1.0])
    colour, deep_colour = (
        as_bytes(image[..., None] * tint),
        (deep[..., None] * tint).astype(np.uint16),
    )

    def encode(ending, pixels, *flags):
        return cv2.imencode(ending, pixels, flags)[1].tobytes()

    return {
        "grey.PNG": encode(".png", grey),
        "deep.png": encode(".png", deep),
        "thermal.png": encode(".png", thermal),
        "alpha.png": encode(".png", np.dstack([colour, np.full_like(grey, 255)])),
        "deep colour.Png": encode(".png", deep_colour),
        "grey.JPG": encode(".jpg", grey, cv2.IMWRITE_JPEG_QUALITY, 98),
        "progressive.jpeg": encode(".jpg", colour, cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
        "grey.tif": encode(".tif", grey),
        "colour.TIFF": encode(".tif", deep_colour),
        "tiled.tif": tiled_tiff(deep),
        "deep.PGM": encode(".pgm", deep),
        "text.pgm": encode(".pgm", grey, cv2.IMWRITE_PXM_BINARY, 0).replace(
            b"\n", b"\n# a note\n", 1
        ),
        "colour.ppm": encode(".ppm", colour),
        "misnamed.jpg": encode(".png", grey),
    }


def test_every_format_gives_the_same_corners(tmp_path, shots):
    files = encodings(shots[0][0])
    for number, (name, content) in enumerate(files.items()):
        (tmp_path / f"{number} {name}").write_bytes(content)
    for stray in ("notes.txt", "._0 grey.PNG", "Thumbs.db"):
        (tmp_path / stray).write_text("not a photo")
    (tmp_path / "old.png").mkdir()
    result = report("detect", tmp_path, *TARGET, "-o", tmp_path / "corners.csv")
    assert codes(result) == []
    rows = read_rows(tmp_path / "corners.csv")
    pixels = np.array([[float(row["u"]), float(row["v"])] for row in rows])
    assert np.abs(pixels.reshape(len(files), -1, 2) - shots[1][0]).max() < 0.05


def test_damaged_photos_are_named_and_skipped(tmp_path, shots):
    folder = save(tmp_path / "cam", shots[0])
    files = {
        f"{n}-{name}": data[: len(data) // 2]
        for n, (name, data) in enumerate(encodings(shots[0][0]).items())
    }
    files |= {
        "empty.png": b"",
        "words.jpg": b"a note",
        "float.tif": cv2.imencode(".tif", shots[0][0])[1].tobytes(),
    }
    for name, content in files.items():
        (folder / name).write_bytes(content)
    done = run("calibrate", folder, *TARGET)
    assert done.stderr == ""
    assert "4 boards" in done.stdout
    assert all(f"cam/{name} is passed over" in done.stdout for name in files)


def test_a_huge_image_is_refused_before_it_is_decoded(tmp_path):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    header = struct.pack(">IIBBBBB", 60000, 60000, 8, 0, 0, 0, 0)
    (tmp_path / "a.png").write_bytes(
        b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", b"x")
    )
    (tmp_path / "b.pgm").write_bytes(b"P5 60000 60000 255\n")
    jpeg = bytearray(cv2.imencode(".jpg", np.zeros((8, 8), np.uint8))[1])
    start = jpeg.index(b"\xff\xc0") + 5
    jpeg[start : start + 4] = struct.pack(">HH", 60000, 60000)
    (tmp_path / "c.jpg").write_bytes(jpeg)
    result = report("detect", tmp_path, *TARGET, status=3)
    assert all(
        "60000x60000" in photo["reason"] and "250 megapixels" in photo["reason"]
        for photo in result["photos"]
    )
    assert len(result["photos"]) == 3


def test_an_orientation_tag_is_ignored_and_named(tmp_path, shots):
    exif = b"Exif\0\0II*\0" + struct.pack("<IHHHIII", 8, 1, 0x112, 3, 1, 6, 0)
    plain = cv2.imencode(".jpg", as_bytes(shots[0][0]))[1].tobytes()
    (tmp_path / "0.jpg").write_bytes(plain)
    (tmp_path / "1.jpg").write_bytes(
        plain[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + plain[2:]
    )
    assert cv2.imread(str(tmp_path / "1.jpg")).shape[:2] == (640, 480)
    assert codes(report("detect", tmp_path, *TARGET, "-o", tmp_path / "c.csv")) == ["sensor_axes"]
    rows = [(row["u"], row["width"]) for row in read_rows(tmp_path / "c.csv")]
    assert rows[:54] == rows[54:]


def test_sizes_may_differ_by_a_pixel_and_no_more(tmp_path, shots):
    images = shots[0]
    folder = save(
        tmp_path / "cam", [np.pad(images[0], [(0, 1), (0, 1)]), *images[1:], np.zeros((90, 90))]
    )
    result = report("calibrate", folder, *TARGET)
    assert result["cameras"][0]["size"] == [640, 480]
    assert codes(result) == ["thin_coverage", "no_board", "size_slack"]
    save(folder, [np.pad(images[0], [(0, 2), (0, 0)])])
    assert "cam/0.pgm is 640x482" in run("calibrate", folder, *TARGET, status=1).stderr
    save(folder, [np.rot90(images[0])])
    assert "turned" in run("calibrate", folder, *TARGET, status=1).stderr


def test_cameras_are_named_after_folders(tmp_path, shots):
    folders = [save(tmp_path / side / "images", shots[0][:1]) for side in ("left", "right")]

    def cameras(*inputs, **options):
        run("detect", *inputs, *TARGET, "-o", tmp_path / "c.csv", **options)
        return sorted({row["camera"] for row in read_rows(tmp_path / "c.csv")})

    assert cameras(*folders) == ["left", "right"]
    assert (
        cameras(f"{folders[0]}/")
        == cameras(".", cwd=folders[0])
        == cameras(folders[0] / "0.pgm")
        == ["images"]
    )
    assert "give each camera's own" in run("detect", tmp_path / "left", *TARGET, status=1).stderr
    assert "give target" in run("calibrate", folders[0], status=2).stderr
    assert (
        "either photos or tables"
        in run("calibrate", folders[0], tmp_path / "c.csv", *TARGET, status=2).stderr
    )


def test_a_photo_is_never_overwritten(tmp_path, shots):
    photo = save(tmp_path, shots[0][:1]) / "0.pgm"
    before = photo.read_bytes()
    run("detect", tmp_path, *TARGET, "-o", photo, status=2)
    assert photo.read_bytes() == before


def test_findings_about_photos_survive_a_checkpoint(tmp_path, shots):
    folder = save(tmp_path / "cam", [*shots[0], np.zeros((480, 640))])
    first = report("calibrate", folder, *TARGET, "--checkpoint", tmp_path / "state.json")
    assert codes(first) == ["thin_coverage", "no_board"]
    assert report("calibrate", "--resume", tmp_path / "state.json")["findings"] == first["findings"]


def test_memory_does_not_grow_with_the_photos(tmp_path, shots):
    def peak_kb(count):
        for number in range(1, count):
            if not (link := tmp_path / f"{number}.pgm").exists():
                link.symlink_to("0.pgm")
        with subprocess.Popen(
            [RAYFIT, "detect", tmp_path, *TARGET, "--threads", "2"], stdout=subprocess.DEVNULL
        ) as child:
            status, usage = os.wait4(child.pid, 0)[1:]
        assert status == 0
        return usage.ru_maxrss

    save(tmp_path, [cv2.resize(shots[0][0], None, fx=4, fy=4)])
    few = peak_kb(4)
    # A child's peak starts from this process's own, so the photos must add up to far more: 1 GB.
    assert peak_kb(200) < few + 100_000


def test_the_c_example(tmp_path, shots):
    folder = save(tmp_path / "cam", [*shots[0], np.zeros((480, 640))])
    command = [BUILD / "examples/calibrate_photos", BOARD.target, folder]
    assert subprocess.check_output(command, text=True).startswith(
        "4: it is nearly black\nweak: RMS 0.0"
    )
