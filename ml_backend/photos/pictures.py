"""Decode photos as upright 8-bit sRGB, and encode photos and masks."""

import hashlib
import io
import stat
import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from pi_heif import register_heif_opener
from PIL import ExifTags, Image, ImageCms, UnidentifiedImageError
from PIL.ImageFile import ImageFile

from label_config.shapes import Box, Mask, Size, bounding_box
from ml_backend.errors import UnreadablePhoto
from ml_backend.files import Cache

type Colour = tuple[int, int, int]
type Pixels = NDArray[np.uint8]
"""Height x width x 3, RGB."""

WORKING_SIDE = 1280
"""The longest side at which photos are reviewed and shown to models."""
MAX_PIXELS = 250_000_000
FORMATS = ("JPEG", "PNG", "HEIF", "TIFF", "WEBP", "BMP", "AVIF")
UNSUPPORTED = {
    f".{suffix}": kind
    for kind, suffixes in {
        "camera RAW": "3fr arw cr2 cr3 crw dng nef nrw orf pef raf raw rw2 srw x3f",
        "DICOM": "dcm dicom",
        "GIF": "gif",
        "JPEG 2000": "jp2 j2k",
        "JPEG XL": "jxl",
        "Photoshop": "psd",
    }.items()
    for suffix in suffixes.split()
}
"""Refused by suffix, because most RAW files would open as the TIFF of their thumbnail."""
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""What each EXIF orientation asks for."""
DAMAGE = (OSError, ValueError, LookupError, SyntaxError, EOFError, RuntimeError, struct.error)
"""What decoders raise."""

register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("ignore", Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.(Tiff|Jpeg)ImagePlugin")


@dataclass(frozen=True)
class Photo:
    """What a model is given: a photo at working size, decoded only if the model asks."""

    size: Size
    pixels: Callable[[], Pixels]
    cache: Cache | None = None
    """For this photo alone. Models may keep features there."""


def content_hash(path: Path) -> str:
    with _naming(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def working_size(size: Size) -> Size:
    shrink = min(1.0, WORKING_SIDE / max(size))
    return max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink))


def resize(picture: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    method = cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)


def content_window(pixels: Pixels) -> Box:
    """The photo less any black bars around it."""
    box = bounding_box(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) > 8)
    return box if min(box.width, box.height) >= 32 else Box(0, 0, pixels.shape[1], pixels.shape[0])


def looks_like_a_photo(path: Path) -> bool:
    """Whether a file whose name does not say is a photo, by its content."""
    try:
        with path.open("rb") as file:
            return file.read(132)[128:] == b"DICM" or bool(Image.open(file, formats=FORMATS))
    except UnidentifiedImageError:
        return False
    except (Image.DecompressionBombError, *DAMAGE):
        return True  # Reading it will name the cause.


def read_photo(path: Path, *, full_size: bool = False) -> tuple[Pixels, Size]:
    """The pixels, at working size unless `full_size`, and the original's upright size."""
    with _open(path) as stored:
        size, wanted = stored.size, stored.size if full_size else working_size(stored.size)
        if shrunk := wanted != size:
            stored.draft(None, wanted)
        image, profile = _as_8_bit(stored), stored.info.get("icc_profile")
        orientation = _orientation(stored)
        if shrunk:
            image = _shrink(image, wanted)
        if orientation:
            image = image.transpose(UPRIGHT[orientation])
        if profile and (transform := _to_srgb(profile, image.mode, exact=not shrunk)):
            image = transform.apply(image)
        pixels = np.array(image if image.mode == "RGB" else image.convert("RGB"))
    return pixels, size[::-1] if orientation > 4 else size


def read_as_reviewed(path: Path) -> tuple[Pixels, Size]:
    """As `read_photo`, but the very pixels of a review copy, so that a model answers alike."""
    pixels, size = read_photo(path)
    return decode_jpeg(encode_jpeg(pixels)), size


def read_upright(path: Path) -> tuple[Image.Image, bool]:
    """A picture in the mode that it was saved in, and whether its format may have altered it."""
    with _open(path) as stored:
        orientation = _orientation(stored)
        lossy = stored.format not in ("PNG", "BMP", "TIFF")
        lossy |= "jpeg" in stored.info.get("compression", "") if stored.format == "TIFF" else False
        return stored.transpose(UPRIGHT[orientation]) if orientation else stored, lossy


def read_mask(path: Path) -> Mask:
    """A mask as `encode_mask` writes it."""
    return np.asarray(read_upright(path)[0].convert("L")) > 127


