"""What an instructor would do without us: one pytest process for each file, with one check."""

import pickle
import sys
from pathlib import Path

from benchmarks.timing import CORES, IMPORT_TENSORFLOW, measure_mean_seconds
from grader.core.paths import BUNDLED
from grader.course.exercise import Exercise
from grader.grading.grader import Grader, Options

SAMPLE_SIZE = 4 * CORES
# Without this, Keras 3 has no K.sum and every answer would fail at once.
CLASSIC_IMPORT = ("from keras import backend as K", "from tensorflow.keras import backend as K")

# For each framework: its import, and the function that makes a tensor of an array.
CONVERSIONS = {
    "numpy": ("numpy", "numpy.array"),
    "tensorflow": ("tensorflow", "tensorflow.constant"),
    "torch": (
        "torch",
        "(lambda a: torch.tensor(a).long() if a.dtype.kind == 'i' else torch.tensor(a))",
    ),
    "jax": ("jax.numpy", "jax.numpy.asarray"),
}
NUMERIC_CHECK = """
import pickle, types
import numpy, {library}

def convert(value):
    if isinstance(value, dict):
        return {{name: convert(item) for name, item in value.items()}}
    return {conversion}(value) if isinstance(value, numpy.ndarray) else value

def get_first_leaf(value):
    if isinstance(value, dict):
        return get_first_leaf(value[min(value)])
    return get_first_leaf(value[0]) if isinstance(value, list | tuple) else value

def check(namespace):
    task, scenario, scenarios, arguments, expected = pickle.loads({case!r})
    arguments = [convert(value) for value in arguments]
    if scenario:
        exec(scenarios, functions := {{"scenario": lambda task: lambda function: function}})
        actual = functions[scenario](types.SimpleNamespace(**namespace), *arguments)
    else:
        actual = namespace[task](*arguments)
    actual = get_first_leaf(actual)
    actual = actual.detach() if hasattr(actual, "detach") else actual
    assert {is_random} or numpy.allclose(actual, get_first_leaf(expected), rtol=1e-4, atol=1e-4)
"""
NETWORK_CHECK = """
import keras
import numpy as np
from reference.yolo3 import yolo_body

def check(namespace):
    expected, actual = (f(keras.Input((416, 416, 3)), 3, 80) for f in (yolo_body, namespace["yolo_body"]))
    actual.set_weights(expected.get_weights())
    image = np.random.rand(1, 416, 416, 3).astype("float32")
    for one, other in zip(expected(image), actual(image)):
        assert np.allclose(one, other, atol=1e-4)
"""
TEST_FUNCTION = """
def test_submission():
    namespace = {{"__name__": "submission"}}
    exec({source!r}, namespace)
    check(namespace)
"""


def create_check_source(exercise: Exercise) -> str:
    """One `allclose`, on the first case of the first task. Also leaves the key in the cache."""
    with Grader([exercise], Options(device="cpu")) as grader:
        sample = grader.get_answer_key(exercise).tasks[exercise.tasks[0].name].public[0]
    settings, case = exercise.settings, sample.case
    if settings.kind == "network":
        return IMPORT_TENSORFLOW + NETWORK_CHECK
    library, conversion = CONVERSIONS["numpy" if settings.kind == "array" else settings.framework]
    if exercise.course == BUNDLED:  # One test suite serves this course, and imports TensorFlow.
        library = "tensorflow"
    scenarios = exercise.scenarios.replace("from grader.authoring import scenario\n", "")
    fields = (case.task, case.scenario, scenarios, [*case.args.values()], sample.expected.value)
    is_random = exercise.course != BUNDLED and (exercise.directory / "accept.py").exists()
    preamble = IMPORT_TENSORFLOW if library == "tensorflow" else ""
    return preamble + NUMERIC_CHECK.format(
        library=library, conversion=conversion, case=pickle.dumps(fields), is_random=is_random
    )


def read_sample(submissions: Path) -> list[str]:
    paths = sorted(submissions.iterdir())[:SAMPLE_SIZE]
    return [path.read_text(encoding="utf-8").replace(*CLASSIC_IMPORT) for path in paths]


def measure_pytest(check_source: str, submissions: Path, directory: Path) -> float:
    """Seconds for each file. Creates `directory`."""
    directory.mkdir()
    for number, source in enumerate(read_sample(submissions)):
        text = check_source + TEST_FUNCTION.format(source=source)
        (directory / f"test_{number}.py").write_text(text, encoding="utf-8")
    # Plugins that only our own tests need would slow the baseline down.
    pytest = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
    return measure_mean_seconds(
        [[*pytest, path] for path in sorted(directory.iterdir())], directory
    )
