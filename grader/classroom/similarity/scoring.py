"""Scores pairs of students by the rarity of the features that their answers share.

docs/similarity.md describes the method.
"""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from grader.classroom.similarity.features import FeatureExtractor, Statement
from grader.core.results import Result
from grader.text import Text

MIN_EVIDENCE = 1.0  # For a pair to be listed. It gives a score of 0.5.
MIN_TASK_EVIDENCE = 0.05  # Less is chance, and is not summed over tasks.
# Independent right answers share up to about this weight of rare features.
CHANCE_WEIGHT = 16
WEIGHT_PER_EVIDENCE = 16
MAX_CODE_EVIDENCE = 2.0  # From the amount of shared code, in one task.
MISTAKE_EVIDENCE = 3.0  # From a wrong answer that exactly two students share.
MIN_MISTAKE_FEATURES = 4  # A smaller wrong answer, such as `x * 0`, is a placeholder.
MIN_MARKED_RARITY = 0.25
FAILED_STATUSES = ("partial", "wrong", "error", "timeout")
NO_PAIRS = Text("No two students share unusual code.", "没有发现代码异常相似的学生。")
CAUTION = Text(
    "Similar code is not proof of copying: read both files. No mark has changed.",
    "代码相似并不能证明抄袭，请对照阅读两份代码。成绩不受影响。",
)


class TaskMatch(Struct, frozen=True):
    task: str
    evidence: float
    is_wrong: bool  # Whether both answers failed.


class Pair(Struct, frozen=True):
    students: tuple[str, str]
    exercise: str
    score: float  # From 0 to 1.
    matches: list[TaskMatch]  # In the exercise's order.

    def describe_matches(self) -> list[Text]:
        wrong = ", ".join(match.task for match in self.matches if match.is_wrong)
        other = ", ".join(match.task for match in self.matches if not match.is_wrong)
        reasons = {
            wrong: Text(f"Similar wrong answers: {wrong}", f"相似的错误答案：{wrong}"),
            other: Text(f"Similar unusual code: {other}", f"相似的少见写法：{other}"),
        }
        return [reason for tasks, reason in reasons.items() if tasks]


class _Answer(NamedTuple):
    features: frozenset[int]  # The stub's included, which matters to their frequency.
    statements: list[Statement]  # Without the stub's.
    is_wrong: bool


class SimilarityIndex:
    """One exercise's answers. Without `stub`, the statements that all share are the stub."""

    def __init__(self, results: Sequence[Result], stub: str | None) -> None:
        self._results = [result for result in results if result.submission.source]
        self.results = {result.student: result for result in self._results}
        names = dict.fromkeys(task.name for one in self._results for task in one.verdict.tasks)
        extractor = FeatureExtractor(names)
        sources = [result.submission.source or "" for result in self._results]
        by_source = {source: extractor.extract_answers(source) for source in dict.fromkeys(sources)}
        stub_outlines = None if stub is None else extractor.list_outlines(stub)
        self._tasks = {
            name: _TaskIndex(
                self._results,
                name,
                [by_source[source].get(name, []) for source in sources],
                stub_outlines,
            )
            for name in names
        }

    def find_pairs(self) -> list[Pair]:
        """The pairs with at least `MIN_EVIDENCE`, most similar first."""
        pairs = []
        for first, result in enumerate(self._results):
            evidence = self._compute_evidence(first)
            totals = sum(evidence.values(), np.zeros(len(self._results)))
            for second in np.flatnonzero(totals >= MIN_EVIDENCE).tolist():
                if first < second and not _is_same_author(result, self._results[second]):
                    pairs.append(self._create_pair(first, second, evidence))
        return sort_pairs(pairs)

    def compare_students(self, student: str, other: str) -> Pair:
        first, second = map(list(self.results).index, (student, other))
        return self._create_pair(first, second, self._compute_evidence(first))

    def find_shared_lines(self, student: str, other: str) -> set[int]:
        """The lines of `student`'s file that hold a rare feature of `other`'s answer too."""
        first, second = map(list(self.results).index, (student, other))
        return {
            line
            for match in self.compare_students(student, other).matches
            for line in self._tasks[match.task].iterate_shared_lines(first, second)
        }

    def _compute_evidence(self, index: int) -> dict[str, NDArray[np.float64]]:
        return {name: task.compute_evidence(index) for name, task in self._tasks.items()}

    def _create_pair(
        self, first: int, second: int, evidence: dict[str, NDArray[np.float64]]
    ) -> Pair:
        matches = [
            TaskMatch(name, float(row[second]), self._tasks[name].is_wrong_pair(first, second))
            for name, row in evidence.items()
            if row[second]
        ]
        total = sum(match.evidence for match in matches)
        result, other = self._results[first], self._results[second]
        return Pair((result.student, other.student), result.exercise, total / (1 + total), matches)


