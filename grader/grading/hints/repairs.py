"""Words the results of the repair search."""

from __future__ import annotations

from collections.abc import Callable

from grader.core.evidence import Finding
from grader.core.trace import Omission
from grader.course.source.program import Location
from grader.grading.hints.formatting import create_finding, format_list
from grader.grading.hints.operation_names import describe_operation
from grader.grading.hints.repair_wording import REPAIR_WORDING
from grader.grading.repair.results import Localization, Repair
from grader.text import LANGUAGES, Text

type GetLine = Callable[[Location], int | None]

REPEATED = Text(" (and likewise in similar code)", "（类似的代码也是如此）")
NON_FINITE_REASONS = {
    "log": Text(", which takes the log of 0 or less", "，它对 0 或负数取了对数"),
    "sqrt": Text(", which takes the root of a negative number", "，它对负数开了平方"),
    "exp": Text(", which overflows", "，它溢出了"),
    "/": Text(", which divides by 0", "，它除以了 0"),
    "mean": Text(", which may average no entries at all", "，它可能在对空集求平均"),
}
UNQUOTED = Text("a value", "某个值")
# For each kind of omission: the title, and the step that is left out. `{0}` lists its variables.
OMISSION_WORDING = {
    "term": ("A term is missing", "漏了一项", "a term{0}", "{0}一项"),
    "factor": ("A factor is missing", "漏了一个因子", "a factor{0}", "{0}一个因子"),
    "divisor": ("A division is missing", "漏了除法", "a division by a value{0}", "{0}除法"),
    "condition": ("A condition is missing", "漏了一个条件", "a condition{0}", "{0}条件"),
    "branch": ("A special case is missing", "漏了特殊情况", "a special case{0}", "{0}特殊情况"),
    "complement": ("An inverted value", "值反了", "taking a complement", "取补"),
    "reversal": ("In reverse order", "顺序反了", "a reversal of the order", "倒序"),
    "statement": ("A step is missing", "漏了一步", "an update{0}", "{0}更新"),
    "accumulated": ("Overwrites a value", "覆盖了原值", "the earlier value", "原来的值"),
    "operation": ("Leaves out {a}", "漏了{a}", "{a}{0}", "{0}{a}"),
}


def explain_repair(repair: Repair, get_line: GetLine) -> Finding:
    line = get_line(repair.location)
    texts = []
    for template, language in zip(REPAIR_WORDING[repair.kind], 2 * LANGUAGES, strict=True):
        quotes = [f"`{code}`" if code else UNQUOTED.localize(language) for code in repair.fragments]
        names = (describe_operation(name).localize(language) for name in repair.operations)
        texts.append(template.format(*quotes, **dict(zip("ab", names, strict=False))))
    suffix = REPEATED if repair.is_repeated else Text()
    if repair.reader:
        other_line, name = get_line(repair.reader[0]), repair.reader[1]
        suffix = Text(
            f", unless the mistake is in what line {other_line} does with `{name}`",
            f"；也可能是第 {other_line} 行对 `{name}` 的处理有误",
        )
    chinese = " ".join(f"第 {line} 行{texts[3]}{suffix.zh}。".split())
    hint = Text(f"Line {line} {texts[2]}{suffix.en}.", chinese)
    has_operations = "{a}" in REPAIR_WORDING[repair.kind][0]
    name = " ".join([repair.kind, *(repair.operations if has_operations else ())])
    return create_finding(name, Text(texts[0], texts[1].strip()), hint, line)


def explain_omission(omission: Omission) -> Finding:
    names = format_list(omission.names)
    involved = Text(f" that involves {names.en}", f"与 {names.zh} 有关的")
    if not omission.names:
        is_operand = omission.kind in ("term", "factor", "divisor")
        involved = Text(" that is a constant", "与常数有关的") if is_operand else Text("", "")
    operation = describe_operation(omission.operation)
    title_en, title_zh, step_en, step_zh = (
        template.format(getattr(involved, language), a=operation.localize(language))
        for template, language in zip(OMISSION_WORDING[omission.kind], 2 * LANGUAGES, strict=True)
    )
    target = Text(f", in the step that computes {omission.target}", f"计算 {omission.target} 时")
    if not omission.target:
        target = Text("", "")
    hint = Text(
        f"Your result is what the formula gives without {step_en}{target.en}.",
        f"你的结果恰好相当于{target.zh}漏掉了{step_zh}。",
    )
    name = " ".join(filter(None, ["omitted", omission.kind, omission.operation, *omission.names]))
    return create_finding(name, Text(title_en, title_zh.strip()), hint)


def explain_localization(localization: Localization, get_line: GetLine) -> list[Finding]:
    """States which value is right. It never calls an unconfirmed value wrong."""
    if not (localization.likeliest and (line := get_line(localization.likeliest))):
        return []
    if localization.non_finite:
        operation, code = localization.non_finite
        reason = NON_FINITE_REASONS.get(operation, Text())
        hint = Text(
            f"Line {line} gives the first NaN or infinity, in `{code}`{reason.en}.",
            f"第一个 NaN 或无穷大出现在第 {line} 行的 `{code}`{reason.zh}。",
        )
    elif name := localization.unused_variable:
        hint = Text(
            f"You compute `{name}` but never use it, so start from line {line}.",
            f"你算出了 `{name}` 却没有用到它，请从第 {line} 行开始检查。",
        )
    elif localization.last_confirmed:
        location, code = localization.last_confirmed
        if (confirmed_line := get_line(location)) == line:
            hint = Text(
                f"On line {line}, `{code}` is still right, so check what that line does with it.",
                f"第 {line} 行的 `{code}` 还是对的，请检查这一行接下来对它做了什么。",
            )
        else:
            hint = Text(
                f"`{code}` on line {confirmed_line} is still right, so start from line {line}.",
                f"第 {confirmed_line} 行的 `{code}` 还是对的，请从第 {line} 行开始检查。",
            )
    else:
        hint = Text(f"Start from line {line}.", f"请从第 {line} 行开始检查。")
    return [Finding(hint, line=line)]
