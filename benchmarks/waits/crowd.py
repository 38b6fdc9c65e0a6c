"""Ten reviewers who each answer every two seconds for five minutes."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from statistics import median, quantiles

from benchmarks.waits.bench import Bench, show
from desk import propose
from label_config.shapes import resize_mask
from ml_backend.photos.pictures import encode_jpeg, read_mask, read_photo, resize
from ml_backend.progress import silently
from person import Person
from round_manager.workspace.folder import Workspace
from round_manager.workspace.intake import add_photos
from running import Up

REVIEWERS, PACE, SECONDS, SIZE = 10, 2, 300, (640, 480)


def measure(bench: Bench) -> None:
    workspace = Workspace(bench.workspace())
    fill(bench, workspace, REVIEWERS * (SECONDS // PACE + 1))
    with Up(workspace.root) as up, ThreadPoolExecutor(REVIEWERS) as pool:
        project, people = up.project(), [Person.at(up, f"r{n}") for n in range(REVIEWERS)]

        def review(place: int) -> list[tuple[tuple[str, str], float]]:
            person, answers = people[place], []
            time.sleep(place * PACE / REVIEWERS)
            task, started = person.next(project), time.monotonic()
            while (due := started + PACE * (len(answers) + 1)) <= started + SECONDS:
                time.sleep(max(due - time.monotonic(), 0))
                pressed, verdict = time.monotonic(), (task["data"]["photo"], person.email)
                person.answer(task, seconds=PACE)
                task = person.next(project)
                person.web.get(task["data"]["image"]).raise_for_status()
                answers.append((verdict, time.monotonic() - pressed))
            return answers

        started = time.monotonic()
        sent, waits = zip(*chain(*pool.map(review, range(REVIEWERS))), strict=True)
        took = time.monotonic() - started
    looks = [look for history in workspace.ledger.histories() for look in history.looks]
    lost = set(sent) - {(k.proposal.photo, k.verdict.reviewer) for k in looks if k.accepted}
    show(f"{len(sent)} verdicts in {took:.0f} s: {len(looks)} stored, {len(lost)} lost")
    worst = quantiles(waits, n=100)[-1]
    show(f"key press to the next photo's file: {median(waits):.2f} s; 99% within {worst:.2f} s")


def fill(bench: Bench, workspace: Workspace, number: int) -> None:
    """Real photos wait with their reference masks, so that the pace is not the model's."""
    (folder := bench.folder()).mkdir()
    sources = bench.sources[:50]
    files = [encode_jpeg(resize(read_photo(path)[0], SIZE)) for path in sources]
    masks = [read_mask(path.parents[1] / "masks" / f"{path.stem}.png") for path in sources]
    paths = {f"{n}.jpg": folder / f"{n}.jpg" for n in range(number)}
    for n, path in enumerate(paths.values()):
        path.write_bytes(files[n % len(files)] + b"%d" % n)
    add_photos(workspace, paths, silently, show)
    with workspace.ledger.transaction():
        for n, photo in enumerate(workspace.ledger.due(0)):
            propose(workspace.ledger, photo, resize_mask(masks[n % len(masks)], SIZE))
