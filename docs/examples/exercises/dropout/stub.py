"""Dropout and He initialization, in PyTorch."""

import torch
from torch import nn


def he_normal(fan_in, fan_out):
    """Draw the initial weights of a layer that a ReLU follows.

    Returns:
        A float tensor of shape (fan_out, fan_in).
    """
    #********* Begin *********#

    #********* End *********#
    return weights


class Dropout(nn.Module):
    def __init__(self, rate=0.5):
        """rate is the probability of dropping an element, from 0 to below 1."""
        super().__init__()
        self.rate = rate

    def forward(self, x):
        """Apply inverted dropout if self.training is true. Otherwise change nothing.

        Args:
            x: a float tensor of any shape.

        Returns:
            A tensor shaped like x.
        """
        #********* Begin *********#

        #********* End *********#
        return out
