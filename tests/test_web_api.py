"""The API and its guards, on a real server."""

import socket
from pathlib import Path

import httpx
import pytest

from tests.helpers import serving, tree


@pytest.fixture(scope="module")
def server(tmp_path_factory, hopper, collins):
    home = tmp_path_factory.mktemp("served")
    (home / "photos").mkdir()
    hopper.save(home / "photos" / "hopper.jpg")
    collins.save(home / "photos" / "collins.jpg")
    with serving(home / "db", home / "photos") as address:
        url = httpx.URL(address)
        headers = {"Authorization": f"Bearer {url.params['token']}"}
        with httpx.Client(
            base_url=url.copy_with(query=None), headers=headers, trust_env=False, timeout=60
        ) as client:
            yield client, home


def test_a_script_gets_the_same_answer_as_the_command_line(run, server, asked):
    client, home = server
    before = {path for path in tree(home) if "db" not in path.parts}
    (line,) = run.json("query", asked, "--db", home / "db")
    (answer,) = client.post("/api/query", content=asked.read_bytes()).json()
    assert answer == line | {"query": None}
    assert {path for path in tree(home) if "db" not in path.parts} == before


def test_every_route_needs_the_token(server):
    client, _ = server
    paths = client.get("/api/openapi.json").json()["paths"]
    assert {"/api/people", "/api/query", "/api/faces/{face}/crop"} <= {*paths}
    for path, methods in (paths | {"/api/openapi.json": ["get"]}).items():
        for method in methods:
            for token in ("", "wrong", "é"):
                target = path.format(face=1, person=1, digest="0" * 64)
                response = client.request(
                    method, target, params={"token": token}, headers={"Authorization": ""}
                )
                assert response.status_code == 401, path
    assert client.get("/", params={"launch": "guess"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "photos.example"},
        {"Origin": "http://photos.example"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
    ],
)
def test_a_foreign_host_or_origin_is_refused(server, headers):
    for path in ("/", "/api/status"):
        assert server[0].get(path, headers=headers).status_code == 403


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads /proc")
def test_it_listens_on_loopback_only(server):
    port = f":{server[0].base_url.port:04X}"
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    assert [row[1] for row in rows if row[1].endswith(port) and row[3] == "0A"] == [
        "0100007F" + port
    ]


def test_pictures_are_served_by_id_only(server):
    client, home = server
    for path in ("/api/faces/1/crop", "/api/faces/1/photo"):
        assert client.get(path).content[:2] == b"\xff\xd8"
    for path in (
        "/api/faces/99/photo",
        f"/api/faces/{10**30}/crop",
        f"/api/photos/{home}/photos/hopper.jpg",
        "/static/%2e%2e/server.py",
    ):
        assert client.get(path).status_code in (404, 422)


def test_bad_uploads_get_clear_messages(server):
    client, _ = server
    assert "not a photo" in client.post("/api/faces", content=b"hello").json()["detail"]
    assert "empty" in client.post("/api/query").json()["detail"]
    assert (
        "unit length"
        in client.post("/api/search", json={"signatures": [[0] * 180]}).json()["detail"]
    )
    host, key = client.base_url.netloc.decode(), client.headers["Authorization"]
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        request = f"POST /api/query HTTP/1.1\r\nHost: {host}\r\nAuthorization: {key}\r\n"
        connection.sendall(
            f"{request}Content-Length: 900000000\r\nConnection: close\r\n\r\n".encode()
        )
        assert b"over the limit of 200 MB" in connection.makefile("rb").read()


def test_a_stale_report_cannot_be_applied(server):
    assert server[0].post("/api/duplicates/apply", json={"report": 5}).status_code == 409


def test_a_busy_port_is_named(run, server):
    port = server[0].base_url.port
    assert run("serve", "--port", port, "--no-open").refused(str(port), "in use")
