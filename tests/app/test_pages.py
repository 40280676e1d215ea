"""The app and reports, in a browser."""

import json
import os
import re
import shlex
import shutil
from base64 import b64decode

import numpy as np
import pytest
import yaml
from playwright.sync_api import expect

from program import read_rows, report, run, write_rows

TARGET = "chessboard:13x9:40mm"
MARKUP = "<img src=x onerror=alert(1)><!--<script>"


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, title, *paths):
    press(page, f"Choose {title}")
    dialog = page.locator("dialog[open]")
    if "/" in paths[0]:
        dialog.locator(".entries > div", has_text=paths[0].split("/")[0] + "/").get_by_role(
            "button"
        ).click()
    for path in paths:
        dialog.get_by_label(path, exact=True).check()
    press(page, "Done")


def downloaded(page, action, count=1):
    files = []
    page.on("download", lambda file: files.append(file))
    press(page, action)
    for _ in range(300):
        if len(files) < count:
            page.wait_for_timeout(100)
    return {file.suggested_filename: file.path().read_text() for file in files}


def see_scene(page):
    page.locator(".stage").scroll_into_view_if_needed()
    expect(page.locator(".stage canvas")).to_be_visible()


def test_a_pair_from_photos_to_ros_files(page, address, folder):
    page.goto(address)
    choose(page, "Photos or corners", "cam0", "cam1")
    page.get_by_label("target", exact=True).fill(TARGET)
    press(page, "Calibrate")
    expect(page.locator(".verdict")).to_have_text("good")
    right = yaml.safe_load(downloaded(page, "Download cameras", 2)["ros.cam1.yaml"])
    assert right["camera_matrix"]["data"][0] == pytest.approx(820, abs=1)
    assert right["projection_matrix"]["data"][3] < 0
    assert all("base64" in photo.get_attribute("style") for photo in page.locator(".photo").all())
    page.locator(".photo").first.click()
    expect(page.get_by_role("img", name="with an epipolar line")).to_have_count(1)
    see_scene(page)

    page.get_by_role("checkbox", name=re.compile("Use view0?3")).uncheck()
    press(page, "Solve again")
    expect(page.locator(".findings")).to_contain_text("left out as asked")
    press(page, "Copy command")
    command = shlex.split(page.evaluate("navigator.clipboard.readText()"))
    again = json.loads(run(*command[1:-2], "--json", cwd=folder).stdout)
    assert ["corners" in view for view in again["views"]] == [k != 2 for k in range(8)]
    expect(page.locator(".facts")).to_contain_text(f"{again['observations']['used']:,}")


def test_hand_eye_with_a_laser_and_a_stage_on_another_backend(page, address):
    page.goto(address)
    for title, table in {
        "Photos or corners": "corners",
        "Robot poses": "poses",
        "Stripes": "stripes",
    }.items():
        choose(page, title, f"scanner/{table}.csv")
    page.get_by_text("Solver of each stage").click()
    page.get_by_text("Stage joint").click()
    page.get_by_label("joint.backend").select_option("dynamic")
    press(page, "Calibrate")
    expect(page.locator("h1")).to_have_text("Hand-eye and laser calibration")
    expect(page.locator(".facts")).to_contain_text("through the robot's poses")
    expect(page.locator("pre")).to_contain_text("--joint.backend=dynamic")
    expect(page.get_by_text("eye-in-hand: gripper_from_rig")).to_be_visible()
    expect(page.get_by_text("cam1: laser plane")).to_be_visible()
    see_scene(page)


def test_a_failure_is_shown_with_its_cause(page, address):
    page.goto(address)
    choose(page, "Photos or corners", "cam0")
    page.get_by_label("target", exact=True).fill("chessboard:9x6:25mm")
    press(page, "Calibrate")
    expect(page.get_by_role("alert")).to_contain_text("13x9")


def test_adjusting_and_cancelling(page, address, folder):
    page.goto(address)
    press(page, "Bundle adjustment")
    choose(page, "Reconstruction", "scene/scene.txt")
    page.get_by_label("analyse").fill("covariance")
    page.get_by_label("Save as").fill("adjusted.txt")
    press(page, "Adjust")
    expect(page.get_by_text("Residuals before")).to_be_visible()
    see_scene(page)
    expect(page.get_by_text("3-sigma ellipsoids")).to_be_visible()
    assert report("adjust", folder / "adjusted.txt", "--max-iters", 0)["rms_px"] < 0.5

    os.mkfifo(folder / "endless.txt")
    choose(page, "Reconstruction", "endless.txt")
    press(page, "Choose Reconstruction")
    page.locator("dialog[open] .entries > div", has_text="scene/").get_by_role("button").click()
    page.get_by_label("scene/scene.txt").uncheck()
    press(page, "Done")
    page.get_by_label("Save as").fill("")
    press(page, "Adjust")
    expect(page.get_by_role("status")).to_have_text("reading…")
    press(page, "Cancel")
    expect(page.get_by_role("status")).to_have_text("Stopped.")


