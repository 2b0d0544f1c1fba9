"""The loss lesson agrees with the reference, and does not give its code away."""

import re

import numpy as np
import pytest
import tensorflow as tf

from grader.core.paths import BUNDLED
from grader.text import LANGUAGES
from reference.yolo3 import loss_terms

PARTS = {
    "en": ["Task description", "Background", "Programming requirements", "Testing"],
    "zh": ["任务描述", "相关知识", "编程要求", "测试说明"],
}
SECTIONS = {
    "en": "Tensors and channels|Cross-entropy on logits|Centre loss|Size loss|Confidence loss"
    "|Class loss|Total loss|Gradients",
    "zh": "张量与通道|基于 logits 的交叉熵|中心点损失|宽高损失|置信度损失|分类损失|总损失|梯度",
}


def read(language):
    return (BUNDLED / f"exercises/yolov3_loss/lesson.{language}.md").read_text(encoding="utf-8")


def cross_entropy(target, logit):
    """The lesson's H, as it is written there."""
    probability = 1 / (1 + np.exp(-logit))
    return -target * np.log(probability) - (1 - target) * np.log(1 - probability)


@pytest.fixture(scope="module")
def worked_numbers():
    """Each section's figures in their order, with the results from the reference."""
    shape, anchor = (2, 13, 13, 3), (0, 3, 6, 0)
    truth, prediction = np.zeros((2, *shape, 8), "float32")
    centre, size = np.zeros((2, *shape, 2), "float32")
    counted = np.ones((*shape, 1), "float32")
    truth[anchor] = [200 / 416, 120 / 416, 208 / 416, 104 / 416, 1, 1, 0, 0]
    centre[anchor] = np.array([200, 120]) / 32 % 1
    size[anchor] = np.log([208 / 116, 104 / 90])
    prediction[..., 4] = -50
    prediction[anchor] = [-1, 2, 0.2, 0.5, 1, 2, -1, 0.5]
    prediction[1, 0, 0, 0, 4] = -2
    prediction[0, 3, 7, 0, 4], counted[0, 3, 7, 0] = 3, 0

    mask, raw = tf.constant(truth[..., 4:5]), tf.Variable(prediction)
    xy = loss_terms.xy_loss(mask, raw, 1.875, centre, 2.0)
    wh = loss_terms.wh_loss(mask, raw, 1.875, size, 2.0)
    confidence = loss_terms.confidence_loss(mask, raw, counted, 2.0)
    classes = loss_terms.class_loss(mask, raw, truth[..., 5:], 2.0)
    with tf.GradientTape() as tape:
        total = loss_terms.loss_sum(1.5, raw, [tf.constant(truth)], centre, size, 0, counted, 2.0)
    gradient = tape.gradient(total, raw)[anchor]

    h = cross_entropy
    return [
        [],
        [h(1, 2), h(0, 2)],
        [h(0.25, -1), h(0.75, 2)] * 2 + [xy],
        [*size[anchor], *[*(size[anchor] - [0.2, 0.5]) ** 2] * 2, wh],
        [h(1, 1), h(0, -2)] * 2 + [confidence],
        [h(1, 2), h(0, -1), h(0, 0.5), classes],
        [xy + wh + confidence + classes, total],
        [gradient[0], gradient[2]],
    ]


@pytest.mark.parametrize("language", LANGUAGES)
def test_worked_numbers_are_the_references(language, worked_numbers):
    text = read(language).replace("−", "-")
    for title, numbers in zip(SECTIONS[language].split("|"), worked_numbers, strict=True):
        section = text.split(f"\n### {title}\n")[1].split("\n##")[0]
        assert re.findall(r"-?\d\.\d{4}", section) == [f"{float(n):.4f}" for n in numbers], title


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_headings_that_hints_name(language):
    text, sections = read(language), SECTIONS[language].split("|")
    assert re.findall("^## (.*)", text, re.MULTILINE) == PARTS[language]
    found = re.findall("^### (.*)", text, re.MULTILINE)
    assert [title for title in found if title in sections] == sections


def test_both_languages_have_the_same_formulas():
    english, chinese = (re.findall(r"(?s)\$\$.*?\$\$", read(one)) for one in LANGUAGES)
    assert english == chinese != []


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_answers_code_is_not_there(language):
    answer = r"raw_pred\[|y_true\[l\]\[|object_mask *\*|crossentropy\(|square\(|_loss\("
    assert not re.search(answer, read(language))
