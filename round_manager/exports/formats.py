"""The formats in which a data set can be written."""

from enum import StrEnum


class Format(StrEnum):
    PNG = "png"
    COCO = "coco"
    YOLO = "yolo"
    VOC = "voc"
    CSV = "csv"
