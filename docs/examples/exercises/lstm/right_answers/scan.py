"""One compiled matrix product, and `lax.scan`."""

import jax
from jax import lax
from jax import numpy as np


@jax.jit
def lstm_cell(x, h, c, w_x, w_h, bias):
    z = (np.hstack([x, h]) @ np.vstack([w_x, w_h]) + bias).reshape(len(x), 4, -1)
    gates = lax.logistic(z)
    c = gates[:, 1] * c + gates[:, 0] * np.tanh(z[:, 2])
    return gates[:, 3] * np.tanh(c), c


def lstm_sequence(xs, w_x, w_h, bias):
    def advance(state, x):
        state = lstm_cell(x, *state, w_x, w_h, bias)
        return state, state[0]

    zeros = np.zeros((len(xs), len(w_h)), xs.dtype)
    return lax.scan(advance, (zeros, zeros), xs.swapaxes(0, 1))[1].swapaxes(0, 1)
