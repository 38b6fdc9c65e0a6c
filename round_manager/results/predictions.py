"""What `predict` writes: masks, and a table of measurements that nobody has reviewed."""

from pathlib import Path
from typing import Any

from ml_backend.batch import Extras, predict_folder
from ml_backend.files import new_folder
from ml_backend.measuring.references import Reference
from ml_backend.measuring.scales import Candidates, tally
from ml_backend.models.store import read_card
from ml_backend.progress import Say, Track
from ml_backend.registry import load_model
from ml_backend.tasks import Task
from round_manager.results.courses import find_courses, gaps
from round_manager.results.table import PHOTOS, Row, photos_csv
from round_manager.sheets.details import Details
from round_manager.sheets.study import Description


def write_predictions(
    task: Task[Any],
    model: Path,
    photos: dict[str, Path],
    told: Description,
    out: Path,
    probabilities: bool,
    outlines: bool,
    track: Track,
    warn: Say,
) -> str:
    """Write the folder `out`, all or nothing. Returns what to tell the user."""
    details = {name: told.details.get(name, Details()) for name in photos}
    version, courses, rows = read_card(model).version, find_courses(details), {}

    def scale_of(name: str) -> Candidates:
        if given := details[name].pixels_per_cm:
            return Candidates.of_sheet(given)
        return (told.reference or Reference()).find(photos[name])

    with new_folder(out) as draft:
        extras = Extras(probabilities, outlines, scale_of)
        found = predict_folder(task, load_model(model, task), photos, draft, extras, track, warn)
        for name, (record, measurement) in found.items():
            more = {} if task.has_masks else {"diagnosis": record["diagnosis"]}
            more |= {"reviewed": "no", "model": version, "score": round(record["score"], 3)}
            rows[name] = Row(name, details[name], measurement, more)
        (draft / PHOTOS).write_bytes(photos_csv(rows, courses, task.has_masks))
    for gap in gaps(courses, {name: row.measurement.area_mm2 for name, row in rows.items()}, rows):
        warn(gap)
    scales = tally((row.measurement.scale, row.measurement.doubt) for row in rows.values())
    advice = f"{PHOTOS} is in pixels; --scale gives mm."
    return f"Wrote {len(rows)} predictions by {version} to {out}.\n{scales or advice}"
