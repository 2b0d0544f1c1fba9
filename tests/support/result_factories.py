"""Synthetic results for testing reports without grading."""

import random
from datetime import UTC, datetime

from msgspec.structs import replace

from grader.core.build_check import BuildCheck
from grader.core.results import Comment, Lateness, Override, Result
from grader.core.submission import Submission
from grader.core.verdict import CaseResult, Cause, Heatmap, SideBySide, Span, TaskResult, Verdict
from grader.text import Text

TASKS = ("xy_loss", "wh_loss", "confidence_loss", "class_loss", "loss_sum")
FUNCTION = '''def {name}(object_mask, raw_pred, box_loss_scale, raw_true_xy, mf):
    """One term of the loss.

    Args:
        object_mask: float32, shape (batch, rows, columns, anchors, 1).
        raw_pred: float32, shape (batch, rows, columns, anchors, 5 + classes).
    """
    #********* Begin *********#
    if object_mask is not None:
        {name} = object_mask * K.square(raw_true_xy - raw_pred[..., 0:2]) * 0.5  # 中心点
    #********* End *********#
    return K.sum({name}) / mf

'''
SOURCE = "".join(FUNCTION.format(name=name) for name in TASKS)
HINT = Text(
    "box_loss_scale has no effect on your result.\nReread “Centre loss”.",
    "box_loss_scale 对你的结果没有影响。\n请重读“中心点损失”。",
)
CAUSES = [
    Cause("no-scale", Text("Box scale left out", "漏掉了框的系数")),
    Cause("squared", Text("Squared error for cross-entropy", "把交叉熵写成了平方误差")),
]
HEATMAP = Heatmap(
    Text("Gradient by anchor and channel", "各先验框、各通道的梯度"),
    ["==xx....", "........", "==xx....", "..x....."],
)
STEPS = SideBySide(
    Text("Layers", "各层"), ["Conv2D 32 3×3", "LeakyReLU 0.1", "Add"], ["Conv2D 32 3×3", "ReLU"], 1
)
DUE = datetime(2027, 3, 1, 23, 59, tzinfo=UTC)
BUILD_CHECK = BuildCheck(
    device="NVIDIA H100 80GB HBM3",
    input_shape=(8, 416, 416, 3),
    parameter_count=62001757,
    losses=[8080.1, 3000.0, None, 900.5, 493.2],
    images_per_second=70.0,
    peak_memory_bytes=9771050598,
)


def make_task(name="xy_loss", status="passed", **fields):
    first = TASKS.index(name) * FUNCTION.count("\n") + 1
    defaults = {
        "score": {"passed": 20.0, "partial": 10.0}.get(status, 0.0),
        "max_score": 20.0,
        "span": Span(first, first + 11),
        "cases": [
            CaseResult(
                Text(f"a batch of {size}", f"批量为 {size}"), status == "passed", "1.25", "2.5"
            )
            for size in range(1, 9)
        ],
    }
    if status != "passed":
        defaults |= {"hint": HINT, "line": first + 9}
    return TaskResult(name=name, status=status, **defaults | fields)


def make_result(student="li_wei", tasks=None, exercise="yolov3_loss", submission=None, **fields):
    submission_fields = {"student": student, "file_name": f"{student}.py", "source": SOURCE}
    return Result(
        exercise=exercise,
        submission=Submission(**submission_fields | (submission or {})),
        verdict=Verdict(tasks=tasks or [make_task(name) for name in TASKS]),
        **fields,
    )


def make_network_result(student="li_wei", build_check=BUILD_CHECK, note=None):
    verdict = Verdict(tasks=[make_task()], build_check=build_check, build_check_note=note or Text())
    return replace(make_result(student, exercise="darknet53"), verdict=verdict)


def make_manual_result(student="li_wei", mark=None):
    """`xy_loss` passes, and `wh_loss` is a manual task that staff gave `mark`, if it is not None."""
    tasks = [make_task(), TaskResult(name="wh_loss", status="pending", score=0, max_score=20)]
    overrides = [] if mark is None else [Override(task="wh_loss", score=mark, reason="")]
    return make_result(student, tasks, overrides=overrides)


def make_missing_result(student):
    problem = Text("No file was handed in.", "没有提交文件。")
    tasks = [TaskResult(name=name, status="blank", score=0, max_score=20) for name in TASKS]
    return make_result(
        student, tasks, submission={"source": None, "file_name": "", "problem": problem}
    )


def make_mixed_result(student="li_wei"):
    """A result with every kind of feedback. It scores (0 + 15 + 20 + 0 + 20) * 0.9."""
    tasks = [
        make_task("xy_loss", "wrong", causes=CAUSES, pictures=[HEATMAP], printed="shape (2, 3)\n"),
        make_task("wh_loss", "partial", pictures=[STEPS]),
        make_task("confidence_loss"),
        make_task("class_loss", "error"),
        make_task("loss_sum"),
    ]
    return make_result(
        student,
        tasks,
        submission={"name": "李伟", "submitted_at": datetime(2027, 3, 2, 8, 0, tzinfo=UTC)},
        overrides=[Override(task="wh_loss", score=15, reason="private note", comment="Nearly.")],
        lateness=Lateness(due=DUE, extended=True, days_late=1, penalty=0.1),
    )


def make_injection_result(text):
    """A result with `text` in every field that a student can influence."""
    localized = Text(text, text)
    failed_task = make_task(
        status="error",
        hint=localized,
        line=1,
        span=Span(1, 3),
        printed=text,
        causes=[Cause(text, localized)],
        cases=[CaseResult(localized, False, text, text)],
        pictures=[Heatmap(localized, [text]), SideBySide(localized, [text], [text], 0)],
    )
    result = make_result(
        "x",
        [failed_task],
        submission={"name": text, "file_name": text, "source": text, "group": text},
        comments=[Comment(text=text, line=1, code=text), Comment(text=text)],
        name_qualifier=text,
    )
    build_check = replace(BUILD_CHECK, device=text)
    verdict = replace(result.verdict, build_check=build_check, build_check_note=localized)
    return replace(result, verdict=verdict)


def make_class_results(size):
    """Results in the store's order."""
    generator = random.Random(0)
    statuses = ["passed"] * 14 + ["wrong"] * 3 + ["partial", "error", "timeout", "blank"]
    for number in range(size):
        student = f"s{number:05}"
        if number % 25 == 7:
            yield make_missing_result(student)
            continue
        tasks = [
            make_task(name, status, causes=[generator.choice(CAUSES)] * (status == "wrong"))
            for name, status in zip(TASKS, generator.choices(statuses, k=len(TASKS)), strict=True)
        ]
        yield make_result(
            student, tasks, submission={"source": SOURCE.replace("0.5", f"0.{number}")}
        )
