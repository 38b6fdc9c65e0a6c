"""New and cached photos, against a stock EfficientNet-b3 U-Net's forward pass at 512 px."""

from functools import partial

from benchmarks.waits.bench import Bench, seconds, show
from benchmarks.waits.yardsticks import forward_seconds
from ml_backend.batch import Extras, predict_folder
from ml_backend.photos.folders import find_photos
from ml_backend.progress import silently
from ml_backend.tasks import WOUND
from round_manager.rounds.sharing import picks_for
from round_manager.workspace.creation import create_workspace
from round_manager.workspace.intake import add_photos

PHOTOS = 40


def measure(bench: Bench) -> None:
    stock = forward_seconds()
    found, workspace = (
        find_photos(bench.photos(PHOTOS, [2]) / "photos"),
        create_workspace(bench.folder()),
    )
    add_photos(workspace, found, silently, show)
    base = workspace.ledger.settings().base
    propose = partial(picks_for, workspace, base, workspace.ledger.due(0), silently)
    propose()
    predict = partial(
        predict_folder,
        WOUND,
        workspace.models.load(base),
        found,
        bench.folder(),
        Extras(),
        silently,
        show,
    )
    show(f"stock U-Net: {stock:.3f} s")
    for name, job in {
        "a new 2 MP photo, file to mask": predict,
        "from cached features": propose,
    }.items():
        wait = seconds(job) / PHOTOS
        show(f"{name}: {wait:.3f} s, {stock / wait:.1f}x")
