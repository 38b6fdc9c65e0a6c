"""Names that only the workspace can trace back to a photo, a patient or a wound."""

import hmac
import secrets
from dataclasses import replace

from ml_backend.errors import UserError
from ml_backend.files import write_atomically
from round_manager.sheets.details import Details
from round_manager.sheets.writer import encode_csv
from round_manager.workspace.folder import Workspace

SECRET = "pseudonyms.secret"
KEY = "pseudonyms.csv"
COLUMNS = ("pseudonym", "name", "patient_pseudonym", "patient", "wound_pseudonym", "wound")


class Pseudonyms:
    """Makes keyed hashes, which stay the same as photos come and go and cannot be guessed."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace, path = workspace, workspace.root / SECRET
        with workspace.locks.hold("pseudonyms"):
            if not path.exists():
                write_atomically(path, secrets.token_bytes(32))
        self._secret = path.read_bytes()
        if len(self._secret) != 32 or not any(self._secret):  # Anyone could work out the names.
            raise UserError(f"{path} is damaged. Restore it, or delete it to get new pseudonyms.")

    def photo(self, photo: str) -> str:
        return self._hash("photo", photo)

    def details(self, details: Details) -> Details:
        patient, wound = details.patient or "", details.wound or ""
        return replace(
            details,
            patient=f"patient-{self._hash('patient', patient)}" if patient else None,
            wound=f"wound-{self._hash('wound', patient, wound)}" if wound else None,
            other={},
        )

    def write_key(self) -> None:
        """List every name of every photo that is in the ledger."""
        ledger, rows = self._workspace.ledger, []
        with self._workspace.locks.hold("pseudonyms"):
            details = ledger.details()
            for name, photo in ledger.paths().items():
                hidden = self.details(real := details.get(photo, Details()))
                row = (
                    self.photo(photo),
                    name,
                    hidden.patient,
                    real.patient,
                    hidden.wound,
                    real.wound,
                )
                rows.append(dict(zip(COLUMNS, row, strict=True)))
            write_atomically(self._workspace.root / KEY, encode_csv(COLUMNS, rows))

    def _hash(self, *words: str) -> str:
        return hmac.digest(self._secret, "\0".join(words).casefold().encode(), "sha256").hex()[:16]


def refresh_key(workspace: Workspace) -> None:
    """Rewrite the key, if there is one, so that it lists only photos still in the ledger."""
    if (key := workspace.root / KEY).exists():
        try:
            Pseudonyms(workspace).write_key()
        except UserError:  # With its secret damaged, it can only go whole.
            key.unlink()
