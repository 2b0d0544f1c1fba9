"""A 2D convolution from slices and matrix products, in TensorFlow."""

import tensorflow as tf


def pad_images(images, padding):
    """Add `padding` rows and columns of zeros on each of the four sides.

    Args:
        images: shape (batch, height, width, channels).

    Returns:
        Shape (batch, height + 2 * padding, width + 2 * padding, channels).
    """
    #********* Begin *********#

    #********* End *********#
    return padded


def conv2d(images, kernel, bias, stride, padding):
    """Slide the kernel, unflipped, over the padded images. Do not call a library's convolution.

    Args:
        images: shape (batch, height, width, channels).
        kernel: shape (kernel_height, kernel_width, channels, filters).
        bias: shape (filters,).
        stride, padding: integers, the same for rows and columns.

    Returns:
        Shape (batch, out_height, out_width, filters).
    """
    #********* Begin *********#

    #********* End *********#
    return out
