"""Multi-head self-attention, as a PyTorch module."""

import torch
from torch import nn


class MultiHeadAttention(nn.Module):
    def __init__(self, width, heads):
        """Create self.query, self.key, self.value and self.output.

        Each is an nn.Linear from width to width features, without a bias.
        """
        super().__init__()
        self.heads = heads
        #********* Begin *********#

        #********* End *********#

    def split_heads(self, x):
        """Give each head its own run of consecutive features.

        Args:
            x: shape (batch, steps, heads * depth).

        Returns:
            Shape (batch, heads, steps, depth).
        """
        #********* Begin *********#

        #********* End *********#
        return split

    def forward(self, x, mask):
        """Let each step attend to the steps that are not padding.

        Args:
            x: shape (batch, steps, width).
            mask: bool, shape (batch, steps). False marks padding. Each row has a True.

        Returns:
            Shape (batch, steps, width).
        """
        #********* Begin *********#

        #********* End *********#
        return out
