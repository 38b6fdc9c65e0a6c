"""Each photo's scale: what was found in it, what its sheet says, and what reviewers made of it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from pydantic import BaseModel, TypeAdapter

from label_config.labels import Label
from ml_backend.errors import UnreadablePhoto
from ml_backend.measuring.references import Reference
from ml_backend.measuring.scales import Candidates, Scale, Source, tally
from ml_backend.measuring.sizes import Measurement, measure
from ml_backend.progress import Say, Track, silently
from ml_backend.threads import in_parallel
from round_manager.sheets.details import Details
from round_manager.workspace.folder import Workspace
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.records import PhotoRow, now

FOUND = TypeAdapter(Candidates)


class Scaling(BaseModel):
    """What reviewers have said of one photo's scale. It is kept apart from every label."""

    line: Scale | None = None
    refused: list[Source] = []


def remember_reference(ledger: Ledger, given: Reference | None, say: Say) -> None:
    """Keep what was `given` for photos that come later, or say what holds for them."""
    if given:
        ledger.change_settings(scale=str(given) if given.source else None)
    elif usual := ledger.settings().scale:
        say(f"New photos get their scale by {usual}, as before. --scale changes that.")


def set_reference(ledger: Ledger, photo: str, reference: Reference) -> None:
    """Say what gives a photo its scale. What was found for the same reference is kept."""
    ledger.execute("DELETE FROM scales WHERE photo = ? AND reference != ?", photo, str(reference))
    ledger.insert("scales", {"photo": photo, "reference": str(reference)}, "OR IGNORE")


@dataclass(frozen=True)
class Scales:
    workspace: Workspace

    def search(self, photos: Iterable[str], track: Track = silently) -> None:
        """Look for the marker or ring in those of the photos that have not been searched yet."""
        unsearched = "SELECT 1 FROM scales WHERE photo = ? AND found IS NULL"
        wanted = [p for p in dict.fromkeys(photos) if self.workspace.ledger.value(unsearched, p)]
        if wanted:
            list(in_parallel(self.found, wanted, track, "Finding scales"))

    def summary(self, track: Track = silently) -> str:
        """How many photos have a scale and why others have none, if any was expected."""
        if not self.workspace.ledger.value("SELECT 1 FROM scales"):
            return ""
        self.search(photos := set(self.workspace.ledger.paths().values()), track)
        each = [self.candidates(photo) for photo in photos]
        return tally((one.scales[0] if one.scales else None, one.doubt) for one in each)

    def is_missing(self, photo: str) -> bool:
        """Whether a photo was searched and has no scale. This starts no search."""
        query = "SELECT 1 FROM scales WHERE photo = ? AND found NOTNULL"
        return bool(self.workspace.ledger.value(query, photo) and self.candidates(photo).doubt)

    def found(self, photo: str) -> Candidates:
        """What the photo's reference gives. It is looked for once."""
        ledger, query = self.workspace.ledger, "SELECT reference, found FROM scales WHERE photo = ?"
        reference, stored = ledger.execute(query, photo).fetchone() or (None, None)
        if stored or not reference:
            return FOUND.validate_json(stored or "{}")
        with suppress(UnreadablePhoto):
            found = Reference.parse(reference).find(self.workspace.original(photo))
            update = "UPDATE scales SET found = ? WHERE photo = ? AND reference = ?"
            ledger.execute(update, FOUND.dump_json(found).decode(), photo, reference)
            return found
        return Candidates(doubt="the photo's file is damaged")

    def scaling(self, photo: str) -> Scaling:
        query = "SELECT content FROM scalings WHERE photo = ? ORDER BY id DESC LIMIT 1"
        return Scaling.model_validate_json(self.workspace.ledger.value(query, photo) or "{}")

    def add_scaling(self, photo: str, reviewer: str, scaling: Scaling) -> None:
        facts = {"reviewer": reviewer, "at": now(), "content": scaling.model_dump_json()}
        self.workspace.ledger.insert("scalings", {"photo": photo, **facts})

    def candidates(self, photo: str) -> Candidates:
        """The reviewer's line, or else the sheet's scale, or else what was found."""
        scaling = self.scaling(photo)
        if scaling.line:
            return Candidates((scaling.line,))
        details = self.workspace.ledger.details(photo).get(photo, Details())
        if details.pixels_per_cm and Source.SHEET not in scaling.refused:
            return Candidates.of_sheet(details.pixels_per_cm)
        found = self.found(photo)
        if scaling.refused and all(scale.source in scaling.refused for scale in found.scales):
            return Candidates(doubt="a reviewer refused it")
        return found

    def measure(self, row: PhotoRow, label: Label) -> Measurement:
        located = self.workspace.task.is_located(label)
        return measure(label, row.size, self.candidates(row.id), located)
