"""Keep the server to its own page and to programs on this machine, and refuse what is too large before it is read."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

UPLOAD_BYTES = 4 * 10**9  # an hour of WAV at 96 kHz, 32 bits and two channels has 2.8 GB
BODY_BYTES = 40 * 10**6  # of a request that is held in memory
_UPLOADS = ("/api/recognize", "/api/compare", "/api/identify")
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_POLICY = (
    "default-src 'self'",
    "style-src 'self' 'unsafe-inline'",  # an engraved page has its own styles
    "font-src 'self' data:",
    "media-src 'self' blob:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else _refusal(scope)
        if refusal is None:
            await self.app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            status, cause = refusal
            await JSONResponse({"error": cause}, status, {"Connection": "close"})(scope, receive, send_with_headers)


def _refusal(scope: Scope) -> tuple[int, str] | None:
    """A foreign Host is another site's name that was made to point here, and a foreign Origin another site's page."""
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    own_origin = f"http://{host}"
    if not _OWN_HOST.fullmatch(host) or headers.get("origin", own_origin) != own_origin:
        return 403, "Only tonesense's own page and programs on this machine are served"
    if "transfer-encoding" in headers:
        return 411, "A request must state its Content-Length"
    limit = UPLOAD_BYTES if scope["path"] in _UPLOADS else BODY_BYTES
    if int(headers.get("content-length", 0)) > limit:
        return 413, f"This is larger than the limit of {limit // 10**6:,} MB"
    return None
