"""Keeps every gradient, and computes the averages as weighted means."""

import numpy as np


def correct_bias(average, beta, step):
    return np.divide(average, 1 - pow(beta, step)).tolist()


class Adam:
    def __init__(self, params, lr=1e-3, beta1=0.9, beta2=0.999, eps=1e-8):
        self.params, self.history = params, []
        self.lr, self.beta1, self.beta2, self.eps = lr, beta1, beta2, eps

    def step(self, grads):
        self.history.insert(0, grads)
        ages = np.arange(len(self.history))
        for index, param in enumerate(self.params):
            past = np.array([entry[index] for entry in self.history])
            m = np.average(past, axis=0, weights=self.beta1**ages)
            v = np.average(past**2, axis=0, weights=self.beta2**ages)
            param[...] = param - self.lr * m / (v**0.5 + self.eps)
