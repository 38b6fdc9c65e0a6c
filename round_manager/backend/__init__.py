"""The ML backend's predictor, for the photos and models of one workspace."""

from functools import cache

from ml_backend.predictor import Predictor
from ml_backend.progress import Say
from round_manager.backend.courier import Courier
from round_manager.backend.photos import PhotoFinder
from round_manager.studio.access import connect, team_server
from round_manager.workspace.folder import Workspace
from round_manager.workspace.prompts import note_prompt


def create_predictor(workspace: Workspace, warn: Say) -> Predictor:
    client = cache(lambda: team_server() or connect(workspace))
    courier = Courier(client, warn)
    predictor: Predictor = Predictor(
        version=lambda: workspace.ledger.current_round().model,
        model=workspace.models.load,
        photo_of=PhotoFinder(workspace, client),
        defer=lambda tasks, config: courier.take(predictor, tasks, config),
        delivering=courier.is_busy,
        prompted=lambda task: note_prompt(workspace.root, task.get("id")),
        warn=warn,
    )
    return predictor
