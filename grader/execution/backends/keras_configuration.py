"""Process-wide Keras settings, which hold on every framework."""

from functools import cache

import keras
from keras.src.backend.common import global_state
from keras.src.random.seed_generator import GLOBAL_SEED_GENERATOR
from keras.src.utils.rng_utils import GLOBAL_RANDOM_SEED

from grader.execution.backends.seeding import add_seed_hook


@cache
def configure_keras() -> None:
    keras.config.disable_traceback_filtering()
    add_seed_hook(_reset_keras_generator)


def _reset_keras_generator(seed: int) -> None:
    """Keras recreates its global generator on demand, with a seed from `random`."""
    global_state.set_global_attribute(GLOBAL_SEED_GENERATOR, None)
    global_state.set_global_attribute(GLOBAL_RANDOM_SEED, None)
