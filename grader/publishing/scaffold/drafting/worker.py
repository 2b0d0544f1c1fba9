"""The drafting subprocess. It reads a `DraftRequest` from its input, and writes a `Draft`."""

from __future__ import annotations

import ast
import re
import sys
import textwrap
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec
import numpy as np

from grader import authoring
from grader.cases import Case
from grader.core.output import CaseOutput
from grader.course.source.definitions import iterate_definitions
from grader.execution.backends import load_backend, seed_generators
from grader.execution.runner.calls import bind_case
from grader.publishing.scaffold.drafting.call_templates import CallTemplate
from grader.publishing.scaffold.drafting.declarations import (
    Declarations,
    DeclarationSearch,
    format_literal,
)
from grader.publishing.scaffold.drafting.messages import Draft, DraftRequest
from grader.publishing.scaffold.drafting.recording import (
    CACHE_NAME,
    CallRecorder,
    Reference,
    UnsupportedValueError,
)
from grader.publishing.timeouts import run_with_timeout

MAX_FORMS = 4  # For each task: ways of calling it that differ in their steps or ranks.
MAX_LITERAL_CASES = 12  # For each form.
MAX_LITERAL_ELEMENTS = 100
MAX_LINE_LENGTH = 90
TRIAL_CPU_SECONDS = 30
TRIAL_SEEDS = 2


class CaseDrafter:
    def __init__(self, request: DraftRequest, recorder: CallRecorder) -> None:
        self.draft = Draft(omissions=recorder.omissions)
        self._request = request
        self._recorder = recorder
        self._definitions = dict(iterate_definitions(ast.parse(request.solution).body))
        self._backend = load_backend(request.backend)
        self._solution, self._scenarios = ModuleType("solution"), ModuleType("scenarios")
        exec(request.solution, vars(self._solution))
        vars(self._scenarios)["scenario"] = authoring.scenario
        self._scenario_names: dict[tuple[str, ...], str] = {}  # By task and body.

    def draft_task(self, task: str) -> None:
        forms, errors = self._group_templates(task)
        statements: list[str] = []
        literal_cases: list[str] = []
        has_public_case = False
        for templates in list(forms.values())[:MAX_FORMS]:
            function, source = self._define_function(task, templates[0])
            inputs = self._draft_inputs(function, templates)
            literals = self._draft_literal_cases(task, function, templates, len(literal_cases))
            if source and (inputs or literals) and source not in self.draft.scenarios:
                self.draft.scenarios.append(source)
            statements += inputs
            literal_cases += literals
            has_public_case |= bool(inputs) or any("hidden=True" not in c for c in literals)
        if has_public_case:
            self.draft.statements[task] = statements + literal_cases
        if has_public_case and not re.search(r"=(Real|Whole|Mask)\(", "".join(statements)):
            self.draft.warnings.append(
                f"{task} has only fixed values as cases, which a student could hard-code. "
                "Declare random ones."
            )
        if forms and not has_public_case:
            errors.append("the solution fails on arguments of that form")
        if len(forms) > MAX_FORMS:
            errors.append(f"only {MAX_FORMS} of {len(forms)} ways of calling it are imported")
        if self._recorder.raised_counts[task]:
            errors.append("they raise an exception, and only results are compared")
        self.draft.omissions += [f"calls of {task}: {error}" for error in dict.fromkeys(errors)]

    def _group_templates(self, task: str) -> tuple[dict[Any, list[CallTemplate]], list[str]]:
        calls = [call for call in self._recorder.calls if call.name == task]
        if task.endswith(".__init__"):
            # A module's parameters show what it did. Any other class needs a call of a method.
            instances = [c.instance for c in calls if c.instance and not c.instance.weight_names]
            calls = [call for call in calls if call.instance not in instances]
            calls = [
                c for c in calls if c.instance and hasattr(c.instance.value, "parameters")
            ] or [
                call
                for call in self._recorder.calls
                if call.earlier_calls and call.earlier_calls[0].name == task and not call.is_nested
            ]
        forms: dict[Any, list[CallTemplate]] = defaultdict(list)
        errors = []
        for call in sorted(calls, key=lambda call: (call.is_nested, call.is_hidden)):
            try:
                template = CallTemplate(call, self._list_cache_indices(call.name))
            except UnsupportedValueError as error:
                errors += [] if call.is_nested and forms else [str(error)]
                continue
            ranks = [getattr(value, "ndim", -1) for value in template.values.values()]
            forms[*template.body, *ranks].append(template)
        weights = {n for c in calls if c.instance for n in c.instance.weights or ()}
        constructor = f"{task.partition('.')[0]}.__init__"
        if forms and weights and constructor in self._request.tasks and task != constructor:
            self.draft.warnings.append(
                f"The scenario of {task} sets {', '.join(sorted(weights))}. "
                f"The lesson must tell students to use these names in {constructor}."
            )
        return forms, errors

    def _list_cache_indices(self, name: str) -> set[int]:
        """The items of the returned tuple that are named like a cache."""
        return {
            index
            for node in ast.walk(self._definitions[name])
            if isinstance(node, ast.Return) and isinstance(node.value, ast.Tuple)
            for index, item in enumerate(node.value.elts)
            if isinstance(item, ast.Name) and CACHE_NAME.search(item.id)
        } | {
            value.item_index
            for call in self._recorder.calls
            for value in call.arguments.values()
            if isinstance(value, Reference) and value.call.name == name
            if value.item_index is not None
        }

    def _define_function(self, task: str, template: CallTemplate) -> tuple[str, str]:
        """How `cases.py` names the function, and its source if it is a scenario."""
        if template.is_direct:
            return f"solution.{task}", ""
        key = (task, *template.body)
        if key not in self._scenario_names:
            stem = "_".join(["run", *re.findall(r"[^\W_]+", task.lower())])
            names = self._scenario_names.values()
            self._scenario_names[key] = f"{stem}_{len(names) + 1}" if stem in names else stem
        name = self._scenario_names[key]
        source = f'@scenario("{task}")\ndef {name}({", ".join(["module", *template.values])}):\n'
        source += textwrap.indent("\n".join(template.body), "    ")
        exec(source, vars(self._scenarios))
        return f"scenarios.{name}", source

    def _draft_inputs(self, function: str, templates: list[CallTemplate]) -> list[str]:
        """The `Inputs` statement, if the solution accepts random values."""

        def format_inputs(declarations: Declarations) -> str:
            items = [function, *(f"{name}={code}" for name, code in declarations.items())]
            return _format_items("yield from Inputs(", items, ")(rng)")

        def run_inputs(declarations: Declarations) -> list[CaseOutput]:
            return self._run_statement(format_inputs(declarations), TRIAL_SEEDS)

        usable = [t for t in templates if all(map(_is_generalizable, t.values.values()))]
        usable = [t for t in usable if not t.call.is_hidden] or usable
        if not usable:
            return []
        search = DeclarationSearch(
            [template.values for template in usable], lambda d: _are_finite(run_inputs(d))
        )
        if not search.generalize_sizes():
            return []
        gradients: list[str] = []
        # A right answer may switch gradients off for a backward pass or an update in place.
        is_forward_pass = usable[0].step_count == 1 and usable[0].call.result is not None
        if self._request.backend != "numpy" and is_forward_pass:
            outputs = run_inputs(search.format_declarations(list(usable[0].values)))
            arrays = outputs[0].gradients if _are_finite(outputs) else {}
            gradients = [name for name, gradient in arrays.items() if gradient.any()]
        declarations = search.format_declarations(gradients, extremes=True)
        if not _are_finite(run_inputs(declarations)):
            declarations = search.format_declarations(gradients)
        return [format_inputs(declarations)]

    def _draft_literal_cases(
        self, task: str, function: str, templates: list[CallTemplate], earlier_count: int
    ) -> list[str]:
        """The source's own calls, which hold the edge cases that its author chose."""
        statements: dict[str, str] = {}
        for template in templates:
            values = template.values.items()
            size = sum(value.size for _, value in values if isinstance(value, np.ndarray))
            if template.call.is_nested or size > MAX_LITERAL_ELEMENTS:
                continue
            entries = [f'"{name}": {format_literal(value)}' for name, value in values]
            arguments = _format_items("{", entries, "}")
            number = earlier_count + len(statements) + 1
            items = [f'"{task}"', f'Text("example {number}", "示例 {number}")', arguments]
            if not template.is_direct:
                items.append(f'scenario="{function.partition(".")[2]}"')
            if lists := tuple(name for name, value in values if isinstance(value, list)):
                items.append(f"list_arguments={lists}")
            if template.call.is_hidden:
                items.append("hidden=True")
            statement = _format_items("yield Case(", items, ")")
            is_new = arguments not in statements and len(statements) < MAX_LITERAL_CASES
            if is_new and self._run_statement(statement, 1):
                statements[arguments] = statement
        return list(statements.values())

    def _run_statement(self, statement: str, seed_count: int) -> list[CaseOutput]:
        """The solution's outputs on the cases that `statement` yields. Empty if any fails."""
        modules = {"np": np, "solution": self._solution, "scenarios": self._scenarios}
        namespace: dict[str, Any] = vars(authoring) | modules

        def evaluate_case(case: Case) -> CaseOutput:
            seed_generators()
            function = bind_case(self._solution, self._scenarios, case)
            return self._backend.evaluate_case(function, case)

        def run_cases(generate: Callable[[np.random.Generator], Any]) -> list[CaseOutput]:
            generators = map(np.random.default_rng, range(seed_count))
            return [evaluate_case(case) for rng in generators for case in generate(rng)]

        try:
            exec(f"def cases(rng):\n{textwrap.indent(statement, '    ')}", namespace)
            return run_with_timeout(TRIAL_CPU_SECONDS, partial(run_cases, namespace["cases"]))
        except Exception:
            return []


