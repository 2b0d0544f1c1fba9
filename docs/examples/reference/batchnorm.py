"""Batch normalization and its backward pass, in NumPy."""

import numpy as np


def batchnorm_forward(x, gamma, beta, eps=1e-5):
    """Normalize each feature over the batch, then scale and shift it.

    Args:
        x: shape (batch, features).
        gamma, beta: shape (features,).
        eps: added to the variance, under the square root.

    Returns:
        out: shape (batch, features).
        cache: anything that your batchnorm_backward needs.
    """
    #********* Begin *********#
    mean = x.mean(axis=0)
    inverse_std = 1 / np.sqrt(x.var(axis=0) + eps)
    normalized = (x - mean) * inverse_std
    out = gamma * normalized + beta
    cache = normalized, inverse_std, gamma
    #********* End *********#
    return out, cache


def batchnorm_backward(dout, cache):
    """The gradients of the loss with respect to x, gamma and beta.

    Args:
        dout: the gradient with respect to out, shape (batch, features).
        cache: from your batchnorm_forward.

    Returns:
        dx, dgamma, dbeta: shaped like x, gamma and beta.
    """
    #********* Begin *********#
    normalized, inverse_std, gamma = cache
    dbeta = dout.sum(axis=0)
    dgamma = (dout * normalized).sum(axis=0)
    dx = gamma * inverse_std * (dout - (dbeta + normalized * dgamma) / len(dout))
    #********* End *********#
    return dx, dgamma, dbeta


#********* Begin *********#
small_batches = r"""
A small batch gives noisy estimates of the mean and the variance, so each example's output depends
strongly on the others. With one example the normalized value is 0, and the output is beta.
"""
#********* End *********#
