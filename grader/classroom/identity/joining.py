"""Decides which identities are one person, from the strongest evidence to the weakest."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping, Set
from itertools import combinations

from grader.classroom.identity.clusters import (
    Cluster,
    Partition,
    get_person_ids,
    group_by,
    has_conflict,
    is_same_person,
)
from grader.classroom.roster.matching import RosterIndex
from grader.classroom.roster.person import Person
from grader.core.identity import LTI_ID_PREFIX, Assignment, Identity
from grader.core.names import fold_case, normalize_name
from grader.core.submission import LOGIN_ID_KINDS, PERSON_ID_KINDS, Submission, normalize_id

type Identities = Mapping[int, Identity]


def join_identities(
    identities: Identities,
    assignments: Mapping[int, Assignment],
    student_member_ids: Set[int],
    roster_row_ids: Set[int],
) -> list[Cluster]:
    """`student_member_ids` are the rosters' students, the only people whom a name can match.

    `roster_row_ids` are the rows of the server's current roster.
    """
    exclusive_ids = {id for id, assignment in assignments.items() if assignment.is_exclusive}
    partition = Partition(identities, exclusive_ids, roster_row_ids)
    for id, assignment in assignments.items():
        partition.join([id, assignment.target_id])
    automatic = {id: each for id, each in identities.items() if id not in exclusive_ids}
    real = {id: each for id, each in automatic.items() if each.kind in ("member", "upload")}
    _join_groups(
        partition,
        (
            ((each.kind, fold_case(each.key)), id)
            for id, each in automatic.items()
            if id not in real
        ),
    )
    for id, identity in real.items():
        if identity.member_id is not None:
            partition.join([id, identity.member_id])
    _join_groups(partition, ((x.migrated_key, id) for id, x in real.items() if x.migrated_key))
    _join_by_ids(partition, real)
    _join_migrated_members(partition, real)
    _join_repeated_uploads(partition, real)
    unsettled = {id: each for id, each in real.items() if id not in assignments}
    _match_to_members(partition, identities, unsettled, student_member_ids)
    _join_by_keys(partition, unsettled)
    return partition.list_clusters()


def _join_groups(partition: Partition, pairs: Iterable[tuple[Hashable, int]]) -> None:
    for identity_ids in group_by(pairs).values():
        partition.join(identity_ids)


def _join_by_ids(partition: Partition, identities: Identities) -> None:
    """Join the holders of each id, unless any two of them are different people."""
    person_ids = {id: get_person_ids(identity.ids) for id, identity in identities.items()}
    _join_groups(
        partition,
        (
            ((identities[id].name, frozenset(ids.items())), id)
            for id, ids in person_ids.items()
            if ids
        ),
    )
    lti_kinds = {k for ids in person_ids.values() for k in ids if k.startswith(LTI_ID_PREFIX)}
    holders = {
        kind: [(ids[kind], id) for id, ids in person_ids.items() if kind in ids]
        for kind in (*sorted(lti_kinds), *PERSON_ID_KINDS)
    }
    # One system's username is often another's student id or email.
    holders["login"] = [
        (normalize_id("sid", value), id) for kind in LOGIN_ID_KINDS for value, id in holders[kind]
    ]
    # A Moodle group's number looks like a participant's, so the name is part of the id.
    holders["moodle"] = [
        (f"{each.ids['moodle']} {''.join(sorted(normalize_name(each.name)))}", id)
        for id, each in identities.items()
        if "moodle" in each.ids
    ]
    for kind, pairs in holders.items():
        for _, identity_ids in sorted(group_by(pairs).items()):
            cluster_pairs = combinations(partition.list_clusters(identity_ids), 2)
            if all(is_same_person(first, second, kind) for first, second in cluster_pairs):
                partition.join(identity_ids)


def _join_migrated_members(partition: Partition, identities: Identities) -> None:
    """A link from format 1 belongs to the roster's member with that exact key."""
    members = group_by((fold_case(x.key), id) for id, x in identities.items() if x.kind == "member")
    for identity_ids in members.values():
        current_ids = [id for id in identity_ids if not identities[id].migrated_key]
        is_unique = len(partition.list_clusters(current_ids)) == 1
        if is_unique and not has_conflict(partition.list_clusters(identity_ids)):
            partition.join(identity_ids)


