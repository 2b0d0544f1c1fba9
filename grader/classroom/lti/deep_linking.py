"""The signed reply that adds levels to an LMS course, each with a gradebook column."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from pylti1p3.deep_link import DeepLink
from pylti1p3.deep_link_resource import DeepLinkResource
from pylti1p3.lineitem import LineItem

from grader.classroom.lti.launch import LEVEL_PARAMETER, Launch
from grader.classroom.lti.records import KeyPair
from grader.classroom.lti.scores import TAG_PREFIX
from grader.classroom.lti.transport import create_registration


class LevelLink(NamedTuple):
    name: str
    title: str
    max_score: float


class _WindowResource(DeepLinkResource):
    """Asks for a new window, since browsers withhold the session cookie from a frame."""

    def to_dict(self) -> dict[str, object]:
        return super().to_dict() | {"window": {"targetName": "_blank"}}


def sign_deep_linking_response(
    launch: Launch, keys: KeyPair, launch_url: str, levels: Sequence[LevelLink]
) -> str:
    resources = []
    for level in levels:
        resource = _WindowResource().set_title(level.title).set_url(launch_url)
        resource.set_custom_params({LEVEL_PARAMETER: level.name})
        if level.max_score:
            line_item = LineItem().set_label(level.title).set_score_maximum(level.max_score)
            resource.set_lineitem(line_item.set_tag(TAG_PREFIX + level.name))
        resources.append(resource)
    settings: Any = msgspec.to_builtins(launch.deep_linking)
    registration = create_registration(launch.platform, keys)
    return DeepLink(registration, launch.course.deployment_id, settings).get_response_jwt(resources)
