"""Find the photo that a task shows: in the workspace or its Label Studio, and nowhere else."""

from collections.abc import Callable
from functools import lru_cache

from label_config.labels import resize_label
from label_config.layout import Layout, LayoutError
from label_config.results import stamp, write_label
from label_config.shapes import Size, size_of
from label_config.vocabulary import UnclearClasses
from ml_backend.errors import UserError
from ml_backend.photos.pictures import Photo, content_hash, read_as_reviewed
from ml_backend.predictor import Json, TaskPhoto
from round_manager.studio.adoption import wound_labels
from round_manager.studio.client import Client
from round_manager.studio.content import results_of
from round_manager.studio.downloads import Address, address_in, downloaded
from round_manager.workspace.folder import Workspace


class PhotoFinder:
    def __init__(self, workspace: Workspace, client: Callable[[], Client]) -> None:
        self._workspace, self._ledger, self._client = workspace, workspace.ledger, client
        self._photo_at = lru_cache(maxsize=2)(self._download)

    def __call__(self, task: Json, config: str) -> TaskPhoto:
        workspace, data = self._workspace, task.get("data")
        if not isinstance(data, dict) or not (row := self._ledger.photo(str(data.get("photo")))):
            return self._foreign(task, config)
        photo = workspace.photo(row)
        if not (proposal := self._ledger.proposal(row.id, data.get("proposal"))):
            return TaskPhoto(photo)
        label = proposal.label
        wounds = workspace.task.wounds(workspace.working_label(row, label)) if label else []
        current = proposal.round == self._ledger.current_round().number
        if current or proposal == self._ledger.history(row.id).waiting:
            result = results_of(workspace, row, proposal)
            return TaskPhoto(photo, wounds, {"result": result, "score": proposal.score})
        # The ledger has no such proposal, so its stamp voids any verdict on it.
        return TaskPhoto(photo, wounds, write=lambda new: stamp(write_label(new), "unrecorded"))

    def _foreign(self, task: Json, config: str) -> TaskPhoto:
        """The photo of an upload, or of a task in a project that was connected by hand."""
        try:
            whole = Layout.parse(config)
            layout = whole.for_wounds(wound_labels(self._ledger, task.get("project"), whole))
        except (LayoutError, UnclearClasses) as error:
            raise UserError(f"its project cannot be used: {error}.") from error
        photo, size = self._photo_at(address_in(task, layout.field))
        return TaskPhoto(
            photo,
            write=lambda new: layout.write(resize_label(new, size)),
            asking=lambda results: whole.asking(results, layout),
            foreign=True,
        )

    def _download(self, address: Address) -> tuple[Photo, Size]:
        with downloaded(self._workspace, self._client(), address) as path:
            if row := self._ledger.photo(content_hash(path)):
                return self._workspace.photo(row), row.size
            pixels, size = read_as_reviewed(path)
        return Photo(size_of(pixels), lambda: pixels), size
