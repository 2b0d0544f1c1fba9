"""Hints for a result with the wrong number of parts, or parts of the wrong shape."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from grader.core.evidence import CaseEvaluation, Finding
from grader.core.output import CaseOutput, Tree
from grader.grading.hints.formatting import create_finding
from grader.text import Text

WRONG_STRUCTURE = Text("Wrong kind of result", "返回值结构不对")


def explain_structure(cases: Sequence[CaseEvaluation]) -> list[Finding]:
    for evaluation in cases:
        actual, expected = evaluation.actual, evaluation.sample.expected
        if evaluation.outcome.failure or actual.structure == expected.structure:
            continue
        if finding := _explain_containers(actual.value, expected.value, "result"):
            return [finding]
        return [_explain_shape(evaluation.sample.case.name, actual, expected)]
    return []


def _describe_container(tree: Tree) -> Text:
    if isinstance(tree, dict):
        return Text("a dict", "字典")
    if isinstance(tree, list | tuple):
        values = f"{len(tree)} value{'s' * (len(tree) != 1)}"
        return Text(f"a tuple or list of {values}", f"含 {len(tree)} 个值的元组或列表")
    if isinstance(tree, np.ndarray):
        return Text("one array or number", "单个数组或数值")
    return Text("None", " None") if tree is None else Text("a string", "字符串")


def _explain_containers(actual: Tree, expected: Tree, path: str) -> Finding | None:
    actual_text, expected_text = _describe_container(actual), _describe_container(expected)
    if actual_text != expected_text:
        hint = Text(
            f"Your `{path}` is {actual_text.en}, but {expected_text.en} is expected.",
            f"你的 `{path}` 是{actual_text.zh}，而期望的是{expected_text.zh}。",
        )
        return create_finding("result-structure", WRONG_STRUCTURE, hint)
    if isinstance(expected, dict) and actual.keys() != expected.keys():
        key = min(expected.keys() - actual.keys() or actual.keys() - expected.keys(), key=repr)
        verb = Text("lacks", "缺少") if key in expected else Text("must not have", "不应有")
        hint = Text(
            f"Your `{path}` {verb.en} the key `{key!r:.60}`.",
            f"你的 `{path}` {verb.zh}键 `{key!r:.60}`。",
        )
        return create_finding("result-structure", WRONG_STRUCTURE, hint)
    if isinstance(expected, dict | list | tuple):
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            if finding := _explain_containers(actual[key], expected[key], f"{path}[{key!r}]"):
                return finding
    return None


def _explain_shape(case_name: Text, actual: CaseOutput, expected: CaseOutput) -> Finding:
    path, array = next(
        (path, array)
        for path, array in expected.arrays.items()
        if actual.arrays[path].shape != array.shape
    )
    part = Text("the result", "结果")
    if path != "value":
        part = Text(*[f"`{path.replace('value', 'result', 1)}` "] * 2)
    hint = Text(
        f"On “{case_name.en}” {part.en.strip()} should have the shape {array.shape}, but yours "
        f"has {actual.arrays[path].shape}.",
        f"在用例“{case_name.localize('zh')}”上，{part.zh}的形状应为 {array.shape}，"
        f"你的却是 {actual.arrays[path].shape}。",
    )
    return create_finding("result-shape", Text("Wrong result shape", "结果形状不对"), hint)
