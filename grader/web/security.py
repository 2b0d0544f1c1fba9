"""Refuses cross-site requests and unknown host names, and sets the security headers."""

from __future__ import annotations

import base64
import hashlib

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from grader.classroom.reports.templating import read_asset
from grader.web.address import Address

# An LMS posts to these paths from its own pages. None of them reads the session cookie.
CROSS_SITE_PREFIX = "/lti/"


class SecurityMiddleware:
    def __init__(self, app: ASGIApp, address: Address) -> None:
        self._app = app
        self._address = address
        report_script = base64.b64encode(hashlib.sha256(read_asset("class.js").encode()).digest())
        self._headers = {
            "Content-Security-Policy": (
                f"default-src 'none'; script-src 'self' 'sha256-{report_script.decode()}'; "
                "style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; "
                "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
            ),
            "Cross-Origin-Resource-Policy": "same-origin",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in self._headers.items():
                    headers.setdefault(name, value)
                # Only the static files have an ETag. A shared computer must not cache the rest.
                headers["Cache-Control"] = "no-cache" if "etag" in headers else "no-store"
            await send(message)

        app = self._check_request(scope) or self._app
        return await app(scope, receive, send_with_headers)

    def _check_request(self, scope: Scope) -> PlainTextResponse | None:
        """The response that refuses the request, if it is to be refused."""
        method, headers = scope["method"], Headers(scope=scope)
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._address.allows_host(host):
            return PlainTextResponse("Unknown host name. Give it to `grader serve --url`.", 400)
        is_foreign = origin is not None and not self._address.allows_origin(origin, host)
        if headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            is_foreign |= method != "GET" or headers.get("sec-fetch-mode") != "navigate"
        if is_foreign and not scope["path"].startswith(CROSS_SITE_PREFIX):
            return PlainTextResponse("Requests from other web pages are refused.", 403)
        return None
