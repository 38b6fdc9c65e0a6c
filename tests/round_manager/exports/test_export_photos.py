import io

import numpy as np
import pytest
from exporting import SIZE, disc, exported, picture, workspace_with
from PIL import Image, ImageCms

from ml_backend.errors import UnreadablePhoto
from ml_backend.photos.pictures import read_photo
from round_manager.exports.formats import Format
from round_manager.exports.photos import write_photo

Turn = Image.Transpose
STORED = {
    2: Turn.FLIP_LEFT_RIGHT,
    3: Turn.ROTATE_180,
    4: Turn.FLIP_TOP_BOTTOM,
    5: Turn.TRANSPOSE,
    6: Turn.ROTATE_90,
    7: Turn.TRANSVERSE,
    8: Turn.ROTATE_270,
}


def from_a_phone(pixels, orientation=1, **options):
    """With SECRET in its EXIF, GPS, XMP and comment, and in a video that trails the picture."""
    image, exif = Image.fromarray(pixels), Image.Exif()
    exif[0x0112], exif[0x010F], exif.get_ifd(0x8825)[18] = orientation, "SECRET", "SECRET"
    image = image.transpose(STORED[orientation]) if orientation in STORED else image
    image.save(file := io.BytesIO(), "JPEG", exif=exif, xmp=b"SECRET", comment="SECRET", **options)
    return file.getvalue() + b"SECRET\xff\xd9"


@pytest.mark.parametrize("form", Format)
def test_every_orientation_lines_up_with_its_label(form, tmp_path):
    mask = disc(20, 15, 12)
    pixels = np.dstack([mask * np.uint8(255)] * 3)
    files = {f"{n}.jpg": from_a_phone(pixels, n) for n in range(1, 9)}
    workspace = workspace_with(tmp_path, dict.fromkeys(files, mask), files)
    records = exported(workspace, tmp_path / "out", form)
    assert len(records) == 8
    for record in records.values():
        path = tmp_path / "out" / record["photo"]
        assert np.array_equal(np.asarray(Image.open(path))[..., 0] > 128, mask)
        assert record["boxes"] == [{"x": 8, "y": 3, "width": 25, "height": 25}]
        assert b"SECRET" not in path.read_bytes()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_blocks": 2}])
def test_an_upright_jpeg_loses_its_metadata_and_nothing_else(options, tmp_path):
    (original := tmp_path / "original").write_bytes(from_a_phone(picture(0), **options))
    write_photo(original, out := tmp_path / "out.jpg")
    assert b"SECRET" not in out.read_bytes()
    assert np.array_equal(Image.open(out), Image.open(original))


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".bmp"])
@pytest.mark.parametrize(
    "options",
    [
        {"keep_rgb": True},
        {"icc_profile": ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()},
    ],
)
def test_other_photos_are_encoded_again_as_they_are_shown(options, suffix, tmp_path):
    (original := tmp_path / "original").write_bytes(from_a_phone(picture(0), **options))
    write_photo(original, out := tmp_path / f"out{suffix}")
    written = Image.open(out)
    assert written.size == SIZE and not written.info.get("icc_profile")
    assert np.abs(np.asarray(written, int) - read_photo(original)[0]).mean() < 3
    assert b"SECRET" not in out.read_bytes()


def test_a_file_that_is_cut_short_is_not_passed_on(tmp_path):
    (original := tmp_path / "original").write_bytes(from_a_phone(picture(0))[:-500])
    with pytest.raises(UnreadablePhoto):
        write_photo(original, tmp_path / "out.jpg")
