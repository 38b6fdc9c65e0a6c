"""Decode photos as upright 8-bit sRGB, and masks as booleans."""

import hashlib
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from label_config.shapes import Mask, Size
from ml_backend.errors import UnreadablePhoto

Pixels: TypeAlias = NDArray[np.uint8]
"""Height x width x 3, RGB."""

WORKING_SIDE = 1280
"""The longest side at which photos are reviewed and shown to models."""
MAX_PIXELS = 250_000_000
FORMATS = ("JPEG", "PNG", "HEIF", "TIFF", "WEBP", "BMP", "AVIF")

register_heif_opener()
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
warnings.simplefilter("ignore", Image.DecompressionBombWarning)


@dataclass(frozen=True)
class Photo:
    """What a model is given: a photo at working size, decoded only if the model asks."""

    size: Size
    pixels: Callable[[], Pixels]
    cache: Path | None = None
    """A folder for this photo alone, where models may keep features."""


def content_hash(path: Path) -> str:
    with _naming(path), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def working_size(size: Size) -> Size:
    shrink = min(1.0, WORKING_SIDE / max(size))
    return max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink))


def resize(picture: NDArray[np.uint8], size: Size) -> NDArray[np.uint8]:
    method = cv2.INTER_AREA if size[0] < picture.shape[1] else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(picture, size, interpolation=method), np.uint8)


def read_photo(path: Path, *, full_size: bool = False) -> tuple[Pixels, Size]:
    """The pixels, at working size unless `full_size`, and the original's upright size."""
    with _open(path) as image:
        turned = image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        size = image.size[::-1] if turned and image.format != "TIFF" else image.size
        wanted = size if full_size else working_size(size)
        if wanted != size:
            image.draft(None, working_size(image.size))
        pixels = np.array(_as_srgb(ImageOps.exif_transpose(image)))
    return (pixels if pixels.shape[1::-1] == wanted else resize(pixels, wanted)), size


def read_mask(path: Path) -> Mask:
    """A mask saved as 0/1, 0/255, RGB, palette or on a transparent ground."""
    with _open(path) as stored:
        image = ImageOps.exif_transpose(stored)
        if image.mode in ("1", "L", "I", "I;16"):
            values = np.asarray(image).astype(np.int32)
        else:
            rgba = np.asarray(image.convert("RGBA"))
            values = rgba[..., 3] if rgba[..., 3].min() < 128 else rgba[..., :3].max(2)
            if image.mode == "P" and values.min() > 15:  # No black, so entry 0 is the ground.
                return np.asarray(image) > 0
    # Values up to 15 are class numbers. Larger ones are brightness, which fades at an edge.
    peak = int(values.max())
    return np.asarray(values > (peak // 2 if peak > 15 else 0))


def encode_jpeg(pixels: Pixels, quality: int = 95) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(pixels).save(buffer, "JPEG", quality=quality, subsampling=0)
    return buffer.getvalue()


def encode_mask(mask: Mask) -> bytes:
    """An 8-bit PNG of 0 and 255."""
    return cv2.imencode(".png", mask.astype(np.uint8) * 255)[1].tobytes()


def _as_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black"), image.convert("RGBA"))
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGB")
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")  # type: ignore[return-value]
        except ImageCms.PyCMSError:
            pass  # Browsers too show a photo with a broken profile as sRGB.
    return image.convert("RGB")


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    with _naming(path), Image.open(path, formats=FORMATS) as image:
        if image.width * image.height > MAX_PIXELS:
            raise Image.DecompressionBombError
        yield image


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except Image.DecompressionBombError as error:
        limit = f"over the limit of {MAX_PIXELS // 10**6} megapixels"
        raise UnreadablePhoto(f"{path} is {limit}. Save a smaller copy.") from error
    except UnidentifiedImageError as error:
        raise UnreadablePhoto(f"{path} is not a picture. Save it as JPEG or PNG.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise UnreadablePhoto(f"{path} cannot be read ({cause}). Copy it again.") from error
