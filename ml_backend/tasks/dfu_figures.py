"""The DFU paper's figures, from scikit-learn and pycocotools. Ulcer is the positive class."""

import contextlib
import io
import math
import warnings
from collections.abc import Sequence
from dataclasses import astuple
from typing import Any

from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from sklearn import metrics

from label_config.labels import Finding
from label_config.shapes import Box
from ml_backend.models.interface import Proposal
from ml_backend.models.metrics import matched_ious

Pairs = Sequence[tuple[Proposal[Finding], Finding]]


def figures(pairs: Pairs) -> dict[str, Any]:
    """The figures of proposals against their references. One that is undefined is None."""
    truth, said = [t.ulcer for _, t in pairs], [p.label.ulcer for p, _ in pairs]
    both, varied = len(set(truth)) == 2, len(set(said)) == 2
    located = [(proposal, reference) for proposal, reference in pairs if reference.located]
    boxes = sum(len(reference.boxes) for _, reference in located)
    shared = sum(sum(matched_ious(p.label.boxes, t.boxes)) for p, t in located)
    with warnings.catch_warnings(action="ignore"):
        counts = metrics.confusion_matrix(truth, said, labels=[False, True]).ravel().tolist()
        values = {
            "accuracy": metrics.accuracy_score(truth, said),
            "sensitivity": metrics.recall_score(truth, said, zero_division=math.nan),
            "specificity": metrics.recall_score(truth, said, pos_label=0, zero_division=math.nan),
            "precision": metrics.precision_score(truth, said, zero_division=math.nan),
            "f1": metrics.f1_score(truth, said, zero_division=math.nan),
            "mcc": metrics.matthews_corrcoef(truth, said) if both and varied else math.nan,
            "kappa": metrics.cohen_kappa_score(truth, said) if both else math.nan,
            "auc": metrics.roc_auc_score(truth, [p.chance for p, _ in pairs]) if both else math.nan,
            "map_50": _average_precision(located) if boxes else math.nan,
            "iou": shared / boxes if boxes else math.nan,
        }
    names = ("true_healthy", "false_ulcer", "false_healthy", "true_ulcer")
    return {
        **{name: None if math.isnan(v) else round(float(v), 4) for name, v in values.items()},
        "confusion": dict(zip(names, counts, strict=True)),
    }


def _average_precision(pairs: Pairs) -> float:
    """COCO's average precision, at IoU 0.5."""

    def as_coco(photos: list[Sequence[tuple[Box, float]]]) -> COCO:
        boxes = [(photo, box, score) for photo, each in enumerate(photos) for box, score in each]
        coco, shared = COCO(), {"category_id": 1, "iscrowd": 0, "area": 1}
        coco.dataset = {
            "images": [{"id": photo} for photo in range(len(photos))],
            "categories": [{"id": 1}],
            "annotations": [
                {"id": n, "image_id": photo, "bbox": list(astuple(box)), "score": score, **shared}
                for n, (photo, box, score) in enumerate(boxes, 1)
            ],
        }
        coco.createIndex()
        return coco

    with contextlib.redirect_stdout(io.StringIO()):
        references = as_coco([[(box, 1.0) for box in truth.boxes] for _, truth in pairs])
        scorer = COCOeval(references, as_coco([proposal.boxes for proposal, _ in pairs]), "bbox")
        scorer.params.iouThrs, scorer.params.areaRng = [0.5], scorer.params.areaRng[:1]
        scorer.evaluate()
        scorer.accumulate()
    return float(scorer.eval["precision"][..., -1].mean())
