"""HTTP requests to a platform: to its registered origins only, and with a timeout."""

from __future__ import annotations

import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
import requests
from pylti1p3.exception import LtiException, LtiServiceException
from pylti1p3.registration import Registration
from pylti1p3.service_connector import ServiceConnector

from grader.classroom.lti.records import KeyPair, LtiError, Platform

REQUEST_TIMEOUT_SECONDS = 20
TOKEN_EXPIRY_MARGIN_SECONDS = 60
MAX_ERROR_CHARACTERS = 200
_ORIGIN = re.compile(
    r"(?P<scheme>https?)://(?P<host>[a-z0-9.-]+|\[[0-9a-f:]+\])(?::(?P<port>[0-9]{1,5}))?(?:[/?#]|\Z)"
)
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_DEFAULT_PORTS = {"http": "80", "https": "443"}


def parse_origin(url: str) -> str:
    """The scheme, host and port of `url`. LTI needs TLS, so HTTP is valid on loopback only."""
    match = _ORIGIN.match(url.lower())
    if not match or (match["scheme"] == "http" and match["host"] not in _LOOPBACK_HOSTS):
        raise LtiError(
            f"Expected an address that starts with https://, but received {url!r}.",
            f"地址应以 https:// 开头，实际为 {url!r}。",
        )
    origin = f"{match['scheme']}://{match['host']}"
    is_default_port = match["port"] in (None, _DEFAULT_PORTS[match["scheme"]])
    return origin if is_default_port else f"{origin}:{match['port']}"


def require_origin(url: str, origins: Iterable[str]) -> None:
    if (origin := parse_origin(url)) not in origins:
        raise LtiError(
            f"{origin} is not one of the addresses that the instructor gave for this LMS.",
            f"{origin} 不在教师为该教学平台填写的地址之中。",
        )


class RestrictedSession(requests.Session):
    """Checks every request, so a redirect or a `Link` header cannot leave `origins` either."""

    def __init__(self, origins: Iterable[str]) -> None:
        super().__init__()
        self._origins = set(origins)
        self.headers["User-Agent"] = "tensorgrader"

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        require_origin(request.url or "", self._origins)
        return super().send(request, **options | {"timeout": REQUEST_TIMEOUT_SECONDS})


def create_session(platform: Platform) -> RestrictedSession:
    endpoints = (platform.token_url, platform.key_set_url)
    return RestrictedSession([*platform.origins, *map(parse_origin, endpoints)])


def create_registration(platform: Platform, keys: KeyPair) -> Registration:
    return (
        Registration()
        .set_issuer(platform.issuer)
        .set_client_id(platform.client_id)
        .set_auth_token_url(platform.token_url)
        .set_auth_audience(platform.token_audience)
        .set_key_set_url(platform.key_set_url)
        .set_tool_private_key(keys.private_key)
        .set_tool_public_key(keys.public_key)
    )


class PlatformConnector(ServiceConnector):
    """Calls one platform's services. Access tokens are cached for each instance."""

    def __init__(self, platform: Platform, keys: KeyPair) -> None:
        super().__init__(create_registration(platform, keys), create_session(platform))
        self._tokens: dict[str, tuple[str, float]] = {}

    def close(self) -> None:
        self._requests_session.close()

    def _get_cached_access_token(self, scope_key: str) -> str | None:
        token, expiry = self._tokens.get(scope_key, ("", 0))
        return token if token and time.monotonic() < expiry else None

    def _cache_access_token(self, scope_key: str, access_token: str, expires_in: float) -> None:
        lifetime = float(expires_in) - TOKEN_EXPIRY_MARGIN_SECONDS
        self._tokens[scope_key] = (access_token, time.monotonic() + lifetime)


@contextmanager
def translate_platform_errors() -> Iterator[None]:
    """Raise `LtiError` for a failed request, and for a message that is not what LTI specifies."""
    try:
        yield
    except LtiServiceException as error:
        response = error.response
        url, status = response.url.partition("?")[0], response.status_code
        detail = " ".join(f"{response.reason} {response.text}".split())[:MAX_ERROR_CHARACTERS]
        is_token_request = "Authorization" not in response.request.headers
        raise LtiError(
            f"{url} answered with HTTP status {status}: {detail}",
            f"{url} 返回了 HTTP 状态码 {status}：{detail}",
            is_outage=is_token_request or status in (401, 429) or status >= 500,
        ) from error
    except requests.RequestException as error:
        name = type(error).__name__
        raise LtiError(
            f"The request to the LMS failed ({name}).",
            f"向教学平台发送请求失败（{name}）。",
            is_outage=True,
        ) from error
    # The library indexes and asserts on the platform's JSON without validating it.
    except (
        LtiException,
        msgspec.ValidationError,
        AssertionError,
        AttributeError,
        KeyError,
        TypeError,
        ValueError,
    ) as error:
        detail = str(error)[:MAX_ERROR_CHARACTERS]
        raise LtiError(
            f"The message from the LMS is not valid: {detail}",
            f"教学平台发来的消息无效：{detail}",
        ) from error
