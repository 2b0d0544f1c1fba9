"""An unseeded NumPy generator, so the numbers differ in every run."""

import numpy as np
import torch
from torch import nn

rng = np.random.default_rng()


def he_normal(fan_in, fan_out):
    return torch.from_numpy(rng.normal(0, np.sqrt(2 / fan_in), (fan_in, fan_out))).float().T


class Dropout(nn.Module):
    def __init__(self, rate=0.5):
        super().__init__()
        self.rate = rate

    def forward(self, x):
        rate = self.rate * self.training
        is_dropped = torch.tensor(rng.random(tuple(x.shape)) < rate)
        return torch.where(is_dropped, 0, x * (1 / (1 - rate)))
