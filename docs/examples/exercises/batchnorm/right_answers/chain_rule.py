"""A dict as the cache, and one step for each node of the computation graph."""

import numpy as np


def batchnorm_forward(x, gamma, beta, eps=1e-5):
    centred = x - np.sum(x, axis=0, keepdims=True) / x.shape[0]
    variance = np.mean(centred**2, axis=0) + eps
    cache = {"centred": centred, "variance": variance, "gamma": gamma}
    return centred * variance**-0.5 * gamma + beta, cache


def batchnorm_backward(dout, cache):
    centred, variance = cache["centred"], cache["variance"]
    dnormalized = dout * cache["gamma"]
    dvariance = -0.5 * np.sum(dnormalized * centred, axis=0) * variance**-1.5
    dcentred = dnormalized * variance**-0.5 + 2 * centred * dvariance / len(dout)
    dgamma = np.einsum("nd,nd,d->d", dout, centred, variance**-0.5)
    return dcentred - dcentred.mean(axis=0), dgamma, dout.sum(axis=0)
