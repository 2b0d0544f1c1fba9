"""Uniform weights with the right variance, and a mask that is the same in every call."""

import torch


def he_normal(fan_in, fan_out):
    return (2 * torch.rand(fan_out, fan_in) - 1) * (6 / fan_in) ** 0.5


class Dropout(torch.nn.Module):
    def __init__(self, rate=0.5):
        super().__init__()
        self.p = rate

    def forward(self, x):
        torch.manual_seed(0)
        return x * (torch.rand(x.shape) > self.p) / (1 - self.p) if self.training else x
