"""A workspace of small drawn photos on a real Label Studio, with two reviewers."""

import json
from itertools import count

from typer.testing import CliRunner

from ml_backend.errors import UserError
from ml_backend.photos.pictures import encode_jpeg, read_mask
from person import Person
from round_manager.cli import app
from round_manager.samples import draw_sample
from round_manager.studio.marker import round_of
from round_manager.workspace.creation import create_workspace

SIZE = (160, 120)


class Ward:
    def __init__(self, server, folder, photos, **settings):
        self.server, self._folder, self._numbers = server, folder, count()
        self._before = {each["id"] for each in self._listed()}
        self.workspace = create_workspace(folder / "workspace", **settings)
        self.ann, self.bo = Person.at(server, "ann"), Person.at(server, "bo")
        (folder / "photos").mkdir()
        for _ in range(photos):
            self.new_photo()
        self.run("add", folder / "photos")

    def close(self):
        for project in self.projects():
            self.ann.delete(f"projects/{project}/")

    def new_photo(self):
        number = next(self._numbers)
        path = self._folder / f"photos/{number}.jpg"
        path.write_bytes(encode_jpeg(draw_sample(number, SIZE)[0]))
        return path

    def run(self, *arguments, may_refuse=False):
        """A command's result. One that may refuse has the reason as its `exception`."""
        result = CliRunner().invoke(app, [*map(str, arguments), "-w", str(self.workspace.root)])
        if result.exception and not (may_refuse and type(result.exception) is UserError):
            raise result.exception
        return result

    def status(self):
        status = json.loads(self.run("status", "--json").stdout)
        assert not status["ledger_alone"]
        return status

    def exported(self):
        """Each finished photo's record by name, with its `mask` read."""
        out = self._folder / f"out-{next(self._numbers)}"
        if self.run("export", out, may_refuse=True).exception:
            return {}
        records = json.loads((out / "manifest.json").read_text())["photos"]
        return {
            r["name"]: {**r, "mask": "mask" in r and read_mask(out / r["mask"])} for r in records
        }

    def projects(self):
        return sorted({each["id"] for each in self._listed()} - self._before)

    @property
    def project(self):
        """The open round's."""
        ours = (each for each in self._listed() if each["id"] not in self._before)
        return max((round_of(each["description"]) or 0, each["id"]) for each in ours)[1]

    def tasks(self):
        return self.server.tasks(self.project)

    def offered(self):
        """The open round's tasks that some stream may offer."""
        return [task for task in self.tasks() if not task["is_labeled"]]

    def _listed(self):
        query = {"include": "id,description", "page_size": 100}
        return self.server.call("GET", "projects/", params=query)["results"]