def encode_jpeg(pixels: Pixels, quality: int = 95) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality, subsampling=0)
    return buffer.getvalue()


def decode_jpeg(content: bytes) -> Pixels:
    """The pixels of what `encode_jpeg` wrote."""
    return np.array(Image.open(io.BytesIO(content)))


def encode_mask(mask: Mask) -> bytes:
    """An 8-bit PNG of 0 and 255."""
    unfiltered = (cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE)
    return cv2.imencode(".png", np.multiply(mask, 255, dtype=np.uint8), unfiltered)[1].tobytes()


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation that is still to apply, or 0. Loading applies a TIFF's."""
    image.load()
    stated = image.getexif().get(ExifTags.Base.Orientation, 0)
    return int(stated) if stated in UPRIGHT else 0


def _as_8_bit(stored: ImageFile) -> Image.Image:
    """Decode as RGB, L or CMYK, with black for what is transparent."""
    image: Image.Image = stored
    deep_colour = image.mode.startswith("RGB") and any(";16" in str(t.args) for t in stored.tile)
    image.load()
    if deep_colour and 0 < np.max(np.array(image.getextrema())[:3]) < 16:
        cause = "holds 12-bit colour as 16-bit, which shows as black"
        raise UnreadablePhoto(f"{stored.filename!s} {cause}. Save it as 8-bit.")
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image)).clip(0)
        peak = float(values.max())
        bits = next((bits for bits in (8, 10, 12, 14, 16) if peak < 2**bits), 32)
        unit = image.mode == "F" and peak < 2
        values = (values * 255).round() if unit else values // 2 ** (bits - 8)
        return Image.fromarray(values.clip(max=255).astype(np.uint8))
    if image.has_transparency_data:
        rgba = image if image.mode == "RGBA" else image.convert("RGBA")
        image = Image.new("RGB", image.size)
        image.paste(rgba, mask=rgba)
    return image if image.mode in ("RGB", "L", "CMYK") else image.convert("RGB")


def _shrink(image: Image.Image, size: Size) -> Image.Image:
    """Shrink by averaging whole factors, then bilinearly, which under 2 loses no pixel."""
    if (factor := max(image.size) // max(size)) > 1:
        image = image.reduce(factor)
    values = cv2.resize(np.asarray(image), size, interpolation=cv2.INTER_LINEAR)
    return Image.frombytes(image.mode, size, values.data)


@lru_cache(maxsize=16)
def _to_srgb(profile: bytes, mode: str, *, exact: bool) -> ImageCms.ImageCmsTransform | None:
    """A profile's transform. None for a broken one, and unless `exact` for one that is sRGB."""
    srgb, flags = ImageCms.createProfile("sRGB"), ImageCms.Flags.NOCACHE  # Threads share it.
    try:
        transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB", flags=flags)
    except ImageCms.PyCMSError:
        return None
    if exact or mode != "RGB":
        return transform
    colours = (np.indices((16, 16, 16), np.uint8) * 17).reshape(3, 64, 64).transpose(1, 2, 0)
    moved = np.asarray(transform.apply(Image.fromarray(colours)), int) - colours
    return transform if np.abs(moved).max() > 1 else None


@contextmanager
def _open(path: Path) -> Iterator[ImageFile]:
    if kind := UNSUPPORTED.get(path.suffix.lower()):
        raise UnreadablePhoto(f"{path} is a {kind} file, which is not read. Save it as JPEG.")
    with _naming(path), Image.open(path, formats=FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        if not path.is_dir() and not stat.S_ISREG(path.stat().st_mode):  # Opening it may hang.
            raise UnreadablePhoto(f"{path} is a pipe or a device, not a file. Remove it.")
        yield
    except Image.DecompressionBombError as error:
        limit = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
        raise UnreadablePhoto(f"{path} is {limit}. Save a smaller copy.") from error
    except UnidentifiedImageError as error:
        cause = "is not a picture of a kind that can be read"
        raise UnreadablePhoto(f"{path} {cause}. Save it as 8-bit JPEG or PNG.") from error
    except MemoryError as error:
        raise UnreadablePhoto(f"{path} does not fit in memory. Save a smaller copy.") from error
    except PermissionError as error:
        raise UnreadablePhoto(f"{path} may not be read. Change its permissions.") from error
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise UnreadablePhoto(f"{path} cannot be read ({cause}). Copy it again.") from error
