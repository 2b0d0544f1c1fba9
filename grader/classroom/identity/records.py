"""Builds one `Student` for each cluster of identities: key, name, ids and role."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from grader.classroom.identity.clusters import (
    Cluster,
    get_name_signature,
    get_person_ids,
    group_by,
)
from grader.classroom.identity.joining import join_identities
from grader.core.identity import (
    ROLES,
    ROSTER_ORIGIN,
    Assignment,
    Identity,
    IdentityKind,
    Student,
)
from grader.core.names import fold_case, make_distinct_keys
from grader.core.submission import Role

_KINDS: tuple[IdentityKind, ...] = ("member", "upload", "sample", "practice")  # By precedence.
_QUALIFIER_KINDS = ("sid", "username", "email", "canvas", "moodle")


@dataclass
class Membership:
    """The rosters that have listed a member identity."""

    listed_role: Role = "student"  # From the latest of them.
    enrollments: dict[str, Role] = field(default_factory=dict)  # The current ones, by origin.


def build_students(
    identities: Mapping[int, Identity],
    assignments: Mapping[int, Assignment],
    memberships: Mapping[int, Membership],
) -> list[tuple[Student, list[int]]]:
    """Each student, with the ids of their identities."""
    student_member_ids = {id for id, each in memberships.items() if each.listed_role == "student"}
    roster_row_ids = {id for id, each in memberships.items() if ROSTER_ORIGIN in each.enrollments}
    clusters = join_identities(identities, assignments, student_member_ids, roster_row_ids)
    hidden = _find_hidden_clusters(clusters)
    keys = _assign_keys(clusters, hidden, memberships)
    namesakes = _find_namesakes([cluster for cluster in clusters if cluster not in hidden])
    duplicates = _find_possible_duplicates([c for c in clusters if c not in hidden], assignments)
    cluster_by_identity = {id: cluster for cluster in clusters for id in cluster.identities}

    def list_candidates(cluster: Cluster) -> set[Cluster]:
        """A candidate may have been joined to another cluster since it was found."""
        return {cluster_by_identity[min(each.identities)] for each in cluster.candidates}

    possible_work = group_by((each, c) for c in clusters for each in list_candidates(c))

    def build_student(cluster: Cluster) -> Student:
        # The latest statement of a member's name and ids takes precedence.
        ordered = sorted(cluster.identities.items(), key=lambda x: (x[1].kind == "member", x[0]))
        own = [identity for _, identity in ordered]
        own_memberships = [memberships[id] for id, _ in ordered if id in memberships]
        enrollments = {k: v for each in own_memberships for k, v in each.enrollments.items()}
        roles = enrollments.values() or [each.listed_role for each in own_memberships]
        role = _get_highest_role(roles)
        ids = {kind: each.ids[kind] for each in own for kind in get_person_ids(each.ids)}
        aliases = {alias for each in own for alias in (each.key, each.name, each.upload_key)}
        aliases |= {each.ids[k] for each in own for k in _QUALIFIER_KINDS if k in each.ids}
        return Student(
            id=min(cluster.identities, key=lambda id: (identities[id].kind != "member", id)),
            key=keys[cluster],
            name=next((each.name for each in reversed(own) if each.name), ""),
            ids=ids,
            kind=_get_kind(cluster),
            role=role,
            enrollments=enrollments,
            is_in_gradebook=role == "student" and cluster not in hidden,
            name_qualifier=_get_qualifier(cluster) or keys[cluster] if cluster in namesakes else "",
            aliases=tuple(sorted(aliases - {""})),
            candidates=tuple(sorted(keys[each] for each in list_candidates(cluster))),
            possible_work=tuple(sorted(keys[each] for each in possible_work.get(cluster, ()))),
            possible_duplicates=tuple(sorted(keys[each] for each in duplicates.get(cluster, ()))),
        )

    return [(build_student(cluster), list(cluster.identities)) for cluster in clusters]


def _get_highest_role(roles: Iterable[Role]) -> Role:
    return ROLES[max(map(ROLES.index, roles), default=0)]


def _get_kind(cluster: Cluster) -> IdentityKind:
    return min((identity.kind for identity in cluster.identities.values()), key=_KINDS.index)


def _get_qualifier(cluster: Cluster) -> str:
    identities = cluster.identities.values()
    for kind in _QUALIFIER_KINDS:
        if values := [identity.ids[kind] for identity in identities if kind in identity.ids]:
            return min(values)
    return ""


def _find_hidden_clusters(clusters: list[Cluster]) -> set[Cluster]:
    """Sample and practice work beside a real class, and a group's upload once it has members."""
    invented = {cluster for cluster in clusters if _get_kind(cluster) in ("sample", "practice")}
    groups = {
        (identity.exercise, fold_case(identity.upload_key))
        for cluster in clusters
        for identity in cluster.identities.values()
        if identity.group and identity.member_id is not None
    }
    replaced = {
        cluster
        for cluster in clusters
        if groups
        and all(
            identity.member_id is None
            and (identity.exercise, fold_case(identity.upload_key)) in groups
            for identity in cluster.identities.values()
        )
    }
    return replaced | (invented if len(invented) < len(clusters) else set())


