"""Slices for the gates, a sigmoid by hand, and a preallocated result."""

import jax.numpy as jnp


def lstm_cell(x, h, c, w_x, w_h, bias):
    n = h.shape[-1]
    a = jnp.dot(x, w_x) + jnp.dot(h, w_h) + bias
    s = 1 / (1 + jnp.exp(-a))
    c = c * s[:, n : 2 * n] + s[:, :n] * jnp.tanh(a[:, 2 * n : 3 * n])
    return [jnp.tanh(c) * s[:, 3 * n :], c]


def lstm_sequence(xs, w_x, w_h, bias):
    hs = jnp.zeros((*xs.shape[:2], bias.size // 4))
    state = hs[:, 0], hs[:, 0]
    for t in range(xs.shape[1]):
        state = lstm_cell(xs[:, t, :], *state, w_x, w_h, bias)
        hs = hs.at[:, t].set(state[0])
    return hs
