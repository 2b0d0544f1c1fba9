"""Build checks of whole files, through the sandbox and a device worker on the CPU."""

import os
import signal
from dataclasses import replace

import pytest

from grader.core.errors import GraderError, UsageError
from grader.execution.device import client, messages
from grader.grading import devices
from grader.grading.grader import Grader, Options, compute_fingerprint
from grader.publishing.verify.build_check import run_build_check, verify_build_check
from grader.text import Text

RELU = "layers.ReLU()"


@pytest.fixture(scope="module")
def grader(classifier):
    with Grader([classifier], Options(device="cpu", build_check=True)) as grader:
        yield grader


@pytest.fixture
def grade_edit(grader, classifier):
    def grade(old="", new=""):
        assert old in classifier.solution
        return grader.grade(classifier, classifier.solution.replace(old, new))

    return grade


@pytest.fixture
def sent_requests(grader, grade_edit, monkeypatch):
    """The requests that reach a worker process during the test."""
    grade_edit()
    requests, send_request = [], client.WorkerProcess.send_request

    def record_request(self, request, batch_divisor):
        requests.append(request)
        return send_request(self, request, batch_divisor)

    monkeypatch.setattr(client.WorkerProcess, "send_request", record_request)
    return requests


def test_right_answer_trains_on_the_exercise_loss(grade_edit):
    verdict = grade_edit()
    record = verdict.build_check
    assert (verdict.score, verdict.device, verdict.build_check_note) == (100, "cpu", Text())
    assert (record.device, record.input_shape) == ("CPU", (1, 32, 32, 3))
    assert record.parameter_count == (27 + 4) * 8 + (72 + 4) * 16 + 17 * 10
    assert 4 > record.losses[0] > record.losses[1] > 0
    assert record.images_per_second > 0 < record.peak_memory_bytes


def test_equal_graphs_run_once(grade_edit, sent_requests):
    verdict = grade_edit(RELU, "layers.Lambda(lambda x: keras.ops.maximum(x, 0))")
    assert (verdict.score, verdict.build_check) == (100, grade_edit().build_check)
    assert sent_requests == []


def test_wrong_network_is_run_as_it_is_written(grade_edit):
    verdict = grade_edit("filters, 3", "filters, 5")
    assert verdict.score == 60
    assert verdict.build_check.parameter_count == (75 + 4) * 8 + (200 + 4) * 16 + 17 * 10


def test_outputs_that_do_not_fit_the_loss_get_a_neutral_one(grade_edit):
    verdict = grade_edit("Dense(class_count)", "Dense(3)")
    assert len(verdict.build_check.losses) == 2
    assert "mean square" in verdict.build_check_note.en


def test_untraceable_layer_runs_in_the_sandbox_and_the_note_says_so(grade_edit, sent_requests):
    function = "lambda x: __import__('tensorflow').raw_ops.LeakyRelu(features=x, alpha=0.0)"
    verdict = grade_edit(RELU, f"layers.Lambda({function})")
    assert (verdict.score, sent_requests) == (100, [])
    assert verdict.build_check.parameter_count == grade_edit().build_check.parameter_count
    assert verdict.build_check.losses[0] > verdict.build_check.losses[1]
    assert "Lambda cannot be traced" in verdict.build_check_note.en


@pytest.mark.parametrize("statement", ["1 / 0", "__import__('os')._exit(0)", "return None"])
def test_model_that_does_not_build_has_no_build_check(grade_edit, statement):
    verdict = grade_edit("    pooled =", f"    {statement}\n    pooled =")
    assert (verdict.score, verdict.build_check, verdict.is_provisional) == (40, None, False)


def test_error_in_a_file_that_imports_a_missing_tensorflow_gives_no_verdict(
    grade_edit, monkeypatch
):
    monkeypatch.setattr("grader.grading.grader.choose_keras_backend", lambda: "torch")
    with pytest.raises(GraderError, match="imports TensorFlow"):
        grade_edit("    pooled =", "    import tensorflow.absent\n    pooled =")


