import numpy as np


def quantize(x):
    return np.floor(np.asarray(x) * 4.0) / 4.0


class Counter:
    def __init__(self):
        self.total = 0.0

    def add(self, x):
        self.total += np.sum(quantize(x), dtype=np.float64)


explanation = "Rounding down biases the total."
