"""Each rule that keeps the app to its user and its folder."""

import http.client
import json
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from program import RAYFIT


def send(address, path="/api/list", body=None, query=None, **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc, timeout=30)
    url = f"{path}?{parts.query if query is None else query}"
    is_call = path.startswith("/api")
    connection.request(
        "POST" if is_call else "GET", url, json.dumps(body or {}) if is_call else None, headers
    )
    response = connection.getresponse()
    return response.status, response.read().decode()


def test_it_listens_on_loopback_alone(address):
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    port = f"{urlsplit(address).port:04X}"
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == [
        f"0100007F:{port}"
    ]


def test_each_start_has_its_own_token(address, folder):
    with subprocess.Popen(
        [RAYFIT, "app", folder, "--no-browser"], stdout=subprocess.PIPE, text=True
    ) as other:
        foreign = urlsplit(other.stdout.readline().strip()).query
        other.terminate()
    for path in ("/", "/app.js", "/api/list"):
        assert [send(address, path, query=query)[0] for query in (None, "", foreign)] == [
            200,
            403,
            403,
        ]


def test_host_and_origin_are_checked(address):
    assert send(address, Host="localhost:8080", Origin="http://localhost:8080")[0] == 200
    for host in ("rayfit.example", "localhost.example", "127.0.0.1.example:80"):
        assert send(address, Host=host)[0] == 403
    for origin in ("http://rayfit.example", "null", "http://127.0.0.1:1"):
        assert send(address, Origin=origin)[0] == 403


def test_a_large_request_is_refused(address):
    assert send(address, **{"Content-Length": "70000"})[0] == 413


@pytest.fixture
def outside(folder, tmp_path):
    (tmp_path / "secret.csv").write_bytes((folder / "scanner/corners.csv").read_bytes())
    (folder / "linked").mkdir()
    (folder / "linked/a.png").symlink_to(tmp_path / "secret.csv")
    (folder / "door").symlink_to(tmp_path)
    return tmp_path


def test_nothing_outside_the_folder_is_reachable(address, folder, outside):
    for path in ("..", str(outside), "door", "cam0/../.."):
        assert send(address, body={"path": path})[0] == 400
    assert "door" not in send(address)[1] and "scanner" in send(address)[1]
    secret, table = str(outside / "secret.csv"), ["scanner/corners.csv"]
    for request in (
        *(
            {"inputs": [path]}
            for path in (secret, "door/secret.csv", "linked", f"../{outside.name}/secret.csv")
        ),
        *({"inputs": table, key: [secret]} for key in ("poses", "stripes", "init", "laser_images")),
        {"inputs": table, "init": [f"cam0={secret}"]},
        *(
            {"inputs": table, "options": {key: secret}}
            for key in ("config", "output", "checkpoint")
        ),
        *(
            {"inputs": ["scene/scene.txt"], "adjusts": True, "output": name}
            for name in ("../a.txt", "door", "cam0")
        ),
    ):
        assert send(address, "/api/run", request)[0] == 400, request
    assert send(address, "/api/export", {"name": "../opencv.yml"})[0] == 400
    assert send(address, "/../scanner/corners.csv")[0] == 404
    assert send(address, "/api/run", {"inputs": table})[0] == 200
