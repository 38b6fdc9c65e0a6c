"""Each photo's files in a workspace, and whether they are whole."""

from pathlib import Path

from ml_backend.errors import UnreadablePhoto
from ml_backend.files import write_atomically
from ml_backend.photos.pictures import content_hash, encode_jpeg, read_photo

ORIGINALS, REVIEW, FEATURES = "originals", "review", "features"
DAMAGED = "its file in the workspace is damaged or missing"


class DamagedPhoto(UnreadablePhoto):
    def __init__(self, name: str) -> None:
        fix = "Restore it with 'round-manager add' from your own folder, or exclude it."
        super().__init__(f"{name} cannot be used: {DAMAGED}. {fix}")


class PhotoFiles:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def original(self, photo: str) -> Path:
        return self.root / ORIGINALS / photo

    def review_copy(self, photo: str) -> Path:
        return self.root / REVIEW / f"{photo}.jpg"

    def features(self, photo: str) -> Path:
        return self.root / FEATURES / photo

    def has_original(self, photo: str) -> bool:
        """Whether the original is as it was added."""
        try:
            return content_hash(self.original(photo)) == photo
        except UnreadablePhoto:
            return False

    def has_review_copy(self, photo: str) -> bool:
        """Whether the review copy has its start and its end, and no zeroed block between."""
        path = self.review_copy(photo)
        content = path.read_bytes() if path.is_file() else b""
        return content[:2] + content[-2:] == b"\xff\xd8\xff\xd9" and bytes(256) not in content

    def whole_review_copy(self, photo: str, name: str) -> Path:
        """The review copy, made again from the original if it is damaged."""
        if not self.has_review_copy(photo):
            if not self.has_original(photo):
                raise DamagedPhoto(name)
            pixels = read_photo(self.original(photo))[0]
            write_atomically(self.review_copy(photo), encode_jpeg(pixels))
        return self.review_copy(photo)
