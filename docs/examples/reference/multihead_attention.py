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
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.output = nn.Linear(width, width, bias=False)
        #********* End *********#

    def split_heads(self, x):
        """Give each head its own run of consecutive features.

        Args:
            x: shape (batch, steps, heads * depth).

        Returns:
            Shape (batch, heads, steps, depth).
        """
        #********* Begin *********#
        batch, steps, width = x.shape
        split = x.reshape(batch, steps, self.heads, width // self.heads).transpose(1, 2)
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
        q = self.split_heads(self.query(x))
        k = self.split_heads(self.key(x))
        v = self.split_heads(self.value(x))
        scores = q @ k.transpose(2, 3) / q.shape[3] ** 0.5
        scores = scores.masked_fill(~mask[:, None, None, :], -torch.inf)
        mixed = torch.softmax(scores, dim=3) @ v
        out = self.output(mixed.transpose(1, 2).reshape(x.shape))
        #********* End *********#
        return out
