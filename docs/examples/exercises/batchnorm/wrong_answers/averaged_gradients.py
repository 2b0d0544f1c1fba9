"""The gradients of gamma and beta are averaged over the batch instead of summed."""

import numpy as np


def batchnorm_forward(x, gamma, beta, eps=1e-5):
    std = np.sqrt(x.var(0) + eps)
    z = (x - x.mean(0)) / std
    return z * gamma + beta, (gamma / std, z)


def batchnorm_backward(dout, cache):
    scale, z = cache
    dgamma, dbeta = (dout * z).mean(0), dout.mean(0)
    return scale * (dout - dbeta - z * dgamma), dgamma, dbeta
