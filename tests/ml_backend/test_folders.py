import os
import sys

import pytest
from PIL import Image

from ml_backend.errors import UnreadablePhoto, UserError
from ml_backend.photos.folders import find_photos, mask_names
from ml_backend.photos.names import match_names
from ml_backend.photos.pictures import read_photo


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def test_folders_are_searched_without_their_litter(tmp_path):
    touch(tmp_path, "a/1.JPG", "b/1.jpg", "._1.jpg", "Thumbs.db", "__MACOSX/1.jpg", ".cache/2.png")
    touch(tmp_path, "$Recycle.Bin/1.jpg", "@eaDir/1.jpg", "README", "a/1.MOV", "a/1.JPG.bak")
    touch(tmp_path, "out/manifest.json", "out/DATA_CARD.md", "out/photos/1.jpg", "labels/1.png")
    touch(tmp_path, "workspace/ledger.sqlite3", "workspace/review/3.jpg")
    assert list(find_photos(tmp_path, outside=tmp_path / "labels")) == ["a/1.JPG", "b/1.jpg"]


def test_an_export_that_is_named_gives_its_photos_without_its_masks(tmp_path):
    touch(tmp_path, "manifest.json", "DATA_CARD.md", "photos/1.jpg", "masks/1.png")
    assert list(find_photos(tmp_path)) == ["photos/1.jpg"]


def test_odd_names_are_kept(tmp_path):
    names = ["<b>.png", "=1+1.HEIC", "a.jpg/1.Tiff", "paw + 50% #2 é.jpg"]
    touch(tmp_path, *names)
    assert list(find_photos(tmp_path)) == names


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems refuse such names")
def test_a_name_that_is_not_utf8_is_escaped(tmp_path):
    touch(tmp_path, os.fsdecode(b"caf\xe9.jpg"))
    assert list(find_photos(tmp_path)) == [r"caf\xe9.jpg"]


def test_files_without_a_suffix_are_known_by_their_content(tmp_path):
    for name in ("photo", "visit 3.2.27"):
        Image.new("RGB", (4, 3)).save(tmp_path / name, "JPEG")
    (tmp_path / "IM0001").write_bytes(bytes(128) + b"DICM")
    (tmp_path / "notes").write_text("text")
    found = find_photos(tmp_path)
    assert list(found) == ["IM0001", "photo", "visit 3.2.27"]
    assert read_photo(found["photo"])[1] == (4, 3)


def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "photos/1.jpg", "elsewhere/2.jpg", "private.jpg")
    (tmp_path / "photos/linked").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "photos")
    (tmp_path / "photos/up").symlink_to(tmp_path)
    assert list(find_photos(tmp_path / "photos")) == ["1.jpg", "linked/2.jpg"]


def test_what_cannot_be_read_is_found_and_then_named(tmp_path, monkeypatch):
    touch(tmp_path, "locked/1.jpg", "2.CR2")
    (tmp_path / "share").symlink_to(tmp_path / "unmounted")

    def locking(call):
        def locked(path, *args, **options):
            if str(path).endswith("locked"):
                raise PermissionError(13, "Permission denied")
            return call(path, *args, **options)

        return locked

    # Permissions do not stop root, who runs the tests in a container.
    monkeypatch.setattr("os.listdir", locking(os.listdir))
    monkeypatch.setattr("builtins.open", locking(open))
    causes = {"2.CR2": "camera RAW", "locked": "permissions", "share": "No such file"}
    found = find_photos(tmp_path)
    assert list(found) == list(causes)
    for name, cause in causes.items():
        with pytest.raises(UnreadablePhoto, match=f"{name}.*{cause}"):
            read_photo(found[name])
    with pytest.raises(UserError, match="locked cannot be read"):
        find_photos(tmp_path / "locked")


@pytest.mark.parametrize(("name", "cause"), [("", "holds no photos"), ("x", "There is no folder")])
def test_an_empty_or_missing_folder_is_refused(tmp_path, name, cause):
    with pytest.raises(UserError, match=cause):
        find_photos(tmp_path / name)


def test_photos_that_would_share_a_mask_keep_their_suffix():
    names = ["a/1.jpg", "a/1.PNG", "b/1.jpg"]
    assert list(mask_names(names).values()) == ["a/1.jpg.png", "a/1.PNG.png", "b/1.png"]


@pytest.mark.parametrize(
    ("written", "names", "expected"),
    [
        ([" A\\1.JPG ", "./b//1.jpg"], ["a/1.jpg", "b/1.jpg"], ["a/1.jpg", "b/1.jpg"]),
        (["C:\\clinic\\a\\1.jpg"], ["1.jpg", "a/1.jpg"], ["a/1.jpg"]),
        (["1.jpg"], ["1.jpg", "a/1.jpg"], ["1.jpg"]),
        (["1.jpg", "2"], ["a/1.jpg", "a/2.jpg"], ["a/1.jpg", "a/2.jpg"]),
        (["1.jpg", "1"], ["a/1.jpg", "b/1.jpg"], [None, None]),
        (["1", "1.png"], ["1.jpg", "1.png"], [None, "1.png"]),
        (["1", "1.JPG"], ["1.jpg", "1.cr2"], ["1.jpg", "1.jpg"]),
        (["v1.2"], ["v1.2.jpg", "v1.jpg"], ["v1.2.jpg"]),
        (["A.jpg", "a.jpg", "a.JPG"], ["A.jpg", "a.jpg"], ["A.jpg", "a.jpg", None]),
        (["e\N{COMBINING ACUTE ACCENT}.jpg"], ["É.jpg"], ["É.jpg"]),
        (["a/1.jpg", "b/1.jpg"], ["1.jpg"], [None, None]),
        (["a/1.jpg", "1.jpg"], ["1.jpg"], [None, "1.jpg"]),
        (["b/1.jpg", "11.jpg", "", "/"], ["a/1.jpg"], [None] * 4),
    ],
)
def test_an_entry_means_one_photo_or_none(tmp_path, written, names, expected):
    matched = match_names(written, {name: tmp_path / "photos" / name for name in names})
    assert [matched.get(index) for index in range(len(written))] == expected


def test_folders_that_disagree_are_no_match_whichever_folder_is_named(tmp_path):
    touch(tmp_path, "alice/2.png", "bob/1.png")
    for root in (tmp_path, tmp_path / "bob", tmp_path / "bob/1.png"):
        photos = find_photos(root)
        assert not match_names(["alice/1.png"], photos)
        assert not match_names(["D:\\clinic\\alice\\1.png"], photos)
        assert match_names(["alice/1.png", "bob/1.png"], photos).keys() == {1}
