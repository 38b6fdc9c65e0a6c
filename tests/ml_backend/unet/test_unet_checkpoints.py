import io
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ml_backend.errors import UserError
from ml_backend.unet import checkpoints
from ml_backend.unet.checkpoints import CHECKPOINTS, fetch

CONTENT = b"\x89HDF\r\n\x1a\n" + b"weights" * 100
BLOB_SHA1 = "79bdd1794b739938ec8ea4e5c837d74b48ade446"  # From `git hash-object`.
SEMANTIC = CHECKPOINTS["deepskin-semantic"].file


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path != "/moved":
            self.send_response(302)
            self.send_header("Location", "/moved")
            self.end_headers()
            return
        self.server.downloads += 1
        status, body, promised = self.server.answer
        self.send_response(status)
        if promised:
            self.send_header("Content-Length", promised)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    """Stands in for every checkpoint's host. `answer` is a status, a body and a promised length."""
    monkeypatch.setenv("WOUND_ROUNDS_CACHE", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.downloads, server.answer = 0, (200, CONTENT, len(CONTENT))
        for name, real in list(CHECKPOINTS.items()):
            url = f"http://127.0.0.1:{server.server_port}/{real.file}"
            local = replace(real, url=url, blob_sha1=real.blob_sha1 and BLOB_SHA1)
            monkeypatch.setitem(CHECKPOINTS, name, local)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def zipped(name, content):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def refusal(name):
    with pytest.raises(UserError) as caught:
        fetch(name)
    message = str(caught.value)
    assert CHECKPOINTS[name].url in message and "--base FILE.h5" in message
    assert "\n" not in message
    return message


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_is_downloaded_once(server, tmp_path, name):
    if name == "deepskin-semantic":
        server.answer = 200, zipped(f"folder/{SEMANTIC}", CONTENT), None
    path = fetch(name)
    assert fetch(name) == path and list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == CONTENT
    assert server.downloads == 1


def test_a_damaged_copy_is_replaced(server):
    fetch("deepskin").write_bytes(CONTENT[:-1])
    assert fetch("deepskin").read_bytes() == CONTENT


def test_progress_goes_to_standard_error(server, capsys):
    fetch("deepskin")
    shown = capsys.readouterr()
    assert "Downloading deepskin" in shown.err and not shown.out


@pytest.mark.parametrize(
    ("name", "answer", "cause"),
    [
        ("deepskin", (404, b"", None), "404"),
        ("deepskin", (200, CONTENT + b"!", None), "hash"),
        ("deepskin", (200, CONTENT[:50], len(CONTENT)), "Connection broken"),
        ("deepskin", (200, CONTENT * 9, None), "over the limit"),
        ("deepskin", (200, CONTENT * 2, 10**9), "over the limit"),
        ("deepskin-semantic", (200, b"<html>Quota exceeded</html>", None), "not a whole zip"),
        ("deepskin-semantic", (200, zipped(SEMANTIC, CONTENT)[:-30], None), "not a whole zip"),
        ("deepskin-semantic", (200, zipped("other.h5", CONTENT), None), f"no {SEMANTIC}"),
        ("deepskin-semantic", (200, zipped(SEMANTIC, b"text"), None), "not an HDF5 file"),
        ("deepskin-semantic", (200, zipped(SEMANTIC, CONTENT * 9), None), "over the limit"),
    ],
)
def test_a_bad_download_leaves_nothing(server, monkeypatch, tmp_path, name, answer, cause):
    monkeypatch.setattr(checkpoints, "MAX_BYTES", 2000)
    server.answer = answer
    assert cause in refusal(name)
    assert not list(tmp_path.iterdir())


def test_a_server_that_does_not_answer_is_reported(server, monkeypatch):
    monkeypatch.setattr(checkpoints, "PATIENCE_SECONDS", 0.1)
    server.shutdown()
    assert "timed out" in refusal("petwound")


def test_an_unknown_name_is_refused_with_the_choices():
    with pytest.raises(UserError, match="petwound-mobilenet"):
        fetch("deepskn")


def test_listing_the_checkpoints_does_not_load_torch():
    code = "import sys, ml_backend.unet.checkpoints; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