def sort_pairs(pairs: list[Pair]) -> list[Pair]:
    return sorted(pairs, key=lambda pair: (-round(pair.score, 9), pair.exercise, pair.students))


def _join_features(statements: list[Statement]) -> frozenset[int]:
    return frozenset().union(*(statement.features for statement in statements))


def _get_author(result: Result) -> tuple[str, str]:
    """The members of a group are one author."""
    group = result.submission.group
    return (group, result.submission.source or "") if group else (result.student, "")


def _is_same_author(first: Result, second: Result) -> bool:
    return (
        _get_author(first) == _get_author(second)
        or first.student in second.submission.candidates
        or second.student in first.submission.candidates
    )


class _TaskIndex:
    """An inverted index from each feature to the answers that have it, for one task."""

    def __init__(
        self,
        results: Sequence[Result],
        name: str,
        bodies: Sequence[list[Statement]],
        stub_outlines: set[int] | None,
    ) -> None:
        if stub_outlines is None:
            outlines = [{statement.outline for statement in body} for body in bodies if body]
            stub_outlines = set.intersection(*outlines) if outlines else set()
        fingerprints: dict[frozenset[int], int] = {}
        self._answers = []
        for result, body in zip(results, bodies, strict=True):
            own = [statement for statement in body if statement.outline not in stub_outlines]
            is_wrong = any(
                task.name == name and task.status in FAILED_STATUSES
                for task in result.verdict.tasks
            )
            if is_wrong:
                # An omission adds no feature, so a wrong answer as a whole is one too.
                fingerprint = fingerprints.setdefault(_join_features(own), -1 - len(fingerprints))
                own = [each._replace(features=each.features | {fingerprint}) for each in own]
            self._answers.append(_Answer(_join_features([*body, *own]), own, is_wrong))
        by_author = dict(zip(map(_get_author, results), self._answers, strict=True))
        self._counts = Counter(f for answer in by_author.values() for f in answer.features)
        self._rarities = {
            feature: compute_rarity(count, len(by_author))
            for feature, count in self._counts.items()
        }
        self._own_features = [sorted(_join_features(each.statements)) for each in self._answers]
        postings = defaultdict(list)
        for index, features in enumerate(self._own_features):
            for feature in features:
                postings[feature].append(index)
        self._postings = {feature: np.array(indices) for feature, indices in postings.items()}
        self._weights = np.array(
            [sum(map(self._rarities.__getitem__, f)) for f in self._own_features]
        )
        self._is_wrong = np.array([answer.is_wrong for answer in self._answers])
        self._is_long = np.array([len(answer.statements) > 1 for answer in self._answers])

    def is_wrong_pair(self, first: int, second: int) -> bool:
        return self._answers[first].is_wrong and self._answers[second].is_wrong

    def compute_evidence(self, index: int) -> NDArray[np.float64]:
        """For each answer, the evidence that it and the one at `index` have one origin."""
        size, features = len(self._answers), self._own_features[index]
        if not self._weights[index]:
            return np.zeros(size)
        postings = [self._postings[feature] for feature in features]
        others, lengths = np.concatenate(postings), list(map(len, postings))
        rarities = np.repeat([self._rarities[feature] for feature in features], lengths)
        shared = np.bincount(others, rarities, size)
        # The squared cosine of the two answers' weighted features.
        similarity = shared**2 / np.maximum(self._weights * self._weights[index], 1e-12)

        both_wrong = self._is_wrong & self._is_wrong[index]
        code = np.where(both_wrong, shared, shared - CHANCE_WEIGHT) / WEIGHT_PER_EVIDENCE
        code *= both_wrong | (self._is_long & self._is_long[index])
        # The rarest shared feature tells how many others made the same mistake.
        mistake = np.zeros(size)
        if self._is_wrong[index]:
            other_counts = np.repeat([max(self._counts[f] - 1, 1) for f in features], lengths)
            np.maximum.at(mistake, others, MISTAKE_EVIDENCE * rarities / np.sqrt(other_counts))
            mistake *= both_wrong & (np.bincount(others, minlength=size) >= MIN_MISTAKE_FEATURES)
        evidence = similarity * (code.clip(0, MAX_CODE_EVIDENCE) + mistake)
        return np.where(evidence >= MIN_TASK_EVIDENCE, evidence, 0.0)

    def iterate_shared_lines(self, first: int, second: int) -> Iterator[int]:
        shared = set(self._own_features[first]).intersection(self._own_features[second])
        threshold = MIN_MARKED_RARITY * max(map(self._rarities.__getitem__, shared), default=0)
        for statement in self._answers[first].statements:
            if any(self._rarities[feature] >= threshold for feature in shared & statement.features):
                yield from statement.lines


def compute_rarity(author_count: int, class_size: int) -> float:
    """1 for a feature of up to two authors, falling to 0 for a feature of the whole class."""
    if author_count <= 2:
        return 1.0
    return (1 - math.log(author_count - 1) / math.log(class_size - 1)) ** 2
