"""An LSTM cell and its loop over a sequence, in JAX."""

import jax
import jax.numpy as jnp


def lstm_cell(x, h, c, w_x, w_h, bias):
    """Advance the state by one step. The gates are in the order input, forget, candidate, output.

    Args:
        x: shape (batch, features).
        h, c: the hidden state and the cell state, shape (batch, units).
        w_x: shape (features, 4 * units).
        w_h: shape (units, 4 * units).
        bias: shape (4 * units,).

    Returns:
        next_h, next_c: shape (batch, units).
    """
    #********* Begin *********#
    i, f, g, o = jnp.split(x @ w_x + h @ w_h + bias, 4, axis=1)
    next_c = jax.nn.sigmoid(f) * c + jax.nn.sigmoid(i) * jnp.tanh(g)
    next_h = jax.nn.sigmoid(o) * jnp.tanh(next_c)
    #********* End *********#
    return next_h, next_c


def lstm_sequence(xs, w_x, w_h, bias):
    """Run lstm_cell over the steps, starting from a state of zeros.

    Args:
        xs: shape (batch, steps, features).
        w_x, w_h, bias: as for lstm_cell.

    Returns:
        The hidden state after each step, shape (batch, steps, units).
    """
    #********* Begin *********#
    h = c = jnp.zeros((xs.shape[0], w_h.shape[0]))
    states = []
    for step in range(xs.shape[1]):
        h, c = lstm_cell(xs[:, step], h, c, w_x, w_h, bias)
        states.append(h)
    hs = jnp.stack(states, axis=1)
    #********* End *********#
    return hs
