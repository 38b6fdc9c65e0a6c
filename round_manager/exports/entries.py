"""Which photos are exported, and what is said about each in every format."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from label_config.configs import Task
from label_config.labels import Finding
from label_config.shapes import Size
from ml_backend.errors import UserError
from ml_backend.photos.details import Details
from round_manager.exports.names import suffix_for
from round_manager.exports.pseudonyms import Pseudonyms
from round_manager.exports.splits import Split
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import Finish, finished_labels
from round_manager.workspace.records import Method


@dataclass(frozen=True)
class Provenance:
    accepted_by: list[str]
    accepted_at: str
    round: int
    model: str | None
    method: str

    @classmethod
    def of(cls, finish: Finish, models: dict[int, str]) -> "Provenance":
        made_in = finish.accepts[0].proposal.round
        return cls(
            [look.verdict.reviewer for look in finish.accepts],
            finish.accepts[-1].verdict.at,
            finish.round,
            None if finish.method == Method.IMPORTED else models[made_in],
            finish.method,
        )


@dataclass(frozen=True)
class Entry:
    photo: str
    label: str
    """These two are the ledger's ids, which are not written out."""
    id: str
    name: str
    other_paths: list[str]
    size: Size
    details: Details
    provenance: Provenance
    diagnosis: str | None = None
    located: bool = True
    """False for an ulcer that has no box."""
    split: str | None = None

    @property
    def facts(self) -> dict[str, Any]:
        """What a record says beside its files and shapes."""
        optional = {"diagnosis": self.diagnosis, "split": self.split, **asdict(self.details)}
        return {
            "name": self.name,
            "width": self.size[0],
            "height": self.size[1],
            **{name: value for name, value in optional.items() if value is not None},
            **asdict(self.provenance),
        }


def finished_entries(workspace: Workspace, warn: Callable[[str], None]) -> list[Entry]:
    ledger, entries, paths = workspace.ledger, [], defaultdict(list)
    with ledger.transaction("DEFERRED"):
        models, details = {row.number: row.model for row in ledger.rounds()}, ledger.details()
        for name, photo_id in ledger.paths().items():
            paths[photo_id].append(name)
        for photo, finish in finished_labels(ledger.histories().values()).items():
            others = [path for path in paths[photo.id] if path != photo.name]
            about = details.get(photo.id, Details()), Provenance.of(finish, models)
            entry = Entry(photo.id, finish.label, photo.id, photo.name, others, photo.size, *about)
            if workspace.task == Task.DFU and isinstance(
                found := ledger.label(finish.label), Finding
            ):
                if found.boxes and not found.ulcer:
                    warn(f"Left out: {photo.name} is called healthy but has a box. Reopen it.")
                    continue
                entry = replace(entry, diagnosis=found.diagnosis, located=found.located)
            entries.append(entry)
    if not entries:
        raise UserError("No photo is finished yet. Accept some proposals, then export.")
    return entries


def divided(workspace: Workspace, entries: Sequence[Entry], split: Split) -> list[Entry]:
    """Groups are drawn from all photos, since an unfinished one can link two that are finished."""
    photos = list(dict.fromkeys(workspace.ledger.paths().values()))
    groups = dict(zip(photos, workspace.groups(photos), strict=True))
    parts = split.assign([groups[entry.photo] for entry in entries])
    return [replace(entry, split=part) for entry, part in zip(entries, parts, strict=True)]


def disguised(entries: Sequence[Entry], pseudonyms: Pseudonyms) -> list[Entry]:
    """Sorted anew, because the order follows the real names."""

    def disguise(entry: Entry) -> Entry:
        code, details = pseudonyms.photo(entry.photo), pseudonyms.details(entry.details)
        name = code + suffix_for(entry.name)
        return replace(entry, id=code, name=name, other_paths=[], details=details)

    return sorted(map(disguise, entries), key=lambda entry: entry.id)
