"""Who may talk to a local server: a guard around any ASGI app.

The token comes as `Authorization: Bearer TOKEN` or as the URL's prefix, `/t/TOKEN`. The prefix
becomes the app's `root_path`, so its routes are unchanged and relative links keep the token.
"""

import re
import secrets
from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 2**20
TOKEN_PREFIX = "/t/"

_PREFIXED = re.compile(f"{TOKEN_PREFIX}([^/]*)")
# Any port, so that an SSH tunnel works.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]+)?", re.IGNORECASE)
_RESPONSE_HEADERS = [
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def refusal(status: int, detail: str) -> JSONResponse:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail}, status, headers)


class Guard:
    """Refuses a foreign Host or Origin (403), a wrong token (401) and a large body (413).

    The `delegated` paths check a credential of their own, which they find in `scope["auth"]`.
    """

    def __init__(self, app: ASGIApp, token: str, delegated: Collection[str] = ()) -> None:
        self._app = app
        self._token = token.encode()
        self._delegated = delegated

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_RESPONSE_HEADERS]
            await send(message)

        headers = Headers(scope=scope)
        prefix = _PREFIXED.match(scope["path"])
        scheme, _, bearer = headers.get("authorization", "").partition(" ")
        offered = [
            bearer.strip() if scheme.lower() == "bearer" else "",
            prefix[1] if prefix else "",
        ]
        scope = {
            **scope,
            "root_path": prefix[0] if prefix else "",
            "auth": offered[0] or offered[1],
        }
        app = _foreign(headers) or self._unauthorised(scope, offered) or self._limited
        await app(scope, receive, send_with_headers)

    def _unauthorised(self, scope: Scope, offered: list[str]) -> JSONResponse | None:
        if scope["path"].removeprefix(scope["root_path"]) in self._delegated:
            return None
        if any(secrets.compare_digest(token.encode(), self._token) for token in offered):
            return None
        return refusal(
            401,
            "Missing or wrong token. Use the URL that the server printed,"
            " or send `Authorization: Bearer TOKEN`.",
        )

    async def _limited(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Run the app once the whole body has arrived, unless it is too large."""
        declared = int(Headers(scope=scope).get("content-length", 0))
        body, more = bytearray(), True
        while more and max(declared, len(body)) <= MAX_BODY_BYTES:
            message = await receive()
            if message["type"] != "http.request":
                return None
            body += message.get("body", b"")
            more = message.get("more_body", False)
        if max(declared, len(body)) > MAX_BODY_BYTES:
            too_large = refusal(413, f"The body is larger than {MAX_BODY_BYTES} bytes")
            return await too_large(scope, receive, send)

        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, receive_again, send)


def _foreign(headers: Headers) -> JSONResponse | None:
    """A web page elsewhere can reach loopback by DNS rebinding or a cross-site request."""
    host = headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host):
        return refusal(403, "Foreign Host header. Use 127.0.0.1 or localhost.")
    if headers.get("origin") not in (None, f"http://{host}"):
        return refusal(403, "Foreign Origin header. Only this server's own pages may call it.")
    return None
