import io

import numpy as np
import pytest
from PIL import Image, ImageCms

from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.photos.folders import find_masks, find_photos, mask_names
from ml_backend.photos.likeness import split_groups, thumbnail
from ml_backend.photos.reading import encode_jpeg, read_mask, read_photo, resize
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


def difference(first, second):
    return np.abs(first.astype(int) - second).mean()


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".heic"])
@pytest.mark.parametrize("orientation", STORED)
def test_every_orientation_reads_upright(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(PIXELS).transpose(STORED[orientation])
    stored.save(path := tmp_path / f"turned{suffix}", exif=exif.tobytes(), quality=95)
    pixels, size = read_photo(path)
    assert size == (320, 200)
    assert difference(pixels, PIXELS) < 4


def test_a_large_turned_photo_is_reduced_and_reports_its_full_size(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    large = Image.fromarray(resize(PIXELS, (3200, 2000))).transpose(STORED[6])
    large.save(tmp_path / "large.jpg", exif=exif)
    pixels, size = read_photo(tmp_path / "large.jpg")
    assert (pixels.shape, size) == ((800, 1280, 3), (3200, 2000))
    assert difference(resize(pixels, (320, 200)), PIXELS) < 4


def test_bit_depth_alpha_and_colour_space_do_not_matter(tmp_path):
    image, grey = Image.fromarray(PIXELS), PIXELS[..., 1]
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    image.convert("RGBA").save(tmp_path / "alpha.png")
    image.convert("CMYK").save(tmp_path / "print.jpg", quality=98)
    image.save(tmp_path / "profile.png", icc_profile=srgb)
    image.save(tmp_path / "broken-profile.png", icc_profile=b"not a profile")
    for path in tmp_path.iterdir():
        assert difference(read_photo(path)[0], PIXELS) < 3, path
    Image.fromarray(grey.astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert np.array_equal(read_photo(tmp_path / "deep.png")[0][..., 0], grey)


@pytest.mark.parametrize(
    ("content", "cause"),
    [(encode_jpeg(PIXELS)[:4000], "truncated"), (b"", "not a picture"), (b"text", "not a picture")],
    ids=["cut short", "empty", "text"],
)
def test_an_unreadable_photo_is_named(tmp_path, content, cause):
    (tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(UnreadablePhoto, match=rf"bad\.jpg.*{cause}"):
        read_photo(tmp_path / "bad.jpg")


def test_a_photo_over_the_limit_is_refused_from_its_header(tmp_path):
    Image.new("1", (20_000, 13_000)).save(buffer := io.BytesIO(), "PNG")
    (tmp_path / "huge.png").write_bytes(buffer.getvalue()[:200])
    with pytest.raises(UnreadablePhoto, match="250 megapixels"):
        read_photo(tmp_path / "huge.png")


def test_masks_read_the_same_however_they_were_saved(tmp_path):
    ones = MASK.astype(np.uint8)
    palette = Image.fromarray(ones).convert("P")
    palette.putpalette([0, 0, 0, 128, 0, 0])
    tinted = palette.copy()
    tinted.putpalette([68, 1, 84, 253, 231, 37])
    forms = [ones, ones * 255, MASK, ones.astype(np.uint16) * 65535]
    forms += [np.dstack([ones * 200, ones * 0, ones * 0]), np.dstack([ones * 0] * 3 + [ones * 255])]
    for image in [palette, tinted, *map(Image.fromarray, forms)]:
        image.save(tmp_path / "mask.png")
        assert np.array_equal(read_mask(tmp_path / "mask.png"), MASK), image.mode


def test_folders_are_searched_without_their_litter(tmp_path):
    names = ["a/1.JPG", "b/1.jpg", "._1.jpg", "Thumbs.db", "__MACOSX/1.jpg", ".cache/2.png"]
    names += ["out/manifest.json", "out/masks/1.png", "out/photos/1.jpg"]
    for name in [*names, "workspace/ledger.sqlite3", "workspace/review/3.jpg"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert list(find_photos(tmp_path)) == ["a/1.JPG", "b/1.jpg"]


def test_photos_that_would_share_a_mask_keep_their_suffix(tmp_path):
    names = ["a/1.jpg", "a/1.PNG", "b/1.jpg"]
    assert list(mask_names(names).values()) == ["a/1.jpg.png", "a/1.PNG.png", "b/1.png"]
    (tmp_path / "other.png").touch()
    with pytest.raises(UserError, match=r"a/1\.jpg needs"):
        find_masks(names, tmp_path)


def test_copies_of_a_photo_fall_in_one_group():
    copies = [PIXELS, resize(PIXELS, (160, 100)), np.rot90(PIXELS), (PIXELS * 0.8).astype(np.uint8)]
    other = np.random.default_rng(0).integers(0, 255, (24, 24, 3), np.uint8)
    groups = split_groups([thumbnail(pixels.copy()) for pixels in [*copies, other]])
    assert len(set(groups[:4])) == 1 and groups[4] != groups[0]
