"""A partition of identities into clusters, and the tests for whether two may be one person."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Set
from dataclasses import dataclass, field
from itertools import combinations

from grader.core.identity import LTI_ID_PREFIX, Identity
from grader.core.names import normalize_name
from grader.core.submission import EXERCISE_ID_KINDS, PERSON_ID_KINDS, normalize_id

# Two rows of the server's current roster are two people, whatever ids other sources give them.
_ROSTER_ROW_KIND = "roster row"
_CHINESE_CHARACTER = re.compile(r"[\u4e00-\u9fff]")


@dataclass(eq=False)
class Cluster:
    """The identities of one person."""

    identities: dict[int, Identity]
    # The normalized values of each id kind. The kind of an exercise's id includes the exercise.
    id_values: dict[str, set[str]] = field(default_factory=dict)
    candidates: list[Cluster] = field(default_factory=list)  # The possible authors, if ambiguous.

    @property
    def names(self) -> set[str]:
        return {identity.name for identity in self.identities.values() if identity.name}

    def list_conflicting_kinds(self, other: Cluster) -> list[str]:
        return [
            kind
            for kind, values in self.id_values.items()
            if values.isdisjoint(other.id_values.get(kind, values))
        ]


class Partition:
    """Starts with one cluster for each identity. The ids of `ignored_ids`' identities are unused."""

    def __init__(
        self, identities: Mapping[int, Identity], ignored_ids: Set[int], roster_row_ids: Set[int]
    ) -> None:
        self._clusters = {id: Cluster({id: identity}) for id, identity in identities.items()}
        for id in identities.keys() - ignored_ids:
            id_values = {kind: {value} for kind, value in _iterate_scoped_ids(identities[id])}
            self._clusters[id].id_values = id_values
        for id in roster_row_ids:
            self._clusters[id].id_values[_ROSTER_ROW_KIND] = {str(id)}

    def get_cluster(self, identity_id: int) -> Cluster:
        return self._clusters[identity_id]

    def list_clusters(self, identity_ids: Iterable[int] | None = None) -> list[Cluster]:
        """The distinct clusters of `identity_ids`, or of all identities."""
        ids = self._clusters if identity_ids is None else identity_ids
        return list(dict.fromkeys(self._clusters[id] for id in ids))

    def join(self, identity_ids: Iterable[int]) -> None:
        target, *others = sorted(self.list_clusters(identity_ids), key=lambda c: -len(c.identities))
        for other in others:
            target.identities |= other.identities
            for kind, values in other.id_values.items():
                target.id_values.setdefault(kind, set()).update(values)
            self._clusters |= dict.fromkeys(other.identities, target)


def get_person_ids(ids: Mapping[str, str]) -> dict[str, str]:
    """The normalized ids that identify a person in every exercise."""
    return {
        kind: normalize_id(kind, value) if kind in PERSON_ID_KINDS else value
        for kind, value in ids.items()
        if kind in PERSON_ID_KINDS or kind.startswith(LTI_ID_PREFIX)
    }


def get_name_signature(name: str) -> str:
    """Equal for "Quill, Mara" and "Mara Quill", and for "O'Brien" and "OBrien"."""
    return " ".join(sorted(filter(None, map(normalize_name, re.split(r"[\s,]+", name)))))


def group_by[K, V](pairs: Iterable[tuple[K, V]]) -> dict[K, list[V]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def has_conflict(clusters: Iterable[Cluster]) -> bool:
    """Whether any two of `clusters` hold different ids of one kind."""
    return any(first.list_conflicting_kinds(second) for first, second in combinations(clusters, 2))


def is_same_person(first: Cluster, second: Cluster, shared_kind: str) -> bool:
    """Whether an id of `shared_kind` that both clusters hold shows that they are one person."""
    conflicting_kinds = first.list_conflicting_kinds(second)
    if any(kind.startswith((LTI_ID_PREFIX, _ROSTER_ROW_KIND)) for kind in conflicting_kinds):
        return False
    if shared_kind.startswith(LTI_ID_PREFIX):
        return True
    if conflicting_kinds:  # One id may have been corrected, or the shared one may be a placeholder.
        signatures = {get_name_signature(name) for name in first.names}
        return any(get_name_signature(name) in signatures for name in second.names)
    # A sid or a username is unique in its own list only: two lists may number their rows from 1.
    shared_count = len(first.id_values.keys() & second.id_values.keys())
    if shared_kind in ("canvas", "email") or shared_count > 1 or not (first.names and second.names):
        return True
    return any(_may_be_same_name(one, other) for one in first.names for other in second.names)


def _may_be_same_name(first: str, second: str) -> bool:
    """Names in different scripts cannot be compared, so they may be the same."""
    if bool(_CHINESE_CHARACTER.search(first)) != bool(_CHINESE_CHARACTER.search(second)):
        return True
    first_words, second_words = (set(get_name_signature(name).split()) for name in (first, second))
    return (
        first_words <= second_words
        or second_words <= first_words
        or sorted(normalize_name(first)) == sorted(normalize_name(second))
    )


def _iterate_scoped_ids(identity: Identity) -> Iterator[tuple[str, str]]:
    yield from get_person_ids(identity.ids).items()
    for kind in EXERCISE_ID_KINDS:
        if identity.exercise and kind in identity.ids:
            yield f"{kind} in {identity.exercise}", identity.ids[kind]
