"""Compares the submissions that count in a store. It changes nothing."""

from __future__ import annotations

from pathlib import Path

from grader.classroom.similarity.scoring import Pair, SimilarityIndex, sort_pairs
from grader.classroom.store import Store
from grader.course.exercise import list_exercise_names, load_exercise
from grader.services.lookup import choose_exercise


def build_similarity_index(store: Store, exercise: str, stub: str | None) -> SimilarityIndex:
    return SimilarityIndex(list(store.iterate_results(exercise)), stub)


def find_similar_pairs(store: Store, course: Path, requested_exercise: str | None) -> list[Pair]:
    """The pairs of one exercise, or of all, most similar first. `course` supplies the stubs."""
    names = store.list_exercises()
    if requested_exercise or not names:
        names = [choose_exercise(requested_exercise, names)]
    pairs = []
    for name in names:
        stub = load_exercise(course, name).stub if name in list_exercise_names(course) else None
        pairs += build_similarity_index(store, name, stub).find_pairs()
    return sort_pairs(pairs)
