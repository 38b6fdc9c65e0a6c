"""Label Studio's ML backend protocol, over HTTP."""

import base64
import secrets
import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel

from ml_backend.errors import UserError
from ml_backend.predictor import Predictor

MOST_BYTES = 256 * 2**20
"""Retrieve Predictions sends every task in one request, at about 12 kB each."""


class _Context(BaseModel):
    result: list[dict[str, Any]] | None = None
    """Empty when the last smart box has been deleted."""


class _Parameters(BaseModel):
    context: _Context | None = None


class _Predict(BaseModel):
    tasks: list[dict[str, Any]]
    label_config: str | None = None
    params: _Parameters = _Parameters()


class _Event(BaseModel):
    action: str
    project: dict[str, Any] | None = None


def create_app(
    predictor: Predictor, train: Callable[[dict[str, Any]], None], user: str, password: str
) -> FastAPI:
    """The backend. `train` takes the project that asks, and must return at once.

    All routes but `/health` need the login.
    """
    app = FastAPI(openapi_url=None)
    expected = b"Basic " + base64.b64encode(f"{user}:{password}".encode())

    @app.middleware("http")
    async def guard(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        if request.url.path != "/health":
            given = request.headers.get("Authorization", "").encode()
            if not secrets.compare_digest(given, expected):
                return _refusal(
                    401, "Give the backend's user and password as basic authentication."
                )
            if "Transfer-Encoding" in request.headers:
                return _refusal(411, "Send a Content-Length.")
            if int(request.headers.get("Content-Length", 0)) > MOST_BYTES:
                return _refusal(413, f"Over {MOST_BYTES >> 20} MB. Send fewer tasks at a time.")
        return await proceed(request)

    @app.exception_handler(RequestValidationError)
    def malformed(_request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]  # The stock answer would repeat the whole request.
        return _refusal(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}")

    @app.exception_handler(UserError)
    def refused(_request: Request, error: UserError) -> Response:
        return _refusal(422, str(error))

    @app.get("/health")
    async def health() -> dict[str, str]:
        return {"status": "UP"}

    @app.post("/setup")
    def setup() -> dict[str, str]:
        return {"model_version": predictor.version()}

    @app.post("/predict")
    def predict(request: _Predict) -> Response:
        tasks, config = request.tasks, request.label_config or ""
        if not (context := request.params.context) or context.result is None:
            return JSONResponse({"results": predictor.answer(tasks, config)})
        try:
            results = [predictor.suggest(task, config, context.result) for task in tasks]
        except UserError as error:
            raise UserError(f"Task {tasks[0].get('id')}: {error}") from error
        return JSONResponse({"results": results})

    @app.post("/webhook")
    def webhook(event: _Event) -> dict[str, str]:
        if event.action == "START_TRAINING":
            train(event.project or {})
        return {"status": "ok"}

    return app


@contextmanager
def serving(app: FastAPI, listener: socket.socket) -> Iterator[None]:
    """Serve in the background on a socket that is already listening."""
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Else each answer waits 40 ms.
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = True
        thread.join(5)


def _refusal(status: int, reason: str) -> Response:
    return JSONResponse({"error": reason}, status)
