"""Write the finished photos, their masks and a manifest, all or nothing."""

import json
from collections import defaultdict
from dataclasses import asdict
from pathlib import Path, PurePosixPath
from typing import Any

from PIL import Image

from label_config.shapes import Mask, region_boxes, resize_mask
from ml_backend.errors import UserError
from ml_backend.files import make_parent, new_folder
from ml_backend.photos.folders import folded, mask_names
from ml_backend.photos.reading import encode_mask, read_photo
from ml_backend.progress import Track
from round_manager.workspace.folder import Workspace
from round_manager.workspace.history import Finish, finished_labels
from round_manager.workspace.ledger import Ledger
from round_manager.workspace.records import Method, PhotoRow

FORMAT = 1
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    **{suffix: {"quality": 95, "subsampling": 0} for suffix in (".jpg", ".jpeg")},
    **{suffix: {"compression": "tiff_deflate"} for suffix in (".tif", ".tiff")},
    ".png": {"compress_level": 3},
    ".webp": {"quality": 95},
    ".bmp": {},
}


def export(workspace: Workspace, out: Path, track: Track) -> int:
    """Returns the number of photos written."""
    ledger = workspace.ledger
    finished = finished_labels(ledger.histories().values())
    if not finished:
        raise UserError("No photo is finished yet. Accept some masks, then export.")
    models = {row.number: row.model for row in ledger.rounds()}
    paths = defaultdict(list)
    for name, photo_id in ledger.paths().items():
        paths[photo_id].append(name)
    names = {photo: _file_name(photo, ledger) for photo in finished}
    masks = mask_names(list(names.values()))
    records = []
    with new_folder(out) as draft:
        for photo in track(list(finished), "Exporting"):
            finish = finished[photo]
            name, mask = names[photo], resize_mask(ledger.label(finish.label), photo.size)
            pixels, _ = read_photo(workspace.original(photo.id), full_size=True)
            target = make_parent(draft / "photos" / name)
            Image.fromarray(pixels).save(target, **SAVE_OPTIONS[target.suffix.lower()])
            make_parent(draft / "masks" / masks[name]).write_bytes(encode_mask(mask))
            records.append(
                {
                    "photo": f"photos/{name}",
                    "mask": f"masks/{masks[name]}",
                    "id": photo.id,
                    "other_paths": [path for path in paths[photo.id] if path != photo.name],
                    **_shape(mask),
                    **_provenance(finish, models),
                }
            )
        manifest = json.dumps({"format": FORMAT, "photos": records}, indent=1, ensure_ascii=False)
        (draft / "manifest.json").write_text(manifest, "utf-8")
    return len(records)


def _file_name(photo: PhotoRow, ledger: Ledger) -> str:
    """Formats that few tools read, such as HEIC, become JPEG."""
    if PurePosixPath(photo.name).suffix.lower() in SAVE_OPTIONS:
        return photo.name
    taken = ledger.photo_at(folded(f"{photo.name}.jpg"))
    return f"{photo.name}.{photo.id[:8]}.jpg" if taken else f"{photo.name}.jpg"


def _shape(mask: Mask) -> dict[str, Any]:
    boxes = [asdict(box) for box in region_boxes(mask)]
    return {"width": mask.shape[1], "height": mask.shape[0], "boxes": boxes}


def _provenance(finish: Finish, models: dict[int, str]) -> dict[str, Any]:
    made_in = finish.accepts[0].proposal.round
    return {
        "accepted_by": [look.verdict.reviewer for look in finish.accepts],
        "accepted_at": finish.accepts[-1].verdict.at,
        "round": finish.round,
        "model": None if finish.method == Method.IMPORTED else models[made_in],
        "method": finish.method,
    }
