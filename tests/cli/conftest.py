import pytest

from program import run


@pytest.fixture(scope="session")
def camera(tmp_path_factory):
    """A folder with corners.csv and truth.json."""
    folder = tmp_path_factory.mktemp("camera")
    run("simulate", "camera", "-o", folder, "--views", 8)
    return folder


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    """A folder with scene.txt and truth.txt."""
    folder = tmp_path_factory.mktemp("scene")
    run("simulate", "scene", "-o", folder, "--cameras", 8, "--points", 200)
    return folder
