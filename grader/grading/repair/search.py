"""Searches for the few edits with which a program passes the public cases.

The search is bounded by a count of work units and never by time, so its result is deterministic.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, groupby, islice, repeat

from grader.course.source.program import Location, Program, get_location
from grader.grading.hints.syntax_trees import list_names
from grader.grading.repair.candidates import measure_similarity
from grader.grading.repair.edits import EditContext, SourceEdit
from grader.grading.repair.evaluation import EditEvaluator, SearchState
from grader.grading.repair.generation import iterate_edits
from grader.grading.repair.results import Repair

FIRST_BATCH_SIZES, BATCH_SIZE = (12, 24, 48), 96
MAX_EDITS = 3
MIN_CLEAR_PROGRESS = 0.2
MAX_RANKED_EDITS = 6
# How many failed candidates are traced to find a partial repair, and how many are extended.
BEST_CANDIDATE_COUNT, CHEAPEST_CANDIDATE_COUNT, EXTENDED_COUNT = 20, 35, 3
# Several edits of one statement above this total cost rewrite it, and name no single mistake.
MAX_STATEMENT_COST = 4.2
# Such an edit can undo a mistake in a later statement, as a sigmoid undoes a logit.
COMPENSATING_KINDS = {
    *("number", "sign", "function", "missing-operation", "missing-half", "missing-double"),
    "scale",
}


class RepairSearch:
    def __init__(self, evaluator: EditEvaluator, needs_proof: bool) -> None:
        self._needs_proof = needs_proof
        self._evaluator = evaluator

    def find_repairs(self, state: SearchState, budget: float, max_edits: int) -> list[Repair]:
        """Half of `budget` goes to single edits, and the rest to extending the best of them."""
        evaluator = self._evaluator
        limit = evaluator.spent_units + budget
        if edit := self._find_edit(
            state, limit - (budget / 2 if max_edits > 1 else 0), max_edits > 1
        ):
            repair = self._describe_edit(state.program, edit)
            return [replace(repair, reader=self._find_compensated_reader(state, edit))]
        if max_edits == 1 or evaluator.spent_units >= limit:
            return []
        for edit in self._select_partial_repairs(state, limit):
            if (remaining := limit - evaluator.spent_units) <= 0:
                break
            edited = evaluator.trace_program(state.program.apply_splices(edit.splices))
            # A third edit is tried only after one that restored intermediate values.
            has_progress = edited.trace.is_matched.sum() > state.trace.is_matched.sum() + 1
            depth, share = (max_edits - 1, 0.8) if has_progress else (1, 0.5)
            if repairs := self.find_repairs(edited, share * remaining, depth):
                return [self._describe_edit(state.program, edit), *repairs]
        return []

    def _iterate_batches(self, state: SearchState, limit: float) -> Iterator[list[SourceEdit]]:
        evaluator = self._evaluator
        expected = evaluator.value_sample.expected
        has_wrong_shape = state.output is None or state.output.structure != expected.structure
        edits = iterate_edits(
            EditContext(state.trace, has_wrong_shape, evaluator.separating_arguments)
        )
        for size in chain(FIRST_BATCH_SIZES, repeat(BATCH_SIZE)):
            affordable_count = (limit - evaluator.spent_units) / evaluator.candidate_units
            if affordable_count <= 0:
                return
            if not (batch := list(islice(edits, min(size, int(affordable_count) + 4)))):
                return
            yield batch

    def _find_edit(self, state: SearchState, limit: float, may_extend: bool) -> SourceEdit | None:
        """The best edit that passes. One that only reaches partial credit is a last resort."""
        evaluator = self._evaluator
        partial_repairs: list[SourceEdit] = []
        for index, batch in enumerate(self._iterate_batches(state, limit)):
            # Most searches end early, and the first candidates are traced again anyway.
            screened = evaluator.screen_edits(
                state, batch, may_extend and self._needs_proof and index >= 2
            )
            confirmed = evaluator.confirm_edits(state, screened, self._needs_proof)
            if passed := [edit for edit, status in confirmed if status == "passed"]:
                return self._rank_edits(state, passed)
            # A hard-coded number is better explained by the variable that should replace it.
            if any(edit.kind != "hard-coded-size" for edit in partial_repairs):
                break  # One more batch was searched for a full repair.
            if not evaluator.is_partial:
                partial_repairs += [edit for edit, _ in confirmed]
        return self._rank_edits(state, partial_repairs) if partial_repairs else None

    def _rank_edits(self, state: SearchState, edits: list[SourceEdit]) -> SourceEdit:
        """A true repair restores intermediate values that a compensating edit leaves wrong."""
        edits = sorted(edits, key=lambda edit: edit.cost)[:MAX_RANKED_EDITS]
        exact = [edit for edit in edits if not edit.is_fitted]
        if len({edit.node.lineno for edit in exact}) < 2:
            return edits[0]
        traced = self._evaluator.trace_edits(state, exact, self._evaluator.value_sample)
        best_count = max(count for count, _ in traced)
        best = [edit for edit, (count, _) in zip(exact, traced, strict=True) if count == best_count]
        return next(edit for edit in edits if edit.is_fitted or edit in best)

    def _select_partial_repairs(self, state: SearchState, limit: float) -> list[SourceEdit]:
        """The failed edits that bring the result or the intermediate values nearest."""
        evaluator = self._evaluator
        sample = evaluator.progress_sample
        expected = sample.expected
        similarities = [measure_similarity(output, expected) for _, output in state.failures]
        threshold = min(measure_similarity(state.output, expected), 1)
        usable = [index for index, value in enumerate(similarities) if value >= threshold]
        best = sorted(usable, key=lambda index: -round(similarities[index], 3))
        indices = dict.fromkeys([*best[:BEST_CANDIDATE_COUNT], *usable[:CHEAPEST_CANDIDATE_COUNT]])
        # Tracing may take a third of what is left.
        count = int((limit - evaluator.spent_units) / evaluator.candidate_units / 9)
        edits = [state.failures[index][0] for index in list(indices)[:count]]
        unedited = SourceEdit("", ast.Pass(), (), 0, "")
        base_score, *scores = (
            count / 4 + measure_similarity(output, sample.expected)
            for count, output in evaluator.trace_edits(state, [unedited, *edits], sample)
        )
        ranked = sorted(
            zip(edits, scores, strict=True), key=lambda pair: pair[0].cost / 50 - pair[1]
        )
        if ranked and ranked[0][1] > base_score + MIN_CLEAR_PROGRESS:
            state.nearest_edit = ranked[0][0]
        return [edit for edit, score in ranked if score > base_score + 0.01][:EXTENDED_COUNT]

    def _find_compensated_reader(
        self, state: SearchState, edit: SourceEdit
    ) -> tuple[Location, str] | None:
        """The suspect that reads the edited variable, unless the edit confirms that variable."""
        statement = state.program.get_statement(edit.node)
        if not (
            self._needs_proof
            and edit.kind in COMPENSATING_KINDS
            and not edit.is_repeated
            and isinstance(statement, ast.Assign)
            and isinstance(target := statement.targets[0], ast.Name)
        ):
            return None
        readers = (
            each
            for each in state.trace.list_suspect_statements()
            if each.lineno > statement.lineno
            and any(node.id == target.id for node in list_names(each, ast.Load))
        )
        reader = next(readers, None)
        if reader and self._evaluator.is_unconfirmed_after_edit(state, edit, target):
            return get_location(reader), target.id
        return None

    def _describe_edit(self, program: Program, edit: SourceEdit) -> Repair:
        """Quotes only text of the unedited program, so that no earlier repair is shown."""
        original = "\n".join(self._evaluator.program.rows)
        fragments = []
        for fragment in edit.fragments:
            quote = fragment if isinstance(fragment, str) else program.quote_node(fragment)
            is_original = all(part in original for part in quote.rstrip(")").split("…"))
            fragments.append(quote if is_original or isinstance(fragment, str) else "")
        # An operand or an element may stand on a later line than the expression that holds it.
        focus = edit.fragments[0] if edit.kind.startswith("extra-") or edit.kind == "order" else ""
        if edit.kind == "operator":
            focus = getattr(edit.node, "right", "")
        location = get_location(edit.node if isinstance(focus, str) else focus)
        return Repair(
            edit.kind, location, tuple(fragments), edit.operations, edit.is_repeated, edit.cost
        )


def merge_rewrites(repairs: list[Repair]) -> tuple[Repair, ...]:
    """`repairs` in source order, with one in place of those that together rewrite a statement."""
    merged = []
    ordered = sorted(repairs, key=lambda repair: repair.location)
    for _, (first, *others) in groupby(ordered, lambda repair: repair.location.row):
        if others and sum(repair.cost for repair in (first, *others)) > MAX_STATEMENT_COST:
            merged.append(replace(first, kind="formula", is_repeated=False, reader=None))
        else:
            distinct = (each for each in others if each.kind != first.kind or all(each.fragments))
            merged += [first, *distinct]
    return tuple(merged)