def test_the_sandbox(page, address):
    def rms_after(text):
        expect(page.get_by_role("status")).to_contain_text(text)
        return float(re.search(r"RMS (\S+)", page.get_by_role("status").inner_text())[1])

    page.goto(address)
    press(page, "Sandbox")
    guess = rms_after("0 steps")
    press(page, "Step")
    assert rms_after("1 step of schur-dense") < guess / 5
    press(page, "Solve")
    solved = rms_after("converged")
    assert solved < 0.7
    expect(page.get_by_text("7 of 120 eigenvalues")).to_be_visible()
    page.get_by_label("Linear solver").select_option("dense")
    assert rms_after("steps of dense") == solved
    page.get_by_label("Gauge").select_option("fixed")
    expect(page.get_by_text("0 of 113 eigenvalues")).to_be_visible()
    page.get_by_label("Outliers").fill("3")
    page.get_by_label("Loss").select_option("auto")
    expect(page.get_by_text("3 observations are far off")).to_be_visible()
    page.get_by_label("Cameras").fill("9")
    expect(page.locator(".panes canvas")).to_have_count(9)
    see_scene(page)


def test_a_report_needs_no_network_and_keeps_names_as_text(page, folder, tmp_path):
    rows = [
        row | {"camera": row["camera"] + MARKUP, "view": "</script>" + row["view"]}
        for row in read_rows(folder / "scanner/corners.csv")
    ]
    result = report("calibrate", write_rows(tmp_path / "in.csv", rows), "-o", tmp_path)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_text(f"cam0{MARKUP}: coverage")).to_be_visible()
    assert page.locator("img").count() == 0 and len(requests) == 1
    worst = max(result["views"], key=lambda view: view["rms_px"])["name"]
    names = page.locator(".list tbody button")
    expect(names.first).to_have_text(worst)
    page.get_by_role("button", name="RMS px").click()
    expect(names.last).to_have_text(worst)


def test_file_names_stay_text_in_the_app(page, address, folder):
    shutil.copy(folder / "scanner/corners.csv", folder / MARKUP)
    page.goto(address)
    choose(page, "Photos or corners", MARKUP)
    press(page, "Calibrate")
    expect(page.locator(".verdict")).to_be_visible()
    assert shlex.split(page.locator("pre").inner_text())[2] == MARKUP
    assert page.locator("img").count() == 0


def data_of(path):
    return json.loads(re.search(r'id="data">(.*?)</script>', path.read_text())[1])


def test_a_saved_result_gives_the_same_report(folder, tmp_path):
    photos = folder / "cam0", folder / "cam1"
    run("calibrate", *photos, "--target", TARGET, "-o", tmp_path)
    run("report", tmp_path / "result.json", *photos, "-o", tmp_path / "again.html")
    first, again = data_of(tmp_path / "report.html"), data_of(tmp_path / "again.html")
    assert all(first[key] == again[key] for key in ("result", "photos", "calibration"))


def test_the_photos_of_another_capture_are_refused(folder, tmp_path):
    run("calibrate", folder / "cam0", "--target", TARGET, "-o", tmp_path)
    saved = json.loads((tmp_path / "result.json").read_text())
    saved["cameras"][0]["size"][0] += 2
    (tmp_path / "wider.json").write_text(json.dumps(saved))
    for result, photos in ("result.json", "cam1"), ("wider.json", "cam0"):
        done = run(
            "report", tmp_path / result, folder / photos, "-o", tmp_path / "x.html", status=1
        )
        assert f'no camera "{photos}"' in done.stderr


def test_epipolar_curves_pass_through_the_matching_corners(folder, tmp_path):
    run("calibrate", folder / "scanner/corners.csv", "-o", tmp_path)
    pair = data_of(tmp_path / "report.html")["calibration"]["epipolar"][0]
    curves = np.frombuffer(b64decode(pair["pixels"]), "<f4").reshape(
        pair["rows"], pair["columns"], -1, 2
    )
    seen = {
        (row["camera"], row["view"], row["point"]): (float(row["u"]), float(row["v"]))
        for row in read_rows(folder / "scanner/corners.csv")
    }
    gaps = []
    for (camera, *corner), (u, v) in seen.items():
        if camera == "cam0" and ("cam1", *corner) in seen:
            x, y = u / 1279 * (pair["columns"] - 1), v / 959 * (pair["rows"] - 1)
            nodes = curves[int(y) : int(y) + 2, int(x) : int(x) + 2]
            curve = np.einsum("i,j,ijkl->kl", [1 - y % 1, y % 1], [1 - x % 1, x % 1], nodes)
            curve, match = curve[np.isfinite(curve[:, 0])][::-1], seen["cam1", *corner]
            gaps.append(abs(np.interp(match[0], *curve.T) - match[1]))
    assert len(gaps) > 500 and np.quantile(gaps, 0.95) < 1.2
