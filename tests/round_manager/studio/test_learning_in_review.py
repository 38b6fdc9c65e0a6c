"""The learner beside a real review."""

import psutil

from label_config.shapes import bounding_box
from ml_backend.models.metrics import dice
from round_manager.samples import write_samples
from round_manager.workspace.folder import Workspace
from running import eventually, exported

MENDED = 4


def boxed_in(mask):
    """This clinic wants each wound's whole box, with a margin."""
    wanted = mask.copy()
    wanted[bounding_box(mask).padded(14).slices] = True
    return wanted


def paint_over(page, wanted):
    box = bounding_box(wanted).padded(-10)
    rows = [*range(int(box.y), int(box.y + box.height), 14), box.y + box.height]
    ends = [(box.x, box.x + box.width)[:: 1 if n % 2 else -1] for n in range(len(rows))]
    page.press("p")
    page.drag(*((x, y) for y, pair in zip(rows, ends, strict=True) for x in pair))


def test_mending_a_few_photos_improves_the_next_with_no_new_round(start_up, open_page, tmp_path):
    write_samples(tmp_path, 5)
    write_samples(tmp_path, 2, first_seed=6)
    up = start_up(tmp_path / "photos")
    page, ledger = open_page(up), Workspace(up.root).ledger
    first, last = ledger.current_round().model, ledger.upcoming()[-1]
    old = ledger.label(ledger.history(last).waiting.label)
    for _ in range(MENDED):
        page.wait_for_photo()
        paint_over(page, boxed_in(page.mask()))
        page.answer("a")
    page.wait_for_photo()
    on_screen = page.mask()

    children = psutil.Process(up.process.pid).children()
    (learner,) = (each for each in children if "round_manager.background" in each.cmdline())
    learner.kill()

    def offered():
        return ledger.proposal(last, up.tasks()[-1]["data"]["proposal"])

    def is_better(mask):
        return dice(mask, boxed_in(old)) > dice(old, boxed_in(old)) + 0.1

    eventually(lambda: is_better(ledger.label(offered().label)))
    assert (page.mask() == on_screen).all()
    while page.wait_for_photo()["photo"] != last:
        page.answer("a")
    seen, name, model = page.mask(), page.data["name"], offered().model
    page.answer("a")
    records = exported(up, tmp_path / "out")
    assert is_better(seen) and (records[name][0] == seen).all() and len(ledger.rounds()) == 1
    assert records["drawn-00.jpg"][1]["model"] == first and model.startswith(f"{first}+")
    assert (records[name][1]["model"], records[name][1]["method"]) == (model, "as proposed")
