"""The API and its guards, on a real server."""

import io
import json
import os
import re
import socket
import sys
import zipfile
from pathlib import Path

import httpx
import pytest

from tests.helpers import serving, tree, wait_for


def client_for(address):
    url = httpx.URL(address)
    headers = {"Authorization": f"Bearer {url.params['token']}"}
    base = url.copy_with(query=None)
    return httpx.Client(base_url=base, headers=headers, trust_env=False, timeout=60)


@pytest.fixture(scope="module")
def server(tmp_path_factory, hopper, collins):
    home = tmp_path_factory.mktemp("served")
    (home / "photos").mkdir()
    hopper.save(home / "photos" / "hopper.jpg")
    collins.save(home / "photos" / "collins.jpg")
    with serving(home / "db", home / "photos") as address, client_for(address) as client:
        yield client, home


def test_a_script_gets_the_same_answer_as_the_command_line(run, server, asked):
    client, home = server
    before = {path for path in tree(home) if "db" not in path.parts}
    (line,) = run.json("query", asked, "--db", home / "db")
    (answer,) = client.post("/api/query", content=asked.read_bytes()).json()
    assert answer == line | {"query": None}
    assert {path for path in tree(home) if "db" not in path.parts} == before


def test_a_script_goes_from_a_photo_to_its_faces_their_matches_and_pictures(server, asked):
    client, _ = server
    (face,) = client.post("/api/faces", content=asked.read_bytes()).json()["faces"]
    (match,) = client.post("/api/search", json={"signatures": [face["signature"]]}).json()[
        "matches"
    ]
    assert Path(match["path"]).name == "hopper.jpg"
    for picture in ("photo", "crop"):
        assert client.get(f"/api/faces/{match['face_id']}/{picture}").content[:2] == b"\xff\xd8"
    assert client.get("/api/people", params={"name": "no one's"}).json()["total"] == 0


def test_every_route_needs_the_token_and_its_own_origin(server):
    client, _ = server
    paths = client.get("/api/openapi.json").json()["paths"]
    assert {"/api/people", "/api/query", "/api/faces/{face}/crop"} <= {*paths}
    for path, methods in (paths | {"/api/openapi.json": ["get"]}).items():
        for method in methods:
            for token in ("", "wrong", "é"):
                target = re.sub(r"{\w+}", "1", path)
                response = client.request(
                    method, target, params={"token": token}, headers={"Authorization": ""}
                )
                assert response.status_code == 401, path
            for foreign in ({"Host": "photos.example"}, {"Origin": "http://photos.example"}):
                assert client.request(method, target, headers=foreign).status_code == 403, path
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
    for path in ("/api/faces/1/crop", "/api/faces/1/close-up", "/api/photos/1/picture"):
        assert client.get(path).content[:2] == b"\xff\xd8"
    for path in (
        "/api/faces/99/close-up",
        "/api/photos/99/original",
        "/api/downloads/guess",
        f"/api/faces/{10**30}/crop",
        f"/api/photos/{home}/photos/hopper.jpg",
        "/static/%2e%2e/server.py",
    ):
        assert client.get(path).status_code in (404, 422)


def test_bad_uploads_get_clear_messages(server):
    client, _ = server
    assert "Not a photo" in client.post("/api/examples", content=b"hello").json()["detail"]
    assert "Empty" in client.post("/api/query").json()["detail"]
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
    stale = {"revision": 5, "numbers": [0]}
    assert server[0].post("/api/duplicates/apply", json=stale).status_code == 409


def test_an_original_is_served_only_while_it_is_what_was_indexed(db, folder, hopper, tmp_path):
    hopper.save(photo := folder / "page.html", "JPEG")
    (tmp_path / "secret.txt").write_text("not a photo of the gallery's")
    with serving(db, folder) as address, client_for(address) as client:
        answer = client.get("/api/photos/1/original")
        assert answer.content == photo.read_bytes()
        assert answer.headers["Content-Type"] == "application/octet-stream"
        assert answer.headers["Content-Disposition"].startswith("attachment")
        photo.unlink()
        (folder / "other.txt").touch()
        photo.symlink_to(tmp_path / "secret.txt")
        assert client.get("/api/photos/1/original").status_code == 404
        download = client.post("/api/downloads", json={"photos": [1]}).json()
        assert (download["files"], len(download["skipped"])) == (0, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_names_that_are_not_text_can_be_picked_and_downloaded(db, folder, hopper):
    (odd := folder / os.fsdecode(b"caf\xe9")).mkdir()
    hopper.save(odd / os.fsdecode(b'\xff"\r\n.jpg'))
    with serving(db) as address, client_for(address) as client:

        def post(route, **body):
            headers = {"Content-Type": "application/json"}
            return client.post(route, content=json.dumps(body), headers=headers)

        (listed,) = post("/api/folders/list", path=str(folder)).json()["folders"]
        post("/api/index", folder=listed["path"]).raise_for_status()
        (outcome,) = wait_for(lambda: client.get("/api/pulse").json()["outcomes"])
        assert outcome["text"] == "The library has 1 photo file."
        assert client.get("/api/photos/1/original").status_code == 200
        key = post("/api/downloads", photos=[1]).json()["key"]
        archive = zipfile.ZipFile(io.BytesIO(client.get(f"/api/downloads/{key}").content))
        assert archive.namelist() == ["_＂__.jpg"]


def test_no_answer_speaks_of_the_command_line(server, db):
    with serving(db) as address, client_for(address) as empty:
        answers = [empty.get(f"/api/{path}") for path in ("photos", "people", "questions")]
    client, home = server
    answers += [
        client.get("/api/people/99"),
        client.get("/api/photos", params={"people": "Nobody"}),
        client.post("/api/faces/assign", json={"faces": [99], "name": "A"}),
        client.post("/api/folders/list", json={"path": str(home / "absent")}),
        client.post("/api/folders/list", json={"path": "a\0b"}),
    ]
    for answer in answers:
        assert answer.status_code == 400
        assert re.fullmatch(r"[A-Z/][^`]+\.", answer.json()["detail"])


def test_a_busy_port_is_named(run, server):
    port = server[0].base_url.port
    assert run("serve", "--port", port, "--no-open").refused(str(port), "in use")
