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

    #********* End *********#
    return dx, dgamma, dbeta


#********* Begin *********#
small_batches = r"""

"""
#********* End *********#