def _assign_keys(
    clusters: list[Cluster], hidden: set[Cluster], memberships: Mapping[int, Membership]
) -> dict[Cluster, str]:
    """A member keeps the roster's key, even if an upload proposes the same one."""

    def rank_key(item: tuple[int, Identity]) -> tuple[bool, bool, bool, bool, int, str]:
        id, identity = item
        enrollments = memberships[id].enrollments if id in memberships else {}
        return (
            ROSTER_ORIGIN not in enrollments,
            id not in memberships or (bool(enrollments) and ROSTER_ORIGIN not in enrollments),
            identity.kind != "member",
            identity.key not in identity.ids.values(),
            -len(identity.key) * ("moodle" in identity.ids),  # "Li Wei_72" rather than "Li Wei".
            identity.key,
        )

    keys: dict[Cluster, str] = {}
    tiers = group_by(((c in hidden, _KINDS.index(_get_kind(c))), c) for c in clusters)
    for _, tier in sorted(tiers.items()):
        proposals = [
            (min(cluster.identities.items(), key=rank_key)[1].key, _get_qualifier(cluster))
            for cluster in tier
        ]
        keys |= zip(tier, make_distinct_keys(proposals, list(keys.values())), strict=True)
    return keys


def _group_by_name(clusters: list[Cluster]) -> list[list[Cluster]]:
    pairs = {(get_name_signature(name), cluster) for cluster in clusters for name in cluster.names}
    return [group for group in group_by(pairs).values() if len(group) > 1]


def _find_namesakes(clusters: list[Cluster]) -> set[Cluster]:
    return {cluster for group in _group_by_name(clusters) for cluster in group}


def _find_possible_duplicates(
    clusters: list[Cluster], assignments: Mapping[int, Assignment]
) -> dict[Cluster, set[Cluster]]:
    """Records with the same name, if neither an id nor staff have told them apart."""
    duplicates: dict[Cluster, set[Cluster]] = {}
    separated_ids = {id for id, each in assignments.items() if each.target_id == id}
    unsettled = [c for c in clusters if not c.candidates and separated_ids.isdisjoint(c.identities)]
    for group in _group_by_name(unsettled):
        exercises = {c: {each.exercise for each in c.identities.values()} - {""} for c in group}
        for first, second in combinations(group, 2):
            is_both_members = _get_kind(first) == _get_kind(second) == "member"
            shares_exercise = not is_both_members and bool(exercises[first] & exercises[second])
            if not shares_exercise and not first.list_conflicting_kinds(second):
                duplicates.setdefault(first, set()).add(second)
                duplicates.setdefault(second, set()).add(first)
    return duplicates
