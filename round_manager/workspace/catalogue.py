"""The part of the ledger that says which photos there are, and what is known about each."""

import json
from dataclasses import asdict

from round_manager.sheets.details import Details
from round_manager.workspace.database import Database
from round_manager.workspace.records import PhotoRow


class Catalogue(Database):
    def add_photo(self, photo: PhotoRow, thumbnail: bytes) -> None:
        """Add a photo. Its scale comes from whatever the workspace was last told."""
        self.insert("photos", {**asdict(photo), "thumbnail": thumbnail})
        usual = "SELECT ?, json_extract(json, '$.scale') AS it, NULL FROM settings WHERE it NOTNULL"
        self.execute(f"INSERT INTO scales {usual}", photo.id)

    def add_path(self, folded: str, name: str, photo: str) -> None:
        self.insert("paths", {"folded": folded, "name": name, "photo": photo}, "OR IGNORE")

    def photo(self, photo: str) -> PhotoRow | None:
        return next(iter(self.rows(PhotoRow, "photos WHERE id = ?", photo)), None)

    def patients(self) -> list[str]:
        return self.column("SELECT DISTINCT patient FROM details WHERE patient NOTNULL ORDER BY 1")

    def photo_at(self, folded: str) -> str | None:
        found: str | None = self.value("SELECT photo FROM paths WHERE folded = ?", folded)
        return found

    def paths(self) -> dict[str, str]:
        """Every name that a photo was added under, and the photo's id."""
        return dict(self.execute("SELECT name, photo FROM paths ORDER BY rowid"))

    def thumbnails(self) -> dict[str, bytes]:
        return dict(self.execute("SELECT id, thumbnail FROM photos"))

    def details(self, photo: str | None = None) -> dict[str, Details]:
        """The sheet's details of every photo, or of one, by id."""
        where, values = ("WHERE photo = ?", [photo]) if photo else ("", [])
        rows = self.execute(f"SELECT * FROM details {where}", *values)
        return {photo: Details(*[*cells, json.loads(other)]) for photo, *cells, other in rows}

    def details_by_name(self) -> dict[str, Details]:
        """Every photo's details, under its first name."""
        details, photos = self.details(), self.execute("SELECT id, name FROM photos ORDER BY name")
        return {name: details.get(photo, Details()) for photo, name in photos}

    def set_details(self, photo: str, details: Details) -> None:
        other = json.dumps(details.other, ensure_ascii=False)
        self.insert("details", {"photo": photo, **asdict(details), "other": other}, "OR REPLACE")

    def remove_photo(self, photo: str) -> None:
        """Erase a photo and its history. Its hash stays, so that it is not taken in by mistake."""
        with self.transaction():
            self.insert("removed", {"photo": photo, "purged": 0, "erased": 0}, "OR REPLACE")
            self.execute("DELETE FROM photos WHERE id = ?", photo)

    def is_removed(self, photo: str) -> bool:
        return bool(self.value("SELECT 1 FROM removed WHERE photo = ?", photo))

    def removed(self) -> set[str]:
        return set(self.column("SELECT photo FROM removed"))

    def unerased(self) -> set[str]:
        """Removed photos that may still have files in the workspace."""
        return set(self.column("SELECT photo FROM removed WHERE NOT erased"))

    def mark_erased(self, photo: str) -> None:
        self.execute("UPDATE removed SET erased = TRUE WHERE photo = ?", photo)

    def unpurged(self) -> set[str]:
        """Removed photos that Label Studio may still have."""
        return set(self.column("SELECT photo FROM removed WHERE NOT purged"))

    def mark_purged(self, photo: str, purged: bool = True) -> None:
        self.execute("UPDATE removed SET purged = ? WHERE photo = ?", purged, photo)

    def allow_again(self, photo: str) -> None:
        self.execute("DELETE FROM removed WHERE photo = ?", photo)
