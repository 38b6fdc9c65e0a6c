"""Seeded runs of two people on a real Label Studio, against a simple model of what they did."""

import json
import random
import signal
from collections import Counter, defaultdict
from dataclasses import dataclass, field

import pytest

from kills import command
from label_config.results import read_wounds, write_no_wound
from label_config.shapes import union
from ml_backend.progress import silently
from person import POLYGON, stroke
from round_manager.rounds.window import fill_round
from ward import SIZE

STEPS = 30
WEIGHTS = {
    "open_next": 5,
    "open_any": 2,
    "answer": 10,
    "edit": 3,
    "delete_annotation": 2,
    "delete_task": 1,
    "delete_project": 0.4,
    "upload": 1,
    "sync": 2,
    "next_round": 1,
    "reopen": 2,
    "exclude": 0.7,
}


def pixels(results):
    return union((wound.mask for wound in read_wounds(results, SIZE)), SIZE).tobytes()


NOTHING = pixels([])


@dataclass(eq=False)
class Page:
    """A task as someone opened it."""

    person: object
    task: dict
    photo: str

    @property
    def key(self):
        return self.task["id"], self.task["created_at"]

    @property
    def question(self):
        return self.task["data"].get("proposal") or self.key

    @property
    def shown(self):
        """The mask that it opened with, or None if it said nothing."""
        mask = (
            pixels(self.task["predictions"][0]["result"]) if self.task["predictions"] else NOTHING
        )
        return mask if mask != NOTHING or "No wound" in self.task["data"].get("note", "") else None


@dataclass(eq=False)
class Word:
    """What one person said on one page."""

    page: Page
    annotation: int
    who: str
    mask: bytes | None
    accepts: bool


@dataclass
class Model:
    """What the export must hold, from the people's actions alone."""

    reviewers: int
    words: list[Word] = field(default_factory=list)
    undone: set = field(default_factory=set)
    """The questions that were asked before their photo was reopened."""
    excluded: set[str] = field(default_factory=set)

    def forget(self, annotation):
        self.words = [word for word in self.words if word.annotation != annotation]

    def said(self, photo):
        words = [
            w for w in self.words if w.page.photo == photo and w.page.question not in self.undone
        ]
        last = {(word.page.question, word.who): word for word in words}
        return [word for word in words if word in last.values()]

    def finish(self, photo):
        """The last accepted mask that has enough people behind it, and those people."""
        behind = defaultdict(set)
        for word in self.said(photo):
            for mask in (word.page.shown, word.mask):
                behind[mask].discard(word.who)
            if word.accepts:
                behind[word.mask].add(word.who)
        masks = (word.mask for word in reversed(self.said(photo)) if word.accepts)
        return next(((m, behind[m]) for m in masks if len(behind[m]) >= self.reviewers), None)

    def export(self):
        photos = {word.page.photo for word in self.words} - self.excluded
        return {photo: finish for photo in photos if (finish := self.finish(photo))}


