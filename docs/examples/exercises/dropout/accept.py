"""Random results are graded by their properties. `run_evaluation` is compared exactly."""

import numpy as np

from grader.authoring import Text, check_dropout, check_normal


def he_normal(args, expected, received):
    return check_normal(received["value"], std=(2 / args["fan_in"]) ** 0.5)


def run_training(args, expected, received):
    x, rate = args["x"], args["rate"]
    first, second, gradient = (received[f"value[{index}]"] for index in range(3))
    if hint := check_dropout(first, x, rate):
        return hint
    if rate and np.array_equal(first, second):
        return Text("Two calls drop the same elements.", "两次调用丢弃的是同一批元素。")
    if not np.allclose(gradient * x, first, rtol=1e-4):
        return Text("The gradient does not match the output.", "梯度与输出不一致。")
    return check_dropout([first, second], x, rate)
