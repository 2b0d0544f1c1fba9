"""Einstein sums and an additive mask."""

import math

import torch


class MultiHeadAttention(torch.nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        for name in ("output", "value", "key", "query"):
            self.add_module(name, torch.nn.Linear(width, width, bias=False))

    def split_heads(self, x):
        return x.unflatten(-1, (self.heads, -1)).permute(0, 2, 1, 3)

    def forward(self, x, mask):
        q, k, v = (self.split_heads(f(x)) for f in (self.query, self.key, self.value))
        scores = torch.einsum("bhqd,bhkd->bhqk", q / math.sqrt(q.size(-1)), k)
        weights = (scores - 1e9 * (1 - mask.float()).view(len(x), 1, 1, -1)).softmax(-1)
        return self.output(torch.einsum("bhqk,bhkd->bqhd", weights, v).flatten(2))
