"""A closure as the cache, and the full Jacobian of each feature."""

import numpy as np


def batchnorm_forward(x, gamma, beta, eps=1e-5):
    std = np.sqrt(np.var(x, axis=0) + eps)
    z = (x - np.mean(x, axis=0)) / std

    def run_backward(dout):
        n = len(x)
        jacobians = [np.eye(n) - (1 + np.outer(column, column)) / n for column in z.T]
        dx = np.stack([j @ d for j, d in zip(jacobians, dout.T, strict=True)], axis=1)
        return [dx * gamma / std, np.diag(z.T @ dout), np.ones(n) @ dout]

    return z * gamma + beta, run_backward


def batchnorm_backward(dout, cache):
    return cache(dout)