def _format_items(opening: str, items: list[str], closing: str) -> str:
    """On one line if that is short, and otherwise with one item on each line."""
    line = f"{opening}{', '.join(items)}{closing}"
    if len(line) <= MAX_LINE_LENGTH:
        return line
    body = textwrap.indent("".join(f"{item},\n" for item in items), "    ")
    return f"{opening}\n{body}{closing}"


def _is_generalizable(value: Any) -> bool:
    return not isinstance(value, np.ndarray) or bool(value.size and np.isfinite(value).all())


def _are_finite(outputs: list[CaseOutput]) -> bool:
    arrays = (
        a for output in outputs for a in (*output.arrays.values(), *output.gradients.values())
    )
    return bool(outputs) and all(array.size and np.isfinite(array).all() for array in arrays)


def main() -> None:
    request = msgspec.json.decode(sys.stdin.buffer.read(), type=DraftRequest)
    sys.path.append(request.source_directory)
    sys.dont_write_bytecode = True
    names = dict(iterate_definitions(ast.parse(request.solution).body))
    seed_generators()
    recorder = CallRecorder(request.cells, names, request.tasks)
    recorder.run_examples()
    draft = Draft(omissions=recorder.omissions)
    if recorder.calls:
        drafter = CaseDrafter(request, recorder)
        for task in request.tasks:
            drafter.draft_task(task)
        draft = drafter.draft
    Path(request.output_path).write_bytes(msgspec.json.encode(draft))


if __name__ == "__main__":
    main()
