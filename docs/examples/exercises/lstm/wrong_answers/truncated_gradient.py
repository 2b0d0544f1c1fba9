"""Right values, but no gradient flows from one step to the step before."""

import jax.numpy as jnp
from jax.lax import stop_gradient
from jax.nn import sigmoid, tanh


def lstm_cell(x, h, c, w_x, w_h, bias):
    i, f, g, o = jnp.hsplit(bias + x @ w_x + h @ w_h, 4)
    c = sigmoid(f) * c + sigmoid(i) * tanh(g)
    return sigmoid(o) * tanh(c), c


def lstm_sequence(xs, w_x, w_h, bias):
    states = [(jnp.zeros((len(xs), len(w_h))),) * 2]
    for x in xs.transpose(1, 0, 2):
        states.append(lstm_cell(x, *stop_gradient(states[-1]), w_x, w_h, bias))
    return jnp.stack([h for h, _ in states[1:]], 1)
