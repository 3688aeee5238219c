"""Puts the page and its API together, and serves them on loopback."""

import socket
import threading
import webbrowser
from contextlib import suppress
from importlib.metadata import version
from itertools import islice
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse
from threadpoolctl import threadpool_limits

from facesearch.errors import BusyError, FaceSearchError
from facesearch.web import wording
from facesearch.web.assets import Assets
from facesearch.web.guard import Guard, Keys
from facesearch.web.routes import duplicates, library, people, pictures, search, taking_out
from facesearch.web.session import Session

_FIRST_SCREEN = 30  # thumbnails, which are made while the browser starts
_SECONDS_TO_FINISH = 2  # for requests that are under way when the server is told to stop


def _explain(request: Request, error: Exception) -> Response:
    status = 409 if isinstance(error, BusyError) else 400
    return JSONResponse({"detail": wording.sentence(error)}, status)


def make_app(state: Session, keys: Keys) -> Guard:
    # FastAPI's own documentation pages load scripts from the network.
    app = FastAPI(
        title="facesearch",
        version=version("facesearch"),
        description="Give the token as `?token=…` or as `Authorization: Bearer …`.",
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        # Traces would go to any OpenTelemetry provider in the process, with the token in them.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    assets = Assets()
    for path in ("/", "/static/{name:path}"):
        app.add_route(path, assets.serve, include_in_schema=False)
    app.state.shared = state
    for routes in (pictures, search, people, duplicates, taking_out, library):
        app.include_router(routes.router, prefix="/api")
    app.add_exception_handler(OSError, _explain)
    app.add_exception_handler(FaceSearchError, _explain)
    return Guard(app, keys)


class Server:
    """It listens from the moment it is made, so its address can be printed before it runs."""

    def __init__(self, db: Path | None, model: Path | None, device: str, port: int) -> None:
        self._state = Session(db, model, device)
        self._state.gallery.load()  # a bad gallery or model is better refused now
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise FaceSearchError(f"cannot listen on port {port}: {error.strerror}") from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._keys = Keys(self._socket.getsockname()[1])
        self._home = f"http://127.0.0.1:{self._keys.port}/"
        self.address = f"{self._home}?token={self._keys.token}"

    def run(self, open_browser: bool, watch: bool) -> None:
        threading.Thread(target=self._warm_up, args=(open_browser,)).start()
        if watch:
            self._state.jobs.watch(self._state.gallery.watch)
        app = make_app(self._state, self._keys)
        # An access log would hold the token.
        config = uvicorn.Config(
            app,
            log_level="warning",
            access_log=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        try:
            # After each query NumPy's idle threads would spin, in the way of the answer.
            with suppress(KeyboardInterrupt), threadpool_limits(1, "blas"):
                uvicorn.Server(config).run([self._socket])
        finally:
            self._state.jobs.close()

    def _warm_up(self, open_browser: bool) -> None:
        if open_browser:
            address = f"{self._home}?launch={self._keys.launch}"
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        with suppress(FaceSearchError):  # the first request that meets it will say so
            months = self._state.timeline().months
            for photo in islice((n for month in months for n in month.photos), _FIRST_SCREEN):
                self._state.gallery.pictures.thumbnail(photo)
            self._state.gallery.people.questions(self._state.people())
