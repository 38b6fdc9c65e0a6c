"""Commands about single photos, and adding more."""

from contextlib import suppress
from typing import Annotated

import typer

from label_config.configs import TaskName
from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.progress import on_terminal
from round_manager.cli.options import (
    WORKSPACE,
    Boxes,
    Classes,
    Masks,
    Patterns,
    PhotoName,
    ScaleOption,
    Sheet,
    SomePhotos,
    TaskOption,
    Unmarked,
    WorkspaceOption,
    open_workspace,
    say,
    sync_if_running,
    warn,
)

commands = typer.Typer()


@commands.command()
def add(
    photos: SomePhotos = None,
    masks: Masks = None,
    boxes: Boxes = None,
    label: Classes = None,
    unmarked: Unmarked = False,
    sheet: Sheet = None,
    pattern: Patterns = None,
    scale: ScaleOption = None,
    task: TaskOption = None,
    again: Annotated[
        bool, typer.Option("--again", help="Also take photos that were removed with a patient.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Also replace labels that a reviewer has accepted.")
    ] = False,
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Add photos to the open round, with any labels that they have. Creates the workspace.

    With no folder, --sheet, --pattern and --scale apply to the photos that are there.
    """
    from ml_backend.datasets.sources import Labels, without_labels
    from ml_backend.photos.pictures import content_hash
    from ml_backend.tasks import TASKS
    from round_manager.rounds.window import fill_round
    from round_manager.sheets.study import Study
    from round_manager.studio.access import bind
    from round_manager.workspace.creation import create_workspace, require_settings
    from round_manager.workspace.folder import Workspace
    from round_manager.workspace.imports import Importer
    from round_manager.workspace.intake import add_photos, describe_workspace
    from round_manager.workspace.scales import Scales, remember_reference

    study = Study(sheet=sheet, patterns=pattern or [], scale=scale)
    if not photos:
        if not study or masks or boxes or label or unmarked or again or replace:
            raise UserError(
                "Name a folder of photos. Only --sheet, --pattern and --scale need none."
            )
        require_settings(workspace := open_workspace(root), None, task=task)
        told = describe_workspace(workspace, study, warn)
        scales = Scales(workspace).summary(on_terminal)
        return say(f"Details were stored for {len(told.details)} photos. {scales}".strip())
    if (label or unmarked or replace) and not (masks or boxes):
        raise UserError("That option is about labels. Say where they are, with --masks or --boxes.")
    if known := Workspace.exists(root):
        require_settings(workspace := Workspace(root), None, task=task)
    task = workspace.task.name if known else task or TaskName.WOUND
    labels, outlined = Labels(masks, boxes, label or (), unmarked), TASKS[task].has_masks
    if masks or boxes:
        found = labels.find(photos, outlined, on_terminal)
    else:
        found = without_labels(photos, outlined)
    told = study.describe(found.photos, warn)
    if found.reading:
        say(found.reading)
    if not known:
        workspace = create_workspace(root, task=task)
    server = bind(workspace)
    remember_reference(workspace.ledger, told.reference, say)
    for path in found.photos.values() if again else ():
        with suppress(UnreadablePhoto):
            workspace.ledger.allow_again(content_hash(path))
    importer = Importer(workspace, found.readers, warn, found.dropped, replace)
    intake = add_photos(workspace, found.photos, on_terminal, warn, told, importer)
    importer.report()
    if not intake.added + intake.known:
        raise UserError("None of the photos could be added. See the lines above.")
    if scales := Scales(workspace).summary(on_terminal):
        say(scales)
    if workspace.locks.is_held("up") or server:
        fill_round(workspace, on_terminal)
        sent = sync_if_running(workspace) and server
        say(f"Photos: {intake}." + (f" The open ones are now at {sent.url}." if sent else ""))
    else:
        say(f"Photos: {intake}. Run 'round-manager up' to review.")
    return None


@commands.command()
def remove(
    patient: Annotated[str, typer.Option(help="The patient's id, as in the sheet.")],
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Erase a patient's photos, with their labels, copies, features and Label Studio tasks."""
    from round_manager.studio.erasure import erase_patient

    erase_patient(open_workspace(root), patient, say, warn)


@commands.command()
def exclude(
    photo: PhotoName,
    reason: Annotated[str, typer.Option(help="Such as blurred or sutured.")] = "unusable",
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Set a photo aside: it is not reviewed, trained on or exported."""
    from round_manager.workspace.decisions import exclude
    from round_manager.workspace.lookup import find_photo

    workspace = open_workspace(root)
    exclude(workspace.ledger, find_photo(workspace.ledger, photo), reason)
    sync_if_running(workspace)
    say(f"Excluded {photo}. 'round-manager reopen' brings it back.")


@commands.command()
def reopen(photo: PhotoName, root: WorkspaceOption = WORKSPACE) -> None:
    """Undo an accept, a discard or an exclusion, and show the photo again."""
    from round_manager.workspace.decisions import reopen
    from round_manager.workspace.lookup import find_photo

    workspace = open_workspace(root)
    live = sync_if_running(workspace)
    reopen(workspace.ledger, find_photo(workspace.ledger, photo))
    if live:
        sync_if_running(workspace)
    say(f"{photo} is back for review.")


@commands.command()
def settle(
    reviewer: Annotated[str, typer.Argument(help="The email that the judge logs in with.")],
    root: WorkspaceOption = WORKSPACE,
) -> None:
    """Hand the photos that reviewers disagree on to one reviewer, whose verdict is final."""
    from round_manager.studio.people import settle
    from round_manager.studio.screen import StudioScreen

    workspace = open_workspace(root)
    disputed = settle(workspace, StudioScreen(workspace, warn), reviewer)
    say(f"Disputed photos now waiting for {reviewer}: {disputed}.")
