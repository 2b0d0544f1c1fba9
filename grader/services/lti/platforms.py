"""The platforms that an instructor has registered, and the tool's keys."""

from __future__ import annotations

import secrets
from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from pylti1p3.dynamic_registration import generate_key_pair
from pylti1p3.registration import Registration

from grader.classroom.lti.records import Invitation, KeyPair, LtiError, Platform
from grader.classroom.lti.registration import register_dynamically, validate_platform
from grader.classroom.lti.transport import PlatformConnector
from grader.classroom.store import Store
from grader.classroom.store.lti import LtiRepository

INVITATION_LIFETIME = timedelta(days=7)
KEY_BITS = 2048


class PlatformService:
    def __init__(self, store: Store, tool_url: str) -> None:
        self._repository = LtiRepository(store.database)
        self._tool_url = tool_url

    @cached_property
    def keys(self) -> KeyPair:
        return self._repository.ensure_keys(lambda: KeyPair(*generate_key_pair(KEY_BITS)))

    def get_key_set(self) -> dict[str, Any]:
        return {"keys": [Registration.get_jwk(self.keys.public_key)]}

    def get_platforms(self) -> dict[str, Platform]:
        return self._repository.get_platforms()

    def find_platform(self, issuer: str, client_id: str) -> Platform:
        """A login may omit `client_id` if the issuer has only one registration."""
        found = [
            platform
            for platform in self.get_platforms().values()
            if platform.issuer == issuer and client_id in ("", platform.client_id)
        ]
        if len(found) != 1:
            raise LtiError(
                f"No single LMS is registered with the issuer {issuer!r} and the client ID"
                f" {client_id!r}. Tell your instructor.",
                f"颁发者 {issuer!r}、客户端 ID {client_id!r} 没有对应的唯一注册记录。请告知老师。",
            )
        return found[0]

    def create_connector(self, platform_key: str) -> PlatformConnector:
        if not (platform := self.get_platforms().get(platform_key)):
            raise LtiError("The LMS is no longer registered.", "该教学平台已不再注册。")
        return PlatformConnector(platform, self.keys)

    def save_platform(self, platform: Platform) -> None:
        """It replaces a registration with the same issuer and client id."""
        self._repository.save_platform(validate_platform(platform))

    def delete_platform(self, key: str) -> None:
        self._repository.delete_platform(key)

    def list_invitations(self) -> list[Invitation]:
        now = datetime.now(UTC)
        return [each for each in self._repository.list_invitations() if now < each.expires_at]

    def create_invitation(self, origins: tuple[str, ...], author: str) -> None:
        expires_at = datetime.now(UTC) + INVITATION_LIFETIME
        token = secrets.token_urlsafe()
        self._repository.save_invitation(
            Invitation(token=token, origins=origins, author=author, expires_at=expires_at)
        )

    def delete_invitation(self, token: str) -> None:
        self._repository.delete_invitation(token)

    def accept_invitation(
        self, token: str, configuration_url: str, registration_token: str
    ) -> None:
        """Register with the invited LMS. The invitation remains valid if that fails."""
        found = [
            invitation
            for invitation in self.list_invitations()
            if secrets.compare_digest(invitation.token.encode(), token.encode())
        ]
        if not found:
            raise LtiError(
                "This registration address has expired or was already used."
                " Ask the instructor for a new one.",
                "这个注册地址已过期或已被使用。请向教师索取新的地址。",
            )
        if not configuration_url:
            raise LtiError(
                "Paste this address into the LMS's form for registering a tool.",
                "请把这个地址粘贴到教学平台的工具注册表单中。",
            )
        self.save_platform(
            register_dynamically(found[0], configuration_url, registration_token, self._tool_url)
        )
        self.delete_invitation(token)
