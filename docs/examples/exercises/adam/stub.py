"""The Adam optimizer, in NumPy."""

import numpy as np


def correct_bias(average, beta, step):
    """Remove the bias towards 0 from a moving average that started at 0.

    Args:
        average: an array. Do not change it.
        beta: the average's decay rate.
        step: how many values have been averaged, 1 or more.

    Returns:
        An array shaped like average.
    """
    #********* Begin *********#

    #********* End *********#
    return corrected


class Adam:
    def __init__(self, params, lr=1e-3, beta1=0.9, beta2=0.999, eps=1e-8):
        """params is a list of arrays. The moving averages m and v have one array for each."""
        self.params = params
        self.lr, self.beta1, self.beta2, self.eps = lr, beta1, beta2, eps
        self.m = [np.zeros_like(param) for param in params]
        self.v = [np.zeros_like(param) for param in params]
        self.t = 0

    def step(self, grads):
        """Take one step, changing each array of self.params in place.

        Args:
            grads: a list with the gradient of each array of self.params.
        """
        #********* Begin *********#

        #********* End *********#
