"""PyTorch's in-place samplers."""

import torch


def he_normal(fan_in, fan_out):
    return torch.nn.init.kaiming_normal_(torch.empty(fan_out, fan_in), nonlinearity="relu")


class Dropout(torch.nn.Module):
    def __init__(self, rate=0.5):
        super().__init__()
        self.keep_probability = 1 - rate

    def forward(self, x):
        if not self.training:
            return x.clone()
        return x * torch.empty_like(x).bernoulli_(self.keep_probability) / self.keep_probability
