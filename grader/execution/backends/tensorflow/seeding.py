"""Seeds TensorFlow's generators for each case."""

from __future__ import annotations

import random
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.eager import context
from tensorflow.python.ops import stateful_random_ops

from grader.execution.backends.seeding import add_seed_hook, draw_seed

_get_global_seed = context.global_seed
_has_random_kernels = False


def install_seeding() -> None:
    context.global_seed = _record_seed_use
    stateful_random_ops.non_deterministic_ints = _draw_integers
    add_seed_hook(_seed_tensorflow)


def _record_seed_use() -> Any:
    """Every stateful random op reads the global seed."""
    global _has_random_kernels
    _has_random_kernels = True
    return _get_global_seed()


def _draw_integers(shape: Any, dtype: Any = tf.int64) -> Any:
    return tf.cast(np.random.default_rng(draw_seed()).integers(2**63, size=shape), dtype)


def _seed_tensorflow(seed: int) -> None:
    global _has_random_kernels
    stateful_random_ops.global_generator = None
    if _has_random_kernels:
        # This also clears the kernel cache, in which random kernels keep their counters.
        context.set_global_seed(seed)
        _has_random_kernels = False
    else:  # Rebuilding the other kernels would take longer than the case.
        context.context()._seed, context.context()._rng = seed, random.Random(seed)
