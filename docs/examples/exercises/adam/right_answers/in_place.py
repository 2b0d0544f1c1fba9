"""In-place updates of the averages, and corrections folded into scalars."""

import numpy as np


def correct_bias(average, beta, step):
    return average * (1 / sum((1 - beta) * beta**k for k in range(step)))


class Adam:
    def __init__(self, params, lr=1e-3, beta1=0.9, beta2=0.999, eps=1e-8):
        self.slots = [(p, np.zeros(p.shape), np.zeros(p.shape)) for p in params]
        self.settings = lr, beta1, beta2, eps
        self.decay1 = self.decay2 = 1.0

    def step(self, grads):
        lr, beta1, beta2, eps = self.settings
        self.decay1 *= beta1
        self.decay2 *= beta2
        for (p, m, v), g in zip(self.slots, grads, strict=True):
            m += (1 - beta1) * (g - m)
            v += (1 - beta2) * (g * g - v)
            denominator = np.sqrt(v) / (1 - self.decay2) ** 0.5 + eps
            np.subtract(p, lr / (1 - self.decay1) * m / denominator, out=p)
