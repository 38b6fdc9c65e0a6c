"""What the review screen and the home page ask of a workspace. Label Studio passes it on."""

from fastapi import APIRouter

from round_manager.pages import gallery, home, owner, review, scale
from round_manager.pages.button import NextButton
from round_manager.studio.marker import PAGES
from round_manager.studio.screen import StudioScreen
from round_manager.workspace.folder import Workspace


def create_router(workspace: Workspace, screen: StudioScreen, button: NextButton) -> APIRouter:
    router = APIRouter(prefix=PAGES)
    router.include_router(review.routes(workspace, screen))
    router.include_router(scale.routes(workspace))
    router.include_router(home.routes(workspace, button))
    router.include_router(gallery.routes(workspace, screen))
    router.include_router(owner.routes(workspace, screen))
    return router
