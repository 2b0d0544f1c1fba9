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
    padded = tf.pad(images, [[0, 0], [padding, padding], [padding, padding], [0, 0]])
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
    padded = pad_images(images, padding)
    rows = padded.shape[1] - kernel.shape[0] + 1
    columns = padded.shape[2] - kernel.shape[1] + 1
    out = bias
    for i in range(kernel.shape[0]):
        for j in range(kernel.shape[1]):
            window = padded[:, i : i + rows : stride, j : j + columns : stride]
            out = out + tf.matmul(window, kernel[i, j])
    #********* End *********#
    return out
