"""The tool's endpoints, and dynamic registration with a platform."""

from __future__ import annotations

from datetime import UTC, datetime
from typing import Any

import msgspec
from pylti1p3.dynamic_registration import DynamicRegistration

from grader.classroom.lti.members import CUSTOM_PARAMETERS, MEMBERS_SCOPE
from grader.classroom.lti.records import Invitation, LtiError, Platform
from grader.classroom.lti.scores import LINE_ITEMS_SCOPE, SCORE_SCOPE
from grader.classroom.lti.transport import (
    RestrictedSession,
    parse_origin,
    require_origin,
    translate_platform_errors,
)

LOGIN_PATH = "/lti/login"
LAUNCH_PATH = "/lti/launch"
SELECT_PATH = "/lti/select"
KEY_SET_PATH = "/lti/keys"
TOOL_CONFIGURATION = "https://purl.imsglobal.org/spec/lti-tool-configuration"
# Canvas sites use these issuers, whatever their own address is.
CANVAS_ISSUERS = tuple(f"https://canvas.{stage}instructure.com" for stage in ("", "beta.", "test."))


class _OpenIdConfiguration(msgspec.Struct):
    issuer: str
    authorization_endpoint: str
    token_endpoint: str
    jwks_uri: str
    authorization_server: str = ""


def validate_platform(platform: Platform) -> Platform:
    if not (platform.issuer and platform.client_id and platform.origins):
        raise LtiError(
            "The LMS's address, the issuer and the client ID must not be empty.",
            "教学平台地址、颁发者和客户端 ID 都不能为空。",
        )
    for url in (platform.authorization_url, platform.token_url, platform.key_set_url):
        if parse_origin(url).startswith("http:"):  # Only an LMS on loopback may name loopback.
            require_origin(url, platform.origins)
    return platform


def register_dynamically(
    invitation: Invitation, configuration_url: str, registration_token: str, tool_url: str
) -> Platform:
    """Register the tool with the platform. Every request goes to `invitation.origins`."""
    with translate_platform_errors():
        registration = _Registration(invitation, configuration_url, registration_token, tool_url)
        return msgspec.convert(registration.register(), Platform)


class _Registration(DynamicRegistration):
    def __init__(
        self, invitation: Invitation, configuration_url: str, token: str, tool_url: str
    ) -> None:
        self._invitation = invitation
        self._configuration_url = configuration_url
        self._token = token
        self._tool_url = tool_url

    def get_request_session(self) -> RestrictedSession:
        session = RestrictedSession(self._invitation.origins)
        if self._token:  # Canvas requires it for the configuration too.
            session.headers["Authorization"] = f"Bearer {self._token}"
        return session

    def get_openid_configuration_endpoint(self) -> str:
        return self._configuration_url

    def get_registration_token(self) -> str:
        return self._token

    def get_openid_configuration(self) -> dict[str, Any]:
        """Validate the configuration before the platform creates a registration."""
        configuration = super().get_openid_configuration()
        platform = self._create_platform(configuration, client_id="pending")
        if platform.issuer not in CANVAS_ISSUERS:
            require_origin(platform.issuer, platform.origins)
        return configuration

    def lti_registration_data(self) -> dict[str, Any]:
        url = self._tool_url
        deep_linking = {
            "type": "LtiDeepLinkingRequest",
            "target_link_uri": url + SELECT_PATH,
            "placements": ["ContentArea", "assignment_selection", "link_selection"],
        }
        return {
            "application_type": "web",
            "client_name": "tensorgrader",
            "response_types": self.response_types,
            "grant_types": self.grant_types,
            "token_endpoint_auth_method": "private_key_jwt",
            "initiate_login_uri": url + LOGIN_PATH,
            "redirect_uris": [url + LAUNCH_PATH],
            "jwks_uri": url + KEY_SET_PATH,
            "scope": " ".join((SCORE_SCOPE, LINE_ITEMS_SCOPE, MEMBERS_SCOPE)),
            TOOL_CONFIGURATION: {
                "domain": url.partition("//")[2],
                "target_link_uri": url + LAUNCH_PATH,
                "claims": ["iss", "sub", "name", "given_name", "family_name", "email"],
                "custom_parameters": CUSTOM_PARAMETERS,
                "messages": [deep_linking],
                "https://canvas.instructure.com/lti/privacy_level": "public",
            },
        }

    def complete_registration(
        self, openid_configuration: dict[str, Any], openid_registration: dict[str, Any]
    ) -> dict[str, Any]:
        platform = self._create_platform(openid_configuration, openid_registration["client_id"])
        return msgspec.structs.asdict(platform)

    def _create_platform(self, configuration: dict[str, Any], client_id: str) -> Platform:
        parsed = msgspec.convert(configuration, _OpenIdConfiguration)
        platform = Platform(
            issuer=parsed.issuer,
            client_id=client_id,
            origins=self._invitation.origins,
            authorization_url=parsed.authorization_endpoint,
            token_url=parsed.token_endpoint,
            key_set_url=parsed.jwks_uri,
            token_audience=parsed.authorization_server,
            author=self._invitation.author,
            changed_at=datetime.now(UTC),
        )
        return validate_platform(platform)
