"""One sequence and one head at a time, with the padding removed by indexing."""

import torch
import torch.nn.functional as F
from torch.nn import Linear, Module


class MultiHeadAttention(Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.query, self.key, self.value, self.output = (
            Linear(width, width, False) for _ in range(4)
        )

    def split_heads(self, x):
        return torch.stack(x.chunk(self.heads, dim=2), dim=1)

    def attend(self, sequence, is_token):
        tokens = sequence[is_token]
        projections = self.query(sequence), self.key(tokens), self.value(tokens)
        heads = zip(*(p.chunk(self.heads, dim=1) for p in projections), strict=True)
        return torch.cat([F.softmax(q @ k.T * k.shape[1] ** -0.5, 1) @ v for q, k, v in heads], 1)

    def forward(self, x, mask):
        return self.output(torch.stack(list(map(self.attend, x, mask))))
