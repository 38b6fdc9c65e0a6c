"""What a worker fetches from the backend, and sends to it."""

import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from ml_backend.errors import UserError
from ml_backend.files import cache_folder, write_atomically
from ml_backend.models.interface import Model
from ml_backend.models.store import CARD, WEIGHTS, read_card
from ml_backend.photos.pictures import Photo, Pixels, decode_jpeg
from ml_backend.registry import load_model
from ml_backend.starter.encoder import files_of
from ml_backend.tasks import TASKS
from round_manager.jobs.orders import JOBS, ORDER, PROTOCOL, Greeting, Item, Order
from round_manager.studio.access import Access
from round_manager.web import cause_of, web_client
from round_manager.worker.access import PASSWORD, BackendDown

PATIENCE_SECONDS = 30
BYTES = {"Content-Type": "application/octet-stream"}


class Withdrawn(Exception):
    """Nobody waits for this order's answer any more."""


class Backend:
    def __init__(self, access: Access) -> None:
        """Connect, and ask which workspace the backend serves."""
        self.url, login = access.backend_url, (access.backend_user, access.backend_password)
        self._http = web_client(self.url, PATIENCE_SECONDS, auth=login)
        self.model = lru_cache(maxsize=2)(self._fetch_model)
        self.greeting = self.greet()
        self.task = TASKS[self.greeting.task]

    def greet(self) -> Greeting:
        try:
            greeting = Greeting.model_validate_json(self.call("GET", ""))
        except ValueError:
            greeting = None
        if not greeting or greeting.protocol != PROTOCOL:
            raise self._stranger()
        return greeting

    def call(self, method: str, path: str, **options: Any) -> bytes:
        try:
            response = self._http.request(method, f"{JOBS}{path}", **options)
        except httpx.TransportError as error:
            raise BackendDown(f"The backend at {self.url} {cause_of(error)}.") from error
        match response.status_code:
            case 200:
                return response.content
            case 401:
                fix = f"Set {PASSWORD} to backend_password in its access.json."
                raise UserError(f"The backend at {self.url} refused the password. {fix}")
            case 410:
                raise Withdrawn
            case 422:
                raise UserError(response.text)
            case 500 | 502 | 503 | 504:
                raise BackendDown(f"The backend at {self.url} is down ({response.status_code}).")
        raise self._stranger()

    def _stranger(self) -> UserError:
        return UserError(
            f"{self.url} is not the backend of this version of Wound Rounds. "
            "Give the address that 'serve' prints, and install one version on both machines."
        )

    def _fetch_model(self, version: str) -> Model[Any]:
        with TemporaryDirectory() as scratch:
            for name in (CARD, WEIGHTS):
                Path(scratch, name).write_bytes(self.call("GET", f"/models/{version}/{name}"))
            encoder = read_card(Path(scratch)).encoder
            if encoder and not (files := files_of(encoder)).is_here():
                folder = cache_folder() / "encoders" / Path(files.revision).name
                for name in (name for name in files.files if not (folder / name).exists()):
                    write_atomically(folder / name, self.call("GET", f"/models/{version}/{name}"))
                os.environ[files.variable] = str(folder)
            return load_model(Path(scratch), self.task)


class Errand:
    """One order, with its photos."""

    def __init__(self, backend: Backend, ticket: str) -> None:
        self._backend, self._path = backend, f"/orders/{ticket}"
        self.order: Order = ORDER.validate_json(backend.call("GET", self._path))
        self._pixels = lru_cache(maxsize=32)(partial(_fetch_pixels, backend))

    def photo(self, item: Item) -> Photo:
        path = f"{self._path}/photos/{item.photo}"
        return Photo(item.size, partial(self._pixels, path), _Features(self._backend, path))

    def track[Step](self, steps: Sequence[Step], _name: str, /) -> Iterator[Step]:
        reported = time.monotonic()
        for done, step in enumerate(steps):
            if time.monotonic() - reported > 2:
                self._backend.call("PUT", f"{self._path}/progress", json=done / len(steps))
                reported = time.monotonic()
            yield step

    def answer(self, content: bytes) -> None:
        self._backend.call("PUT", f"{self._path}/answer", content=content, headers=BYTES)


@dataclass(frozen=True)
class _Features:
    """A photo's cache in the workspace."""

    backend: Backend
    photo: str

    def read(self, name: str) -> bytes:
        return self.backend.call("GET", f"{self.photo}/{name}")

    def write(self, name: str, content: bytes) -> None:
        self.backend.call("PUT", f"{self.photo}/{name}", content=content, headers=BYTES)


def _fetch_pixels(backend: Backend, path: str) -> Pixels:
    return decode_jpeg(backend.call("GET", path))
