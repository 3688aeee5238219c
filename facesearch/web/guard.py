"""Keeps the server private: to this machine's own pages, and to those who have the token."""

import secrets
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_UPLOAD = 200_000_000
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass
class Keys:
    port: int
    token: str = field(default_factory=lambda: secrets.token_urlsafe(24))
    # Other users can read a browser's command line, so it is opened with a key that works once.
    launch: str | None = field(default_factory=lambda: secrets.token_urlsafe(24))


def _equal(given: str | None, wanted: str | None) -> bool:
    return bool(given and wanted and secrets.compare_digest(given.encode(), wanted.encode()))


def _refuse(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)


class Guard:
    """There are no cookies: a browser would send them to every other port of this machine."""

    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app = app
        self._keys = keys
        suffix = f":{keys.port}" if keys.port != 80 else ""
        self._hosts = {f"127.0.0.1{suffix}", f"localhost{suffix}"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        if scope["type"] == "http":
            await (self._answer(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _answer(self, request: Request) -> Response | None:
        headers, path = request.headers, request.scope["path"]
        host = headers.get("host")
        if host not in self._hosts or headers.get("origin", f"http://{host}") != f"http://{host}":
            return _refuse(403, "this server answers only its own page, on this machine")
        if path == "/" and _equal(request.query_params.get("launch"), self._keys.launch):
            self._keys.launch = None
            return RedirectResponse(f"/?token={self._keys.token}")
        if path == "/" or path.startswith("/static/"):
            return None
        bearer = headers.get("authorization", "").removeprefix("Bearer ")
        if not _equal(bearer or request.query_params.get("token"), self._keys.token):
            return _refuse(
                401, "the token is missing or wrong; use the address that `serve` printed"
            )
        if "transfer-encoding" in headers:
            return _refuse(411, "send the body with a Content-Length")
        if int(headers.get("content-length", 0)) > LARGEST_UPLOAD:
            return _refuse(413, f"the upload is over the limit of {LARGEST_UPLOAD // 10**6} MB")
        return None
