"""Write a photo upright, in sRGB and without metadata."""

import re
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, JpegImagePlugin

from ml_backend.files import make_parent
from ml_backend.photos.pictures import read_photo

JPEG = (".jpg", ".jpeg")
SAVE_OPTIONS: dict[str, dict[str, Any]] = {
    **{suffix: {"quality": 95, "subsampling": 0} for suffix in JPEG},
    **{suffix: {"compression": "tiff_deflate"} for suffix in (".tif", ".tiff")},
    ".png": {"compress_level": 1},
    ".webp": {"quality": 95, "method": 0},
    ".bmp": {},
}
HEADER = b"\xff\xd8\xff\xe0\x00\x10JFIF\x00\x01\x01\x00\x00\x01\x00\x01\x00\x00"
MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
SCAN, END = b"\xff\xda", b"\xff\xd9"
FIRST_METADATA = b"\xff\xe0"
"""Markers from here up hold applications' data and comments."""


def write_photo(original: Path, target: Path) -> None:
    suffix = make_parent(target).suffix.lower()
    if suffix in JPEG and _is_plain_jpeg(original) and (bare := _stripped(original.read_bytes())):
        target.write_bytes(bare)
    else:
        Image.fromarray(read_photo(original, full_size=True)[0]).save(
            target, **SAVE_OPTIONS[suffix]
        )


def _is_plain_jpeg(path: Path) -> bool:
    """Whether it looks the same without its metadata, and so need not be encoded again."""
    try:
        with JpegImagePlugin.JpegImageFile(path) as image:
            return (
                [channel[0] for channel in image.layer] == [1, 2, 3]
                and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
                and not image.info.get("icc_profile")
                and image.info.get("adobe_transform", 1) == 1
            )
    except OSError, SyntaxError, ValueError:
        return False


def _stripped(content: bytes) -> bytes | None:
    """The tables and scans alone, up to the first picture's end. None if it has no end."""
    kept, marker = [HEADER], MARKER.search(content, 2)
    while marker and marker[0] != END:
        end = marker.end() + int.from_bytes(content[marker.end() : marker.end() + 2])
        following = MARKER.search(content, end)
        if marker[0] == SCAN and following:
            end = following.start()
        if marker[0] < FIRST_METADATA:
            kept.append(content[marker.start() : end])
        marker = following
    return b"".join([*kept, END]) if marker else None
