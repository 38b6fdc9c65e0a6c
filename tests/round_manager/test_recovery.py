"""Kills and a full disk, with the real Label Studio."""

import json
import random
import resource
import signal
import time
from collections import Counter

import pytest

from kills import command
from ml_backend.photos.pictures import encode_jpeg
from person import stroke
from round_manager.samples import draw_sample
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.folder import Workspace
from running import eventually, refusal, run


@pytest.mark.parametrize("kills", [3, pytest.param(100, marks=pytest.mark.slow)])
def test_kills_lose_no_verdict_and_duplicate_no_task(start_up, tmp_path, kills):
    rng, given, lengths, killed = random.Random(kills), {}, {}, Counter()
    (photos := tmp_path / "photos").mkdir()

    def new_photo():
        number = len(list(photos.iterdir()))
        (path := photos / f"{number}.jpg").write_bytes(
            encode_jpeg(draw_sample(number, (160, 120))[0])
        )
        return path

    new_photo(), new_photo(), new_photo()
    up = start_up(photos)
    ledger, here = Workspace(up.root).ledger, ("-w", up.root)
    while killed.total() < kills:
        if len(unanswered := [task for task in up.tasks() if not task["annotations"]]) < 2:
            command("add", new_photo(), *here)
        for task in unanswered[:1]:
            accept = not given or rng.random() < 0.3
            bare = "No proposal" in task["data"]["note"]
            up.answer(task, accept, stroke(0)[1] if bare and accept else None)
            given[task["data"]["proposal"]] = "accepted" if accept else "discarded"
        out = tmp_path / f"out-{len(given)}-{killed.total()}"
        name = "up" if killed.total() % 10 == 3 else rng.choice(["next", "next", "add", "export"])
        if name == "up":
            time.sleep(rng.random() * 2)
            up.process.kill()
            up.process.wait()
            up, code = start_up(), -signal.SIGKILL
        else:
            arguments = {"add": [new_photo()] if name == "add" else [], "export": [out]}.get(
                name, []
            )
            point = rng.randint(1, lengths[name]) if name in lengths else 0
            code, calls = command(name, *arguments, *here, killed_at=point)
            if code == 0:
                lengths[name] = calls
        killed[name] += code == -signal.SIGKILL
        assert command("status", *here)[0] == 0
        assert not out.exists() or json.loads((out / "manifest.json").read_text())["photos"]
        looks = [look for history in ledger.histories() for look in history.looks]
        assert {look.proposal.id: look.verdict.outcome for look in looks} == given
        shown = Counter(task["data"]["photo"] for task in up.tasks())
        assert max(shown.values(), default=1) == 1

    print("kills:", dict(killed), "verdicts:", len(given), "rounds:", len(ledger.rounds()))
    assert command("add", photos, *here)[0] == command("export", tmp_path / "last", *here)[0] == 0
    histories = ledger.histories()
    assert len(histories) == len(list(photos.iterdir()))
    unanswered = [task["data"]["proposal"] for task in up.tasks() if not task["annotations"]]
    assert sorted(unanswered) == sorted(each.waiting.id for each in histories if each.waiting)


def test_a_full_disk_gets_one_line_and_the_next_command_recovers(samples, tmp_path):
    def full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    add = ("add", samples / "photos", "--masks", samples / "masks")
    create_workspace(tmp_path / "wound-rounds-workspace")
    assert "free disk space" in refusal(*add, cwd=tmp_path, preexec_fn=full)
    assert "8 with labels" in run(*add, cwd=tmp_path).stdout
    assert "free disk space" in refusal("export", "out", cwd=tmp_path, preexec_fn=full)
    assert [path.name for path in tmp_path.iterdir()] == ["wound-rounds-workspace"]
    assert "8 finished" in run("export", "out", cwd=tmp_path).stdout


@pytest.mark.slow
def test_label_studio_stopping_mid_round_loses_nothing(start_up, samples):
    import psutil

    up = start_up(samples / "photos/drawn-00.jpg")
    up.answer(up.tasks()[0], accept=False)
    (studio,) = [
        c for c in psutil.Process(up.process.pid).children() if "--internal-host" in c.cmdline()
    ]
    studio.kill()
    eventually(lambda: up.process.poll() is not None)
    assert "Label Studio stopped" in up.output and "Traceback" not in up.output
    assert "Round 1 is open" in start_up().run("next").stdout
