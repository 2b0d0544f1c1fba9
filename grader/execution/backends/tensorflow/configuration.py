"""Process-wide TensorFlow settings for student code."""

import keras
import tensorflow as tf
from tensorflow.keras import backend as classic_backend
from tensorflow.python import pywrap_tfe

from grader.execution.backends.keras_configuration import configure_keras


def configure_process() -> None:
    # One thread gives the same sums on every machine. Submissions run in parallel instead.
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    tf.config.experimental.enable_tensor_float_32_execution(False)
    tf.debugging.disable_traceback_filtering()
    tf.random.set_seed(0)
    configure_keras()
    # Lessons write `from keras import backend as K`, from which Keras 3 removed `sum` and others.
    for name in dir(classic_backend):
        if not hasattr(keras.backend, name):
            setattr(keras.backend, name, getattr(classic_backend, name))


def disable_op_functions() -> None:
    """Call each eager op's kernel directly, where TensorFlow would wrap it in a function first.

    The kernel is the same. Its first call takes a seventh of the time, and later ones two thirds.
    """
    set_option = pywrap_tfe.TFE_ContextOptionsSetRunEagerOpAsFunction
    pywrap_tfe.TFE_ContextOptionsSetRunEagerOpAsFunction = lambda options, _: set_option(
        options, False
    )
