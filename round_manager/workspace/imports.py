"""Finish photos with labels from elsewhere. What a reviewer has accepted here comes first."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from label_config.labels import Label, encode_label
from label_config.marks import PartlyBoxed
from label_config.shapes import Mask, resize_mask, union
from ml_backend.datasets.sources import Reader
from ml_backend.errors import UnreadablePhoto
from ml_backend.photos.pictures import working_size
from ml_backend.progress import Say, some_of
from round_manager.workspace.decisions import reopen
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import History, State
from round_manager.workspace.ledger import Ledger, digest_of
from round_manager.workspace.records import Kind, Method, Outcome, PhotoRow, VerdictRow, now


@dataclass
class Importer:
    """Takes in the labels of one source, by the names of their photos."""

    workspace: Workspace
    readers: Mapping[str, Reader]
    warn: Say
    dropped: Collection[str] = ()
    """Photos whose marks are not the wound, whatever an earlier reading made of them."""
    replace: bool = False
    _first: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The name and the digest with which each photo got its label."""
    _kept: list[str] = field(default_factory=list)
    _reopened: list[str] = field(default_factory=list)

    def take(self, name: str, row: PhotoRow) -> bool:
        """Import a photo's label, if it has one. Returns whether that label stands."""
        if name not in self.readers:
            if name in self.dropped and withdraw_import(self.workspace.ledger, row.id):
                self._reopened.append(name)
            return False
        try:
            label = self.readers[name](row.size)
            digest = "" if isinstance(label, PartlyBoxed) else digest_of(encode_label(label))
            first, earlier = self._first.setdefault(row.id, (name, digest))
            if earlier != digest:
                self.warn(f"{name} is the same photo as {first}, whose different label is used.")
            elif import_label(self.workspace, row, label, replace=self.replace):
                return True
            else:
                self._kept.append(name)
        except UnreadablePhoto as error:
            self.warn(str(error))
        return False

    def report(self) -> None:
        if self._kept:
            self.warn(
                f"Photos that keep what was done with them here: {some_of(self._kept)}. "
                "Add --replace to use the imported labels instead."
            )
        if self._reopened:
            self.warn(
                f"Reopened, as their earlier import no longer holds: {some_of(self._reopened)}."
            )


def import_label(
    workspace: Workspace,
    row: PhotoRow,
    label: Label | PartlyBoxed,
    by: str = "imported",
    *,
    replace: bool = False,
) -> bool:
    """Finish a photo with a label, or propose outlines for its boxes.

    Returns false if the photo keeps a reviewer's work instead.
    """
    ledger, kind, method, model = workspace.ledger, Kind.IMPORTED, Method.IMPORTED, None
    if isinstance(label, PartlyBoxed):
        if _reviewed(ledger.history(row.id), Kind.OUTLINED) and not replace:
            return False
        if not (label := _outlined(workspace, row, label)).any():
            return True  # It would be shown as "no wound", which the source denies.
        kind, method, model = Kind.OUTLINED, Method.BOXED, ledger.current_round().model
    content = encode_label(label)
    with ledger.transaction():
        history, digest = ledger.history(row.id), digest_of(content)
        standing = history.finish.label if history.finish else None
        standing = standing or (history.waiting.label if history.waiting else None)
        if standing and standing.digest == digest and (history.finish or kind == Kind.OUTLINED):
            return True
        # The same file again must not undo a reviewer's reopening either.
        earlier = [p.label.digest for p in history.proposals if p.kind == kind and p.label]
        undone = earlier[-1:] == [digest] and not history.finish
        if (_reviewed(history, kind) or undone) and not replace:
            return False
        if kind == Kind.OUTLINED and history.counted and history.state != State.EXCLUDED:
            reopen(ledger, row.id)
        stored = ledger.add_label(row.id, content, method, by, model)
        proposal = ledger.add_proposal(row.id, kind, stored)
        if kind == Kind.IMPORTED:
            ledger.add_verdict(row.id, VerdictRow(proposal.id, by, Outcome.ACCEPTED, stored, now()))
    return True


def withdraw_import(ledger: Ledger, photo: str) -> bool:
    """Reopen a photo that only an import has finished. Returns whether it was one."""
    with ledger.transaction():
        history = ledger.history(photo)
        if imported := history.state == State.FINISHED and not _reviewed(history, Kind.IMPORTED):
            reopen(ledger, photo)
    return imported


def _reviewed(history: History, kind: Kind) -> bool:
    """Whether a reviewer has done what a new proposal of this kind would set aside."""
    looks = [look for look in history.counted if look.proposal.kind != Kind.IMPORTED]
    if history.finish and not history.finish.reviewers:
        return False
    return any(look.accepted or kind == Kind.OUTLINED for look in looks)


def _outlined(workspace: Workspace, row: PhotoRow, label: PartlyBoxed) -> Mask:
    """The outlines that were given, and the model's for each box, at working size."""
    size, outliner = working_size(row.size), workspace.outliner(row)
    boxes = (box.scaled(size[0] / row.width, size[1] / row.height) for box in label.boxes)
    outlines = [outliner.in_box(box.within(size)) for box in boxes]
    return union([resize_mask(label.mask, size), *outlines], size)
