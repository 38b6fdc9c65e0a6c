"""Which photos are exported, and what is said about each in every format."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from label_config.labels import is_empty
from label_config.shapes import Size
from ml_backend.errors import UserError
from ml_backend.measuring.sizes import Measurement
from ml_backend.progress import Say
from round_manager.exports.names import suffix_for
from round_manager.exports.splits import Split
from round_manager.results.table import scale_cells
from round_manager.sheets.details import Details
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import Finish, finished_labels
from round_manager.workspace.lookup import find_groups
from round_manager.workspace.pseudonyms import Pseudonyms
from round_manager.workspace.records import LabelRow


@dataclass(frozen=True)
class Provenance:
    accepted_by: list[str]
    accepted_at: str
    round: int
    model: str | None
    method: str
    made_by: str | None
    settled_by: str | None

    @classmethod
    def of(cls, finish: Finish) -> Provenance:
        return cls(
            [look.verdict.reviewer for look in finish.accepts],
            finish.accepts[-1].verdict.at,
            finish.round,
            finish.label.model,
            finish.label.method,
            finish.label.author,
            finish.judge,
        )


@dataclass(frozen=True)
class Entry:
    photo: str
    label: LabelRow
    """These two are the ledger's own, and are not written out."""
    id: str
    name: str
    other_paths: list[str]
    size: Size
    details: Details
    provenance: Provenance
    reviewers: list[str]
    """Those who accepted it here, as an import's author did not."""
    diagnosis: str | None = None
    located: bool = True
    """False for an ulcer that has no box."""
    split: str | None = None
    measurement: Measurement = field(default_factory=Measurement)
    """Made as the photo is written."""

    @property
    def facts(self) -> dict[str, Any]:
        """What a record says beside its files and shapes."""
        optional = {"diagnosis": self.diagnosis, "split": self.split, **self.details.given}
        optional |= scale_cells(self.measurement)
        return {
            "name": self.name,
            "width": self.size[0],
            "height": self.size[1],
            **{name: value for name, value in optional.items() if value is not None},
            **asdict(self.provenance),
        }


def finished_entries(workspace: Workspace, warn: Say) -> list[Entry]:
    ledger, task, entries, paths = workspace.ledger, workspace.task, [], defaultdict(list)
    with ledger.transaction("DEFERRED"):
        details = ledger.details()
        for name, photo_id in ledger.paths().items():
            paths[photo_id].append(name)
        for photo, finish in finished_labels(ledger.histories()).items():
            others = [path for path in paths[photo.id] if path != photo.name]
            about = details.get(photo.id, Details()), Provenance.of(finish), finish.reviewers
            entry = Entry(photo.id, finish.label, photo.id, photo.name, others, photo.size, *about)
            if not task.has_masks:  # A mask says nothing more, and is slow to decode.
                label = ledger.label(finish.label)
                entry = replace(
                    entry, diagnosis=task.diagnosis(label), located=task.is_located(label)
                )
                if is_empty(label) and not entry.located:
                    warn(f"Left out: {photo.name} is called healthy but has a box. Reopen it.")
                    continue
            entries.append(entry)
    if not entries:
        raise UserError("No photo is finished yet. Accept some proposals, then export.")
    return entries


def divided(workspace: Workspace, entries: Sequence[Entry], split: Split) -> list[Entry]:
    """Give each entry its part. An unfinished photo can link two finished ones into a group."""
    photos = list(dict.fromkeys(workspace.ledger.paths().values()))
    groups = dict(zip(photos, find_groups(workspace.ledger, photos), strict=True))
    parts = split.assign([groups[entry.photo] for entry in entries])
    return [replace(entry, split=part) for entry, part in zip(entries, parts, strict=True)]


def disguised(entries: Sequence[Entry], pseudonyms: Pseudonyms) -> list[Entry]:
    """The entries under pseudonyms, sorted anew since their order follows the real names."""

    def disguise(entry: Entry) -> Entry:
        code, details = pseudonyms.photo(entry.photo), pseudonyms.details(entry.details)
        name = code + suffix_for(entry.name)
        return replace(entry, id=code, name=name, other_paths=[], details=details)

    return sorted(map(disguise, entries), key=lambda entry: entry.id)
