"""What the tests of the v1 and v2 losses share."""

import inspect
import re

import numpy as np
import tensorflow as tf

from grader.classroom.reports import lesson
from grader.core.paths import BUNDLED
from grader.text import LANGUAGES


def read_lesson(exercise, language):
    return (BUNDLED / f"exercises/{exercise}/lesson.{language}.md").read_text(encoding="utf-8")


def read_figures(exercise, language):
    """Every number that the lesson gives to four decimals or more, in order."""
    return [float(n) for n in re.findall(r"\d\.\d{4,}", read_lesson(exercise, language))]


def check_lessons(exercise):
    """Both render, have Educoder's four parts and the same formulas, and show no answer."""
    texts = [read_lesson(exercise, language) for language in LANGUAGES]
    english, chinese = (re.findall(r"(?s)\$\$.*?\$\$", text) for text in texts)
    assert english == chinese != []
    for text in texts:
        assert len(re.findall("^## ", text, re.MULTILINE)) == 4
        assert not re.search(r"(pred|boxes|box)\[|object_mask *\*|square\(|_loss\(", text)
        assert not re.search(r"\*\*|\$", re.sub("<[^>]*>", "", lesson.render_lesson(text)))


def evaluate_terms(terms, arrays, predictions):
    """Each term's value, and the gradient of their sum for each of the `predictions`."""
    tensors = {name: tf.constant(np.float32(array)) for name, array in arrays.items()}
    sources = [tensors[name] for name in predictions]
    with tf.GradientTape() as tape:
        tape.watch(sources)
        values = [term(*map(tensors.get, inspect.signature(term).parameters)) for term in terms]
        total = sum(values)
    return np.array(values), [np.array(gradient) for gradient in tape.gradient(total, sources)]


def compute_iou(one, other):
    """Of two boxes, each as x, y, width, height."""
    overlap = 1.0
    for axis in (0, 1):
        start = max(box[axis] - box[axis + 2] / 2 for box in (one, other))
        end = min(box[axis] + box[axis + 2] / 2 for box in (one, other))
        overlap *= max(end - start, 0)
    return overlap / (one[2] * one[3] + other[2] * other[3] - overlap)
