"""What differs on other people's machines, as far as it can be forced here."""

import os
import shutil
import subprocess
import sys
import threading
from types import SimpleNamespace

import psutil
import pytest
import torch

from ml_backend import files
from ml_backend.errors import UserError
from ml_backend.models import device
from round_manager import processes
from round_manager.readiness import require_models, require_space
from round_manager.workspace.creation import create_workspace
from running import eventually, run


def test_a_name_is_printed_where_the_locale_lacks_its_letters(samples, tmp_path):
    here = ("-w", tmp_path / "workspace")
    (photos := tmp_path / "photos").mkdir()
    shutil.copy(samples / "photos/drawn-00.jpg", photos / "Łukasz.jpg")
    run("add", photos, *here)
    done = run("exclude", "Łukasz.jpg", *here, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Łukasz.jpg" in done.stdout


def test_a_file_that_is_briefly_open_is_still_replaced(tmp_path, monkeypatch):
    refusals, replace = [PermissionError()] * 3, os.replace

    def as_on_windows(*paths):
        if refusals:
            raise refusals.pop()
        replace(*paths)

    monkeypatch.setattr(os, "replace", as_on_windows)
    files.write_atomically(tmp_path / "a", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


def test_a_child_ends_with_a_killed_parent(tmp_path):
    imports = "from round_manager.processes import *\n"
    watch = imports + "exit_with_parent(); open('ready', 'w'); time.sleep(99)"
    (tmp_path / "watcher.py").write_text(watch)
    start = imports + "with child('watcher', env=os.environ) as process: process.wait()"
    env = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    with subprocess.Popen([sys.executable, "-c", start], env=env, cwd=tmp_path) as parent:
        eventually((tmp_path / "ready").exists)
        (watcher,) = psutil.Process(parent.pid).children()
        parent.kill()
        eventually(lambda: not watcher.is_running() or watcher.status() == "zombie", 10)


@pytest.mark.parametrize(("platform", "slowed"), [("linux", [1, 2]), ("darwin", [2])])
def test_a_thread_gives_way_only_where_that_spares_the_others(monkeypatch, platform, slowed):
    calls = []
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform=platform))
    monkeypatch.setattr(os, "nice", calls.append)
    (thread := threading.Thread(target=processes.give_way, args=[1])).start()
    thread.join()
    processes.give_way(2)
    assert calls == slowed


def test_a_gpu_that_is_listed_but_cannot_run_is_passed_over_or_named(monkeypatch, caplog):
    def no_kernel(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nMore text")

    choose = device.best_device.__wrapped__
    monkeypatch.setenv(device.VARIABLE, "gpu")
    with pytest.raises(UserError, match="DEVICE=gpu cannot be used"):
        choose()
    monkeypatch.delenv(device.VARIABLE)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert choose().type == "cpu" and "no kernel image" in caplog.text


def test_a_full_disk_and_missing_models_are_named_first(tmp_path, samples, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=500_010_000))
    require_space(tmp_path / "new/workspace", [])
    with pytest.raises(UserError, match="another disk"):
        require_space(tmp_path / "new/workspace", list((samples / "photos").iterdir()))
    workspace, warned = create_workspace(tmp_path / "workspace"), []
    monkeypatch.setenv("WOUND_ROUNDS_SAM", str(tmp_path))
    require_models(workspace, print, warned.append)
    assert "WOUND_ROUNDS_SAM" in warned[0]
    monkeypatch.setenv("WOUND_ROUNDS_ENCODER", str(tmp_path))
    with pytest.raises(UserError, match="WOUND_ROUNDS_ENCODER"):
        require_models(workspace, print, print)
