"""The repair search and the intermediate values, in the sandbox."""

import pytest

from grader.core import serialization
from grader.core.messages import CandidateRequest, LoadRequest
from grader.core.paths import BUNDLED
from grader.course.exercise import load_exercise
from grader.execution.sandbox.session import Session
from grader.grading.grader import Grader, Options
from grader.grading.hints.known import disable_catalogues
from tests.support.answers import TOY_COURSE, make_loss_file, make_toy_file


@pytest.fixture
def sent_requests(monkeypatch):
    """Each `CandidateRequest`, with the `LoadRequest` of its child."""
    requests, run = [], Session.run
    decoder = serialization.create_decoder(CandidateRequest)

    def record_request(session, request, case_count, budget):
        if case_count == 0:
            requests.append((session._load, decoder.decode(request)))
        return run(session, request, case_count, budget)

    monkeypatch.setattr(Session, "run", record_request)
    return requests


def get_body_line(result, index):
    return result.span.first + 3 + index


def test_the_faulty_line_is_preferred_to_a_compensating_edit(grade_toy):
    body = "twice = -double(x)\nboth = twice + softplus(x)\nresult = K.sum(weight * both)"
    result = grade_toy(make_toy_file(total=body))["total"]
    assert result.line == get_body_line(result, 0)
    assert "`-double(x)` the wrong sign" in result.hint.en


def test_two_mistakes_get_two_lines_and_no_repaired_code(grade_toy):
    body = "both = double(x) - softplus(x)\nresult = K.mean(weight * both)"
    result = grade_toy(make_toy_file(total=body))["total"]
    first, second = result.hint.en.split("\n")[:2]
    assert first.startswith(f"Line {get_body_line(result, 0)} uses a subtraction")
    assert second.startswith(f"Line {get_body_line(result, 1)} uses a mean")
    assert "K.sum" not in result.hint.en
    assert "+" not in result.hint.en


def test_a_mistake_in_a_helper_is_found_there(grade_toy):
    source = make_toy_file(double="result = add(x, x)") + "\ndef add(a, b):\n    return a - b\n"
    assert grade_toy(source)["double"].line == source.count("\n")


def test_without_a_repair_the_last_right_value_is_named(grade_toy):
    body = "both = softplus(x) + double(x)\nresult = K.sum(K.cos(K.sin(both)) / K.cos(weight) ** 3)"
    result = grade_toy(make_toy_file(total=body))["total"]
    assert result.line == get_body_line(result, 1)
    assert f"`both` on line {get_body_line(result, 0)} is still right" in result.hint.en


def test_a_known_mistake_in_one_statement_needs_no_search(grade_toy, sent_requests):
    result = grade_toy(make_toy_file(double="result = x * x"))["double"]
    assert (result.hint.en, sent_requests) == (f"Line {result.line}: You square x.", [])
    with disable_catalogues():
        result = grade_toy(make_toy_file(double="result = x * x"))["double"]
    assert "uses a multiplication in `x * x`" in result.hint.en


def test_equal_functions_share_a_search_and_keep_their_own_lines(grade_toy, sent_requests):
    source = make_toy_file(double="y = x - x\nresult = y")
    first = grade_toy(source)["double"]
    assert sent_requests
    sent_requests.clear()
    second = grade_toy(f"# Another student.\nNUMBER = 2\n{source}")["double"]
    assert (second.line, second.causes, sent_requests) == (first.line + 2, first.causes, [])


def test_a_search_gets_public_inputs_and_the_students_code_only(grade_toy, sent_requests):
    grade_toy(make_toy_file(softplus="result = K.relu(x) + K.sin(x) * 0.125"))
    exercise_key = grade_toy.grader.get_answer_key(load_exercise(TOY_COURSE, "toy"))
    public = {each.case.args["x"].tobytes() for each in exercise_key.tasks["softplus"].public}
    assert sent_requests
    for load, request in sent_requests:
        assert load == LoadRequest(load.source, {})
        assert "K.softplus" not in load.source
        assert {case.args["x"].tobytes() for case in request.cases} <= public


def test_candidates_that_loop_or_exit_cost_neither_the_verdict_nor_the_hint(grade_toy):
    body = (
        "import os\nstep = 0\nwhile step < 3:\n    step += 1\n"
        "if step == 77:\n    os._exit(1)\nresult = step * x"
    )
    tasks = grade_toy(make_toy_file(double=body))
    assert [task.status for task in tasks.values()] == ["wrong", "passed", "passed"]
    assert tasks["double"].hint.en


@pytest.mark.parametrize(
    ("condition", "words"),
    [("True", "Nothing inside it ever leaves it"), ("n < 3", "`n`, which the loop never assigns")],
)
def test_an_endless_loop_gives_its_line_and_its_output(grade_toy, condition, words):
    body = f"n = 0\nprint('starting')\nwhile {condition}:\n    for i in range(9):\n        y = i"
    result = grade_toy(make_toy_file(double=body))["double"]
    assert (result.status, result.line) == ("timeout", get_body_line(result, 2))
    assert words in result.hint.en
    assert result.printed == "starting\n"


def test_a_known_mistake_among_several_statements_is_located_by_its_values(
    grade_loss, sent_requests
):
    body = (
        "logits = raw_pred[..., 4:5]\n"
        "entropy = K.binary_crossentropy(object_mask, logits, from_logits=True)\n"
        "background = (1 - object_mask) * entropy * (1 - ignore_mask)\n"
        "both = background + object_mask * entropy\n"
        "confidence_loss = both * 1.0"
    )
    source = make_loss_file(confidence_loss=body)
    result = grade_loss(source)["confidence_loss"]
    assert "inverted" in result.hint.en
    assert source.split("\n")[result.line - 1].strip().startswith("background = ")
    assert [len(request.candidates) for _, request in sent_requests] == [1]  # Only the trace.


def test_a_known_mistake_whose_own_value_is_right_elsewhere_keeps_its_line(grade_loss):
    solution = load_exercise(BUNDLED, "yolov3_loss").solution
    wrong_row = "    object_mask = raw_pred[..., 4:5]"
    source = solution.replace("    object_mask = truth[..., 4:5]", wrong_row)
    assert source.split("\n")[grade_loss(source)["loss_sum"].line - 1] == wrong_row


def test_an_edit_that_may_compensate_for_a_later_line_names_that_line_too(grade_toy):
    body = "square = K.square(x)\nresult = 2 * K.log(square)"
    result = grade_toy(make_toy_file(double=body))["double"]
    first, second = get_body_line(result, 0), get_body_line(result, 1)
    assert result.line == first
    assert f"unless the mistake is in what line {second} does with `square`" in result.hint.en


def test_a_result_of_zeros_matches_no_known_mistake():
    exercise = load_exercise(BUNDLED, "targets")
    source = exercise.solution.replace(
        "np.argmax(overlap / union, axis=-1)", "np.max(overlap / union, axis=-1).astype(int)"
    )
    with Grader([exercise], Options()) as grader:
        tasks = {task.name: task for task in grader.grade(exercise, source).tasks}
    assert "uses a maximum" in tasks["best_anchors"].hint.en