def _join_repeated_uploads(partition: Partition, identities: Identities) -> None:
    """Join the identities that one upload has with a roster and without."""
    uploads = group_by(
        ((each.exercise, fold_case(each.upload_key)), id)
        for id, each in identities.items()
        if each.upload_key and not each.group
    )
    for _, identity_ids in sorted(uploads.items()):
        matched_ids = [id for id in identity_ids if identities[id].member_id is not None]
        is_unique = len(partition.list_clusters(matched_ids)) < 2
        if is_unique and not has_conflict(partition.list_clusters(identity_ids)):
            partition.join(identity_ids)


def _match_to_members(
    partition: Partition, identities: Identities, unsettled: Identities, member_ids: Set[int]
) -> None:
    """Match by the rules of `--roster`: first the members without ids, then the uploads."""
    anchor_ids = {id for id in member_ids if get_person_ids(identities[id].ids)}
    _match_clusters(partition, identities, anchor_ids, (member_ids - anchor_ids) & unsettled.keys())
    for cluster in partition.list_clusters(member_ids):
        cluster.candidates = []  # A member's work is their own, even if they have a namesake.
    upload_ids = [
        id
        for cluster in partition.list_clusters(unsettled)
        if cluster.identities.keys() <= unsettled.keys()
        and all(x.kind == "upload" for x in cluster.identities.values())
        for id in cluster.identities
    ]
    _match_clusters(partition, identities, member_ids, upload_ids)


def _match_clusters(
    partition: Partition, identities: Identities, anchor_ids: Set[int], query_ids: Iterable[int]
) -> None:
    if not anchor_ids or not (queries := partition.list_clusters(query_ids)):
        return
    index = RosterIndex([_create_person(id, identities[id]) for id in sorted(anchor_ids)])
    claims: list[tuple[int, int]] = []
    for cluster in queries:
        if not anchor_ids.isdisjoint(cluster.identities):
            continue
        found_ids = [
            person.row
            for each in cluster.identities.values()
            for person in index.find_candidates(_create_query(each))
        ]
        cluster.candidates = [
            candidate
            for candidate in partition.list_clusters(found_ids)
            if not cluster.list_conflicting_kinds(candidate)
        ]
        is_ambiguous = any(each.is_ambiguous for each in cluster.identities.values())
        if len(cluster.candidates) == 1 and not is_ambiguous:
            claims.append((min(cluster.candidates[0].identities), min(cluster.identities)))
    for anchor_id, claimant_ids in group_by(claims).items():
        claimants = partition.list_clusters(claimant_ids)
        # Two rows of a list of names are two people.
        member_count = sum(
            any(each.kind == "member" and not each.ids for each in claimant.identities.values())
            for claimant in claimants
        )
        if member_count < 2 and not has_conflict(claimants):
            partition.join([anchor_id, *claimant_ids])
            partition.get_cluster(anchor_id).candidates = []


def _create_query(identity: Identity) -> Submission:
    key = identity.name if _is_key_a_name(identity) else identity.key
    return Submission(student=key, name=identity.name, ids=identity.ids)


def _create_person(identity_id: int, identity: Identity) -> Person:
    """A key that is only the name must not match before a namesake's name does."""
    key = f"\0{identity_id}" if _is_key_a_name(identity) else identity.key
    return Person(student=key, name=identity.name, ids=identity.ids, row=identity_id)


def _join_by_keys(partition: Partition, identities: Identities) -> None:
    """A key that staff chose, such as a file's name, identifies one person in every exercise."""
    holders = group_by(
        (fold_case(each.key), id)
        for id, each in identities.items()
        if not _is_key_a_name(each) and not partition.get_cluster(id).candidates
    )
    for _, identity_ids in sorted(holders.items()):
        clusters = partition.list_clusters(identity_ids)
        if sum(bool(cluster.id_values) for cluster in clusters) < 2:
            partition.join(identity_ids)


def _is_key_a_name(identity: Identity) -> bool:
    suffix = identity.ids.get("moodle", "")
    name = normalize_name(identity.name)
    return bool(name) and normalize_name(identity.key) in (name, name + suffix)
