"""Write the finished photos, their labels, a manifest and a data card, all or nothing."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

from label_config.labels import regions_of, resize_label
from ml_backend.errors import UserError
from ml_backend.files import new_folder
from ml_backend.measuring.scales import Candidates
from ml_backend.measuring.sizes import measure_regions
from ml_backend.progress import Say, Track
from ml_backend.threads import in_parallel
from round_manager.exports import coco, csv, png, voc, yolo
from round_manager.exports.card import data_card, patient_claim
from round_manager.exports.entries import Entry, disguised, divided, finished_entries
from round_manager.exports.formats import Format
from round_manager.exports.photos import write_photo
from round_manager.exports.splits import Split
from round_manager.exports.writer import Writer
from round_manager.results.courses import courses_of, gaps
from round_manager.workspace.drafts import drafting
from round_manager.workspace.folder import Workspace
from round_manager.workspace.lookup import photo_with_id
from round_manager.workspace.photo_files import DamagedPhoto
from round_manager.workspace.pseudonyms import Pseudonyms
from round_manager.workspace.scales import Scales

FORMAT = 1
WRITERS: dict[Format, type[Writer]] = {
    Format.PNG: png.Png,
    Format.COCO: coco.Coco,
    Format.YOLO: yolo.Yolo,
    Format.VOC: voc.Voc,
    Format.CSV: csv.Csv,
}


def export(
    workspace: Workspace,
    out: Path,
    track: Track,
    warn: Say,
    form: Format | None = None,
    split: Split | None = None,
    pseudonymous: bool = False,
) -> int:
    """Write the data set as `out`, and return the number of photos in it."""
    form = form or Format(workspace.task.export_format)
    entries = finished_entries(workspace, warn)
    if split:  # Before any photo is left out, so that every format gets the same split.
        entries = divided(workspace, entries, split)
    entries, notes = _fitting(entries, form)
    if split:
        notes += _empty_parts(entries, split)
    with drafting(workspace, out), new_folder(out) as draft:
        if pseudonymous:
            entries = disguised(entries, pseudonyms := Pseudonyms(workspace))
            pseudonyms.write_key()
        writer = WRITERS[form](draft, workspace.task, entries, courses_of(workspace.ledger))
        written = list(in_parallel(partial(_write, workspace, writer), entries, track, "Exporting"))
        writer.entries, records = [entry for entry, _ in written], [each for _, each in written]
        writer.finish()
        manifest = {
            "format": FORMAT,
            "task": workspace.task.name,
            "layout": form,
            "photos": records,
        }
        writer.write_json("manifest.json", manifest, indent=1)
        regions = [len(record["boxes"]) for record in records]
        card = data_card(workspace, writer, regions, split, pseudonymous, notes)
        writer.write("DATA_CARD.md", card.encode())
    if split and not all(entry.details.patient for entry in entries):
        notes.append(patient_claim(entries))
    if writer.measures:
        areas = {entry.photo: entry.measurement.area_mm2 for entry in writer.entries}
        notes += gaps(writer.courses, areas, areas)
    for note in notes:
        warn(note)
    return len(records)


def _write(workspace: Workspace, writer: Writer, entry: Entry) -> tuple[Entry, dict[str, Any]]:
    """Write one photo's files. Returns its entry, measured, and its record."""
    label = resize_label(workspace.ledger.label(entry.label), entry.size)
    regions, path = regions_of(label), writer.photo_path(entry)
    if not workspace.has_original(entry.photo):
        raise DamagedPhoto(photo_with_id(workspace.ledger, entry.photo).name)
    write_photo(workspace.original(entry.photo), writer.folder / path)
    candidates = Scales(workspace).candidates(entry.photo)
    if writer.measures or candidates != Candidates():  # Which scale holds depends on the label.
        measurement = measure_regions(regions, entry.size, candidates, entry.located)
        entry = replace(entry, measurement=measurement)
    return entry, {
        "photo": path,
        **writer.add(entry, label, regions),
        "id": entry.id,
        "other_paths": entry.other_paths,
        **entry.facts,
        "boxes": [asdict(region.box) for region in regions],
    }


def _fitting(entries: list[Entry], form: Format) -> tuple[list[Entry], list[str]]:
    """The entries that the format can hold without calling an ulcer healthy, and a note on it."""
    located = [entry for entry in entries if entry.located]
    if len(located) == len(entries):
        return entries, []
    fact = f"{len(entries) - len(located)} of {len(entries)} photos show an ulcer but have no box"
    if WRITERS[form].holds_diagnosis:
        return entries, [f"{fact}. They are not negatives: go by their diagnosis."]
    cause = f"{fact}, so {form} would show them as healthy"
    if not located:
        raise UserError(f"{cause}. Use the format coco or csv.")
    return located, [f"{cause}. They are left out; coco and csv keep them."]


def _empty_parts(entries: Sequence[Entry], split: Split) -> list[str]:
    filled = {entry.split for entry in entries}
    return [
        f"The {part} part is empty: there are too few patients and unlike photos."
        for part in split.percent
        if part not in filled
    ]
