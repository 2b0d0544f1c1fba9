"""Choosing a device. No test needs a GPU: a plain file substitutes for its driver."""

import pytest

from grader.core.errors import UsageError
from grader.execution.device import client, messages
from grader.grading import devices


@pytest.fixture(autouse=True)
def driver(monkeypatch, tmp_path):
    monkeypatch.setattr(devices, "DRIVER_PATHS", (path := tmp_path / "nvidiactl",))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    path.touch()
    return path


@pytest.fixture
def started_frameworks(monkeypatch):
    """All three frameworks are installed, and only JAX can use the GPU."""
    started = []

    class FakeProcess:
        def __init__(self, framework, device):
            self.framework = framework
            started.append(framework)

        def wait_for_start(self):
            return messages.StartResponse("a GPU" if self.framework == "jax" else None)

        def close(self):
            pass

    monkeypatch.setattr(client, "WorkerProcess", FakeProcess)
    monkeypatch.setattr(client, "list_keras_backends", lambda: ["tensorflow", "jax", "torch"])
    return started


@pytest.mark.parametrize("requested", ["auto", "gpu"])
def test_first_framework_that_can_use_the_gpu_is_started_once(started_frameworks, requested):
    provider = devices.WorkerProvider(requested)
    assert provider.get_gpu_worker().framework == "jax"
    assert provider.get_any_worker() is provider.get_gpu_worker()
    assert started_frameworks == ["torch", "tensorflow", "jax"]


def test_cpu_never_tries_the_gpu(started_frameworks):
    assert devices.WorkerProvider("cpu").get_gpu_worker() is None
    assert started_frameworks == []


def test_missing_driver_starts_no_process(started_frameworks, driver):
    driver.unlink()
    assert devices.WorkerProvider("auto").get_gpu_worker() is None
    with pytest.raises(UsageError, match="no NVIDIA driver"):
        devices.WorkerProvider("gpu")
    assert started_frameworks == []


def test_hidden_gpu_is_named_as_the_cause(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(UsageError, match="CUDA_VISIBLE_DEVICES"):
        devices.WorkerProvider("gpu")


def test_framework_that_falls_back_to_the_cpu_is_detected(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")  # No machine has that index.
    for module in (client, devices):
        monkeypatch.setattr(module, "list_keras_backends", lambda: ["tensorflow"])
    with pytest.raises(UsageError, match=r"tensorflow: finds no usable GPU.*EXTRAS=gpu"):
        devices.WorkerProvider("gpu").get_gpu_worker()


def test_auto_warns_about_an_unusable_gpu_in_terms_of_the_installed_framework(
    started_frameworks, monkeypatch, caplog
):
    for module in (client, devices):
        monkeypatch.setattr(module, "list_keras_backends", lambda: ["torch"])
    assert devices.WorkerProvider("auto").get_gpu_worker() is None
    assert "torch: finds no usable GPU" in caplog.text
    assert "tensorflow" not in caplog.text.lower()