class Run:
    def __init__(self, ward, rng, reviewers):
        self.ward, self.rng, self.model = ward, rng, Model(reviewers)
        self.photos, self.pages, self.painters = ["0.jpg", "1.jpg", "2.jpg"], [], {}
        self.annotations = {}
        """For each: its page, its results, whether it accepts, and who has touched it."""
        self.deleted, self.seen, self.asked, self.kills = set(), set(), defaultdict(set), 0
        self.sync()

    # What people do in Label Studio.

    def open_next(self):
        person = self.someone()
        if (task := person.next(self.ward.project)) and "proposal" in task["data"]:
            self.pages.append(Page(person, task, task["data"]["name"]))

    def open_any(self):
        if tasks := [task for task in self.all_tasks() if "proposal" in task["data"]]:
            task = self.rng.choice(tasks)
            self.pages.append(Page(self.someone(), task, task["data"]["name"]))

    def upload(self):
        (task,) = self.ward.server.upload(self.ward.project, [path := self.ward.new_photo()])
        self.photos.append(path.name)
        self.pages.append(Page(self.someone(), task, path.name))

    def answer(self):
        if not self.pages:
            self.open_any()
        if not self.pages:
            return None
        hows = (
            ["accept"] * 4
            + ["paint"] * 3
            + ["discard"] * 2
            + ["clear", "empty", "hasty", "polygon"]
        )
        return self.press(
            self.pages.pop(self.rng.randrange(len(self.pages))), self.rng.choice(hows)
        )

    def press(self, page, how):
        opened = page.task["predictions"][0]["result"] if page.task["predictions"] else []
        drawn = {"clear": write_no_wound(SIZE), "empty": [], "polygon": [POLYGON]}
        results = self.paint(page.person) if how == "paint" else drawn.get(how, opened)
        answer = page.person.submit(
            page.task, results, how != "discard", 0.1 if how == "hasty" else 3
        )
        if page.key in self.deleted:
            return  # It is refused, or it lands on another photo and must not count.
        annotation = answer.raise_for_status().json()["id"]
        self.annotations[annotation] = page, results, how != "discard", {page.person}
        if how != "hasty":
            self.say(page, annotation, page.person, results, how != "discard")

    def edit(self):
        if not self.annotations:
            return
        annotation, person = self.rng.choice(sorted(self.annotations)), self.someone()
        page, results, accepts, touched = self.annotations[annotation]
        if touched != {person}:  # Else it is chance whether the earlier content was ever read.
            self.sync()
        how = self.rng.choice(["paint", "paint", "polygon", "discard" if accepts else "paint"])
        results = self.paint(person) if how == "paint" else results + [POLYGON] * (how == "polygon")
        person.edit(annotation, result=results, was_cancelled=how == "discard", lead_time=9)
        self.annotations[annotation] = page, results, how != "discard", touched | {person}
        if how != "paint":
            self.model.forget(annotation)
        self.say(page, annotation, person, results, how != "discard")

    def delete_annotation(self):
        if self.annotations:
            if self.rng.random() < 0.6:
                self.sync()
            annotation = self.rng.choice(sorted(self.annotations))
            self.someone().delete(f"annotations/{annotation}/")
            del self.annotations[annotation]
            self.model.forget(annotation)

    def delete_task(self):
        self.sync()  # Only what has been collected can outlive its task.
        if tasks := self.all_tasks():
            self.gone([task := self.rng.choice(tasks[-3:])])
            self.someone().delete(f"tasks/{task['id']}/")

    def delete_project(self):
        self.sync()
        self.gone(self.ward.server.tasks(project := self.rng.choice(self.ward.projects())))
        self.someone().delete(f"projects/{project}/")
        self.sync()

    # Commands.

    def sync(self):
        assert json.loads(self.command("status", "--json"))["finished"] == len(self.model.export())

    def next_round(self):
        self.command("next")

    def exclude(self):
        self.sync()
        self.command("exclude", photo := self.rng.choice(self.photos))
        self.model.excluded.add(photo)

    def reopen(self):
        self.sync()
        photo = self.rng.choice(self.photos)
        said, excluded = self.model.said(photo), photo in self.model.excluded
        if any(word.accepts for word in said) or (said and not excluded):
            self.model.undone |= self.asked[photo]
        elif said or any(word.page.photo == photo for word in self.model.words):
            return
        self.command("reopen", photo)
        self.model.excluded.discard(photo)

    def command(self, *arguments):
        """Run a command. Some are first killed part of the way, as the docs allow for."""
        if self.rng.random() < (0.5 if arguments[0] != "status" else 0.1):
            point = self.rng.randint(1, 1500 if arguments[0] == "next" else 250)
            code, _ = command(*arguments, "-w", self.ward.workspace.root, killed_at=point)
            self.kills += code == -signal.SIGKILL
        done = self.ward.run(*arguments, may_refuse=arguments[0] in ("next", "reopen"))
        if self.rng.random() < 0.5:  # As `up` does for new photos.
            fill_round(self.ward.workspace, silently)
            self.ward.status()
        tasks = self.all_tasks()
        present = {(task["id"], task["created_at"]) for task in tasks}
        assert self.seen - self.deleted <= present, "a task was deleted under its reviewers"
        self.seen |= present
        for task in (task for task in tasks if "proposal" in task["data"]):
            self.asked[task["data"]["name"]].add(task["data"]["proposal"])
        for page, *_ in self.annotations.values():
            self.asked[page.photo].add(page.question)
        return done.stdout

    # The end of a run.

    def check(self):
        records = self.ward.exported()
        found = {n: (r["mask"].tobytes(), set(r["accepted_by"])) for n, r in records.items()}
        assert found == self.model.export()
        for record in records.values():
            made = record["method"], record["made_by"]
            if painter := self.painters.get(record["mask"].tobytes()):
                assert made == ("painted", painter)
            elif record["mask"].any():
                assert made == ("as proposed", None) and record["model"]
            else:
                assert made[0] in ("cleared", "as proposed")

    def drain(self):
        """Both answer all that their streams offer. Nothing may then be left waiting."""
        for _ in range(40):
            waiting = self.ward.status()["waiting"]
            offered = Counter(task["data"]["photo"] for task in self.ward.offered())
            assert list(offered.values()) == [1] * waiting
            if not waiting:
                return
            for person in (self.ward.ann, self.ward.bo):
                while task := person.next(self.ward.project):
                    page = Page(person, task, task["data"]["name"])
                    self.press(page, "accept" if page.shown else "paint")
        pytest.fail("a photo waits, and no stream offers it")

    def say(self, page, annotation, person, results, accepts):
        mask, cleared = pixels(results), any(each["type"] == "choices" for each in results)
        reused = any(page.key[0] == key[0] and page.key != key for key in self.deleted)
        if reused and "proposal" not in page.task["data"]:
            return  # Nothing shows that this answer is not from the deleted task's page.
        if not accepts:
            mask = page.shown if POLYGON in results or mask == NOTHING else mask
        elif POLYGON in results or (mask == NOTHING != page.shown and not cleared):
            return
        self.model.words.append(Word(page, annotation, person.email, mask, accepts))

    def paint(self, person):
        mask, results = stroke(len(self.painters))
        self.painters[mask.tobytes()] = person.email
        return results

    def gone(self, tasks):
        self.deleted |= {(task["id"], task["created_at"]) for task in tasks}
        self.annotations = {
            n: a for n, a in self.annotations.items() if a[0].key not in self.deleted
        }

    def someone(self):
        return self.rng.choice([self.ward.ann, self.ward.bo])

    def all_tasks(self):
        return [
            task for project in self.ward.projects() for task in self.ward.server.tasks(project)
        ]


@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(n, marks=pytest.mark.slow) for n in range(4, 204))]
)
def test_the_export_is_what_the_people_did(open_ward, request, seed):
    server, reviewers = request.getfixturevalue(("team", "site")[seed % 2]), 1 + seed // 2 % 2
    rng = random.Random(seed)
    run = Run(open_ward(server, photos=3, reviewers=reviewers), rng, reviewers)
    for action in rng.choices(list(WEIGHTS), list(WEIGHTS.values()), k=STEPS):
        print(action)
        getattr(run, action)()
    run.check()
    run.drain()
    run.check()
    print(f"{run.kills} kills, {len(run.model.words)} verdicts")
