"""The data card: what an export holds and where its labels came from."""

from collections import Counter
from collections.abc import Iterable, Sequence

from round_manager.exports.entries import Entry
from round_manager.exports.splits import PARTS, Split
from round_manager.exports.writer import Writer
from round_manager.workspace.folder import Workspace
from round_manager.workspace.records import SIMULATED, now


def data_card(
    workspace: Workspace,
    writer: Writer,
    regions: Sequence[int],
    split: Split | None,
    pseudonymous: bool,
    notes: Sequence[str],
) -> str:
    """The card, as Markdown. `regions` counts the wounds on each of the writer's entries."""
    entries, thing, settings = writer.entries, writer.category, workspace.ledger.settings()
    origins = [entry.provenance for entry in entries]
    negatives = sum(e.located and not count for e, count in zip(entries, regions, strict=True))
    patients = {entry.details.patient.casefold() for entry in entries if entry.details.patient}
    reviewers = {name for entry in entries for name in entry.reviewers}
    counts = {
        "Photos": len(entries),
        f"Photos with no {thing} (negatives)": negatives,
        f"{thing.capitalize()} regions": sum(regions),
        "Patients named in the sheet": len(patients),
        "Photos with a scale": sum(bool(entry.measurement.scale) for entry in entries),
        "Reviewers": len(reviewers - {SIMULATED}),
        "Accepts that a label needs": settings.reviewers,
        "Disputed photos that a judge settled": sum(bool(origin.settled_by) for origin in origins),
        "Imported labels with no review here": sum(not entry.reviewers for entry in entries),
    }
    blocks = [f"# Data card: {thing} photos", f"Exported by Wound Rounds on {now()[:10]}."]
    if simulated := sum(SIMULATED in origin.accepted_by for origin in origins):
        blocks.append(
            f"**Simulated.** The verdicts on {simulated} of the {len(entries)} photos came from "
            "the simulated reviewer, a program, and not from a clinician."
        )
    if workspace.task.caution:
        blocks.append(workspace.task.caution)
    blocks += ["## Contents", f"{writer.layout} `manifest.json` has a record for each photo."]
    blocks += [_table(("", "Count"), counts.items()), *notes]
    if split:
        sizes = Counter(entry.split for entry in entries)
        rows = ((part, f"{split.percent.get(part, 0)}%", sizes[part]) for part in PARTS)
        blocks += [
            "## Split",
            f"Seed {split.seed}. Near-duplicates, and copies that are named as augmented, are in "
            f"one part. {patient_claim(entries)} "
            "The models below may have been trained on any part, so do not test them on it.",
            _table(("Part", "Asked for", "Photos"), rows),
        ]
    blocks += [
        "## How the labels were made",
        "A label counts once it is accepted, as a model proposed it or after a correction. "
        "Labels accepted as proposed share that model's habits, so its scores on them are "
        "optimistic. Imported labels were taken as they came, unless they were reopened.",
        _table(("Method", "Photos"), Counter(origin.method for origin in origins).most_common()),
    ]
    if models := Counter(origin.model for origin in origins if origin.model):
        terms = {model: workspace.models.card(model).terms for model in models}
        used = ((model, count, terms[model]) for model, count in models.items())
        blocks += ["## Models", _table(("Model", "Photos", "Terms"), used)]
    names = (
        "File, patient and wound names are pseudonyms, whose key stays in the workspace. Dates, "
        "groups, species and reviewers' names are real."
        if pseudonymous
        else "File, patient and wound names are the real ones."
    )
    blocks += [
        "## Privacy",
        f"Photos are upright, in sRGB, and carry no GPS or camera metadata. {names} "
        "Faces, tattoos and labels in the photos themselves are not hidden.",
    ]
    return "\n\n".join(blocks) + "\n"


def patient_claim(entries: Sequence[Entry]) -> str:
    """What a split can say of patients: only a sheet tells whose a photo is."""
    if not (nameless := sum(not entry.details.patient for entry in entries)):
        return "Each patient is in one part."
    fix = "one patient may be in several parts. To prevent that, name them with 'add --sheet'."
    if nameless == len(entries):
        return f"No patients are named, so {fix}"
    return f"{nameless} of the {len(entries)} photos have no patient, so {fix}"


def _table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def line(cells: Sequence[object]) -> str:
        texts = (" ".join(str(cell).split()).replace("|", "\\|") for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join(map(line, [head, ["---"] * len(head), *rows]))