def test_graph_above_the_limit_costs_only_its_build_check(grade_edit):
    verdict = grade_edit("inputs, 8)", "inputs, 8 if class_count < 10 else 10**7)")
    assert (verdict.score, verdict.build_check, verdict.is_provisional) == (100, None, False)
    assert "more than 8 GiB" in verdict.build_check_note.en


def test_worker_that_dies_is_restarted(grader, grade_edit):
    worker = grader._workers.get_any_worker()
    grade_edit()
    os.kill(process_id := worker.process_id, signal.SIGKILL)
    verdict = grade_edit("filters, 3", "filters, 7")
    assert (verdict.score, len(verdict.build_check.losses)) == (60, 2)
    assert worker.process_id != process_id


class FakeProcess:
    """Fails with each of `failures` in turn, and then succeeds."""

    failures = []
    batch_divisors = []

    def __init__(self, framework, device):
        self.framework = framework

    def wait_for_start(self):
        return messages.StartResponse("a GPU")

    def send_request(self, request, batch_divisor):
        self.batch_divisors.append(batch_divisor)
        return self.failures.pop(0) if self.failures else messages.GraphRefused("done")

    def close(self):
        pass


@pytest.fixture
def fake_process(monkeypatch):
    monkeypatch.setattr(client, "WorkerProcess", FakeProcess)
    monkeypatch.setattr(FakeProcess, "batch_divisors", [])
    return FakeProcess


def test_running_out_of_gpu_memory_halves_the_batch(fake_process, monkeypatch):
    monkeypatch.setattr(fake_process, "failures", [messages.WorkerFailed("", True)] * 2)
    assert client.DeviceWorker("gpu").send_request(None) == messages.GraphRefused("done")
    assert fake_process.batch_divisors == [1, 2, 4]


def test_worker_that_keeps_failing_leaves_the_score_and_is_retried(grader, grade_edit, monkeypatch):
    grade_edit()
    with monkeypatch.context() as patch:
        failure = messages.WorkerFailed("the process was ended by signal 9")
        patch.setattr(client.WorkerProcess, "send_request", lambda *_: failure)
        verdict = grade_edit("filters, 3", "filters, 1")
    assert (verdict.score, verdict.build_check, verdict.is_provisional) == (60, None, True)
    assert "signal 9" in verdict.build_check_note.en
    assert grade_edit("filters, 3", "filters, 1").build_check


def test_verify_runs_the_solution_in_the_worker(grader, classifier, capsys):
    assert verify_build_check(grader, classifier)
    assert "ok     cpu against cpu" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("script", "holds"),
    [
        ("assert (sys.argv[1], os.environ['CUDA_VISIBLE_DEVICES']) == ('cpu', '-1')", True),
        ("sys.exit(1)", False),
    ],
)
def test_script_without_a_task_receives_the_device(classifier, tmp_path, script, holds):
    exercise = replace(classifier, course=tmp_path)
    exercise.directory.mkdir(parents=True)
    (exercise.directory / "build_check.py").write_text(f"import os, sys\n{script}")
    assert run_build_check(exercise, "cpu") == holds
    with pytest.raises(UsageError, match="declares a TASK"):
        Grader([exercise], Options(build_check=True))


def test_fingerprint_separates_verdicts_by_their_build_check(grader, classifier, monkeypatch):
    def compute(**options):
        return compute_fingerprint(classifier, "source", Options(**options))

    grader.get_answer_key(classifier)
    monkeypatch.setattr(devices, "find_driver_error", lambda: "no driver")
    without_check, on_cpu = compute(), compute(build_check=True)
    monkeypatch.setattr(devices, "find_driver_error", lambda: None)
    assert compute(device="cpu") == without_check
    assert compute(device="cpu", build_check=True) == on_cpu
    assert len({without_check, on_cpu, compute(), compute(device="gpu")}) == 4
