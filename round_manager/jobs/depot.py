"""The backend's routes for workers. They reach only the photos of an order that is still wanted."""

import shutil
from functools import lru_cache
from typing import Annotated

from fastapi import APIRouter, Body, Depends, HTTPException, Path, Response
from fastapi.responses import FileResponse

from ml_backend.errors import UserError
from ml_backend.files import FolderCache, write_atomically
from ml_backend.models.store import CARD, WEIGHTS
from round_manager.jobs.orders import JOBS, ORDER, PROTOCOL, Greeting
from round_manager.jobs.tickets import Ticket
from round_manager.workspace.folder import Workspace

Content = Annotated[bytes, Body()]
FeatureName = Annotated[str, Path(pattern=r"^[a-z][a-z0-9-]{0,99}\.safetensors$")]


def routes(workspace: Workspace) -> APIRouter:
    router, ledger = APIRouter(prefix=JOBS), workspace.ledger

    def wanted(ticket: str) -> Ticket:
        if not (found := Ticket.find(workspace.root, ticket)):
            raise HTTPException(410, "The order is no longer wanted.")
        return found

    def ordered(photo: str, ticket: Annotated[Ticket, Depends(wanted)]) -> str:
        if photo not in _photos_of(ticket) or not ledger.photo(photo):
            raise HTTPException(410, "The photo is not one of the order's.")
        return photo

    def stored(version: str) -> str:
        if version not in workspace.models.versions():
            raise HTTPException(410, "There is no such model.")
        return version

    @router.get("")
    def greet() -> Greeting:
        return Greeting(
            protocol=PROTOCOL,
            workspace=ledger.settings().id,
            task=workspace.task.name,
            model=ledger.current_round().model,
        )

    @router.get("/models/{version}/{name}")
    def model(version: Annotated[str, Depends(stored)], name: str) -> Response:
        """A model's card or weights or, by any other name, the weights of its encoder."""
        if name in (CARD, WEIGHTS):
            return FileResponse(workspace.models.folder / version / name)
        from ml_backend.starter.encoder import files_of

        encoder = workspace.models.card(version).encoder
        if not encoder or name not in files_of(encoder).files:
            raise HTTPException(410, "The model has no such file.")
        return FileResponse(files_of(encoder).folder() / name)

    @router.get("/orders/{ticket}")
    def order(ticket: Annotated[Ticket, Depends(wanted)]) -> Response:
        return Response(ticket.order.read_bytes())

    @router.put("/orders/{ticket}/progress")
    def progress(
        ticket: Annotated[Ticket, Depends(wanted)], done: Annotated[float, Body(ge=0, le=1)]
    ) -> None:
        ticket.report(done)

    @router.put("/orders/{ticket}/answer")
    def answer(ticket: Annotated[Ticket, Depends(wanted)], content: Content) -> None:
        """Whoever waits for it checks it."""
        write_atomically(ticket.answer, content, durable=False)

    @router.get("/orders/{ticket}/photos/{photo}")
    def review_copy(photo: Annotated[str, Depends(ordered)]) -> Response:
        return Response(workspace.whole_review_copy(photo, photo).read_bytes())

    @router.get("/orders/{ticket}/photos/{photo}/{name}")
    def features(photo: Annotated[str, Depends(ordered)], name: FeatureName) -> Response:
        return Response(FolderCache(workspace.features(photo)).read(name))

    @router.put("/orders/{ticket}/photos/{photo}/{name}")
    def keep(photo: Annotated[str, Depends(ordered)], name: FeatureName, content: Content) -> None:
        from ml_backend.models.features import are_finite, unpack

        if not (tensors := unpack(content)) or not are_finite(tensors):
            raise UserError("The features are damaged.")
        FolderCache(workspace.features(photo)).write(name, content)
        if ledger.is_removed(photo):  # Its patient may be removed at any moment.
            shutil.rmtree(workspace.features(photo), ignore_errors=True)

    return router


@lru_cache(maxsize=32)
def _photos_of(ticket: Ticket) -> set[str]:
    return {item.photo for item in ORDER.validate_json(ticket.order.read_bytes()).items}
