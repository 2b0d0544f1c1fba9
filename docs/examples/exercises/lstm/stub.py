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

    #********* End *********#
    return hs
