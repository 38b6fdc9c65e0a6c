"""Where the client will and will not go, against servers that the test starts."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ml_backend.errors import UnreadablePhoto, UserError
from round_manager.studio.client import Client
from round_manager.studio.downloads import Address, download


@contextmanager
def server(redirect=None):
    """Its address, and the paths that it is asked for."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path if self.headers["Authorization"] else f"{self.path}, no token")
            self.send_response(302 if redirect else 200)
            self.send_header("Location", f"{redirect}{self.path}")
            self.end_headers()
            self.wfile.write(b"photo")

    with HTTPServer(("127.0.0.1", 0), Handler) as listening:
        threading.Thread(target=listening.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{listening.server_port}", asked
        finally:
            listening.shutdown()


def test_photos_come_from_the_configured_server_alone(tmp_path):
    (private := tmp_path / "private.jpg").write_bytes(b"private")
    with server() as (ours, asked), server() as (other, strayed):
        client, host = Client(ours, "secret"), other.removeprefix("http:")
        for address in (
            f"{other}/data/upload/1/a.jpg",
            f"{host}/data/upload/1/a.jpg",
            f"{ours}@{host[2:]}/data/upload/1/a.jpg",
            str(private),
            private.as_uri(),
            "/api/current-user/token",
            "/data/upload/../../api/current-user/token",
            "/data/upload/%2e%2e/%2e%2e/api/users",
            "/data/local-files/?d=../access.json",
            None,
        ):
            with pytest.raises(UnreadablePhoto, match="not an upload"):
                download(client, Address(str(address)), tmp_path / "photo")
        assert not asked and not strayed
        for address in (f"{ours}/data/upload/1/a.jpg", "/data/local-files/?d=a/b%20c.jpg"):
            download(client, Address(str(address)), tmp_path / "photo")
        assert asked == ["/data/upload/1/a.jpg", "/data/local-files/?d=a/b%20c.jpg"]


def test_no_redirect_is_followed(tmp_path):
    with server() as (other, strayed), server(redirect=other) as (ours, _):
        with pytest.raises(UnreadablePhoto, match="302"):
            download(Client(ours, "secret"), Address("/data/upload/1/a.jpg"), tmp_path / "photo")
        with pytest.raises(UserError, match="final address"):
            Client(ours, "secret").users()
    assert not strayed


def test_a_storages_signed_link_is_followed_once_and_with_no_token(tmp_path):
    address, route = Address("s3://b/a", task=7), "/tasks/7/resolve/?fileuri=czM6Ly9iL2E="
    with server() as (storage, signed), server(redirect=storage) as (ours, asked):
        download(Client(ours, "secret"), address, tmp_path / "photo")
        assert (asked, signed) == ([route], [f"{route}, no token"])
        with server(redirect=ours) as (first, _), pytest.raises(UnreadablePhoto, match="302"):
            download(Client(first, "secret"), address, tmp_path / "photo")
    with (
        server(redirect=storage) as (ours, _),
        pytest.raises(UserError, match="cannot be reached") as down,
    ):
        download(Client(ours, "secret"), address, tmp_path / "photo")
    assert down.type is UserError  # So the task is not skipped, but tried again.


def test_an_oversized_photo_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("round_manager.studio.downloads.MOST_PHOTO_BYTES", 4)
    with server() as (ours, _), pytest.raises(UnreadablePhoto, match="smaller copy"):
        download(Client(ours, "secret"), Address("/data/upload/1/a.jpg"), tmp_path / "photo")


@pytest.mark.parametrize(
    ("address", "name"),
    [
        ("/data/upload/3/0a1b2c3d-paw%C3%A9.jpg", "pawé.jpg"),
        ("/data/local-files/?d=ward/1.jpg", "ward/1.jpg"),
        ("/data/local-files/?d=/ward/./1.jpg", "ward/1.jpg"),
        ("/storage-data/uploaded/?filepath=upload/3/0a1b2c3d-1.jpg", "1.jpg"),
        ("s3://bucket/ward/50% #1.jpg", "ward/50% #1.jpg"),
    ],
)
def test_a_photo_keeps_its_name(address, name):
    assert Address(address).name == name
