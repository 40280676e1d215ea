import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from program import BUILD, RAYFIT, run

TARGET = "chessboard:13x9:40mm"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=15000)


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Photos of a pair, the tables of a scanner on a robot, and a scene."""
    if not (BUILD / "rayfit-app").exists():
        pytest.skip("built without npm or libmicrohttpd")
    folder = tmp_path_factory.mktemp("captures")
    run("simulate", "rig", "--photos", "--views", 8, "--target", TARGET, "-o", folder)
    run("simulate", "rig-handeye-laser", "--views", 12, "-o", folder / "scanner")
    run("simulate", "scene", "--cameras", 8, "--points", 300, "-o", folder / "scene")
    return folder


@pytest.fixture
def address(folder):
    command = [RAYFIT, "app", folder, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()
        assert server.wait(30) == 0


@pytest.fixture(scope="session")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        flags = [*QUIET, "--enable-unsafe-swiftshader"]
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    """Fails a test that leaves an error in the console."""
    errors = []
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []
