import io
import os
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from PIL import Image, ImageCms

from ml_backend.errors import UnreadablePhoto
from ml_backend.photos.duplicates import split_groups, thumbnail
from ml_backend.photos.pictures import (
    content_hash,
    encode_jpeg,
    encode_mask,
    read_mask,
    read_photo,
    resize,
)
from round_manager.samples import draw_sample

PIXELS, MASK = draw_sample(1, (320, 200))
STORED = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}
SRGB = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


def save_turned(path, image, orientation, **options):
    exif = Image.Exif()
    exif[0x0112] = orientation
    image.transpose(STORED[orientation]).save(path, exif=exif.tobytes(), **options)
    return path


FORMS = {
    "plain.jpg": {"quality": 95},
    "progressive.JPG": {"quality": 95, "progressive": True},
    "two.jpeg": {"format": "MPO", "save_all": True, "append_images": [Image.new("RGB", (8, 8))]},
    "a.png": {"compress_level": 1},
    "a.webp": {"quality": 95},
    "plain.tif": {},
    "packed.tiff": {"compression": "tiff_lzw"},
    "a.heic": {"quality": 80, "enc_params": {"preset": "ultrafast"}},
    "a.avif": {"quality": 90, "speed": 10},
    "misnamed.jpg": {"format": "PNG", "compress_level": 1},
}


@pytest.mark.parametrize("name", FORMS)
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_reads_upright(tmp_path, orientation, name):
    path = save_turned(tmp_path / name, Image.fromarray(PIXELS), orientation, **FORMS[name])
    pixels, size = read_photo(path)
    assert size == (320, 200)
    assert difference(pixels, PIXELS) < 4


@pytest.mark.parametrize("mode", ["L", "RGBA", "CMYK"])
@pytest.mark.parametrize("orientation", [3, 6])
def test_turned_tiffs_read_upright_as_photos_and_as_masks(tmp_path, mode, orientation):
    image = Image.fromarray(MASK).convert(mode)
    path = save_turned(tmp_path / "a.tif", image, orientation)
    assert np.array_equal(read_photo(path)[0][..., 0] > 0, MASK)
    assert np.array_equal(read_mask(path), MASK)


@pytest.mark.parametrize(
    ("name", "mode"), [("a.jpg", "RGB"), ("a.jpg", "CMYK"), ("a.jpg", "L"), ("a.tif", "RGB")]
)
def test_a_large_turned_photo_is_reduced_and_reports_its_full_size(tmp_path, name, mode):
    large = Image.fromarray(resize(PIXELS, (2881, 1801))).convert(mode)
    path = save_turned(tmp_path / name, large, 6)
    pixels, size = read_photo(path)
    assert (pixels.shape, size) == ((800, 1280, 3), (2881, 1801))
    assert difference(pixels, resize(np.asarray(large.convert("RGB")), (1280, 800))) < 3
    assert read_photo(path, full_size=True)[0].shape == (1801, 2881, 3)


@pytest.mark.parametrize("size", [(320, 200), (1600, 1000)])
@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_a_colour_profile_is_applied_from_several_threads(tmp_path, size, suffix):
    red_is_blue = SRGB.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    pixels, paths = resize(PIXELS, size), [tmp_path / f"{name}{suffix}" for name in "ab"]
    Image.fromarray(pixels).save(paths[0], icc_profile=SRGB)
    Image.fromarray(pixels[..., ::-1]).save(paths[1], icc_profile=red_is_blue)
    with ThreadPoolExecutor(4) as pool:
        for read, _ in pool.map(read_photo, paths * 2):
            assert difference(resize(read, (320, 200)), PIXELS) < 4


def test_a_photo_within_working_size_keeps_its_pixels(tmp_path):
    pixels = resize(PIXELS, (1280, 37))
    Image.fromarray(pixels).save(tmp_path / "a.png")
    assert np.array_equal(read_photo(tmp_path / "a.png")[0], pixels)


@pytest.mark.parametrize(
    ("name", "dtype", "factor"),
    [
        ("16.png", np.uint16, 257),
        ("16.tif", ">u2", 257),
        ("12.tif", np.uint16, 16),
        ("32.tif", np.int32, 256),
        ("unit.tif", np.float32, 1 / 255),
        ("float.tif", np.float32, 1),
    ],
)
def test_deep_grey_reads_as_its_8_bit_form(tmp_path, name, dtype, factor):
    grey = PIXELS[..., 0]
    Image.fromarray((grey.astype(float) * factor).astype(dtype)).save(tmp_path / name)
    assert np.array_equal(read_photo(tmp_path / name)[0], np.dstack([grey] * 3))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_deep_colour_is_read_or_named(tmp_path, suffix):
    path, deep = tmp_path / f"deep{suffix}", PIXELS[..., ::-1].astype(np.uint16)
    cv2.imwrite(str(path), deep * 257)
    assert np.array_equal(read_photo(path)[0], PIXELS)
    cv2.imwrite(str(path), deep * 16)
    with pytest.raises(UnreadablePhoto, match="12-bit colour"):
        read_photo(path)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("exif", [b"Exif\0\0junk", b"Exif\0\0II*\0\x08\0\0\0\xff\xff"])
def test_a_jpeg_with_damaged_exif_is_still_read(tmp_path, exif):
    Image.fromarray(PIXELS).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert difference(read_photo(tmp_path / "a.jpg")[0], PIXELS) < 4


def test_alpha_and_colour_space_do_not_matter(tmp_path):
    image = Image.fromarray(PIXELS)
    image.quantize().save(tmp_path / "palette.png")
    image.convert("LAB").save(tmp_path / "lab.tif")
    image.convert("RGBA").save(tmp_path / "alpha.png")
    image.convert("CMYK").save(tmp_path / "print.jpg", quality=98)
    image.save(tmp_path / "profile.png", icc_profile=SRGB)
    image.save(tmp_path / "broken-profile.png", icc_profile=b"not a profile")
    for path in tmp_path.iterdir():
        assert difference(read_photo(path)[0], PIXELS) < 3, path


def encoded(suffix, pixels=PIXELS):
    return cv2.imencode(suffix, pixels)[1].tobytes()


UNREADABLE = {
    "cut.jpg": (encode_jpeg(PIXELS)[:4000], "truncated"),
    "cut.png": (encoded(".png")[:4000], "truncated"),
    "cut.webp": (encoded(".webp")[:400], "cannot be read"),
    "empty.jpg": (b"", "not a picture"),
    "text.heic": (b"text", "not a picture"),
    "float.tif": (encoded(".tif", PIXELS.astype(np.float32)), "Save it as 8-bit"),
    "thumbnail.NEF": (encoded(".tif"), "camera RAW"),
    "scan.dcm": (bytes(128) + b"DICM", "DICOM"),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_an_unreadable_photo_is_named(tmp_path, name):
    content, cause = UNREADABLE[name]
    (tmp_path / name).write_bytes(content)
    with pytest.raises(UnreadablePhoto, match=rf"{name}.*{cause}"):
        read_photo(tmp_path / name)


CAPPED = """
import resource, sys, pathlib, psutil
from ml_backend.errors import UnreadablePhoto
from ml_backend.photos.pictures import read_photo
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 100 * 2**20,) * 2)
for path in sys.argv[1:]:
    try:
        print(read_photo(pathlib.Path(path))[1])
    except UnreadablePhoto as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="RLIMIT_AS")
def test_under_a_memory_cap_48_megapixels_are_read_and_too_many_are_refused(tmp_path):
    Image.new("RGB", (8064, 6048), "red").save(tmp_path / "phone.jpg")
    Image.new("1", (20_000, 13_000)).save(tmp_path / "huge.png", compress_level=1)
    stated, bmp = struct.pack(">HH", 200, 320), encoded(".bmp")
    (tmp_path / "huge.jpg").write_bytes(encode_jpeg(PIXELS).replace(stated, b"\xf0\0" * 2, 1))
    (tmp_path / "large.bmp").write_bytes(bmp[:18] + struct.pack("<ii", 9000, 9000) + bmp[26:])
    names = ["phone.jpg", "huge.png", "huge.jpg", "large.bmp"]
    command = [sys.executable, "-c", CAPPED, *(tmp_path / name for name in names)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    assert lines[0] == "(8064, 6048)"
    assert "250 megapixels" in lines[1] and "250 megapixels" in lines[2]
    assert "does not fit in memory" in lines[3]


def test_a_mask_is_written_as_0_and_255():
    image = Image.open(io.BytesIO(encode_mask(MASK.T)))
    assert image.mode == "L"
    assert np.array_equal(image, MASK.T * 255)


def test_copies_of_a_photo_fall_in_one_group():
    copies = [PIXELS, resize(PIXELS, (160, 100)), np.rot90(PIXELS), (PIXELS * 0.8).astype(np.uint8)]
    other = np.random.default_rng(0).integers(0, 255, (24, 24, 3), np.uint8)
    groups = split_groups([thumbnail(pixels.copy()) for pixels in [*copies, other]])
    assert len(set(groups[:4])) == 1 and groups[4] != groups[0]


def test_copies_are_found_among_thousands_and_by_their_names():
    rng = np.random.default_rng(0)
    small = [resize(each, (12, 12)) for each in rng.integers(0, 256, (3000, 5, 5, 3), np.uint8)]
    copies = [
        np.rot90(each * 0.9 + rng.normal(10, 2, each.shape)).clip(0, 255) for each in small[:100]
    ]
    thumbnails = [each.astype(np.uint8).tobytes() for each in (*small, *copies)]
    names = ["x_jpg.rf.1a.jpg", "valid/x_jpg.rf.2b.jpg", "x.jpg", "y.png", "y_aug3.png", "y_2.png"]
    groups = split_groups(thumbnails, names=enumerate(names, 200))
    assert groups[:100] == groups[3000:] and len(set(groups)) == 3000 - 3
    assert groups[200] == groups[201] == groups[202] and groups[203] == groups[204]


def test_a_pipe_is_named_and_not_opened(tmp_path):
    os.mkfifo(tmp_path / "b.jpg")
    for read in (read_photo, content_hash):
        with pytest.raises(UnreadablePhoto, match="pipe"):
            read(tmp_path / "b.jpg")
