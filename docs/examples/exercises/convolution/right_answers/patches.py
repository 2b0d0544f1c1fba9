"""im2col: one matrix product over all patches."""

import tensorflow as tf


def pad_images(images, padding):
    _, height, width, _ = images.shape
    size = height + 2 * padding, width + 2 * padding
    return tf.image.pad_to_bounding_box(images, padding, padding, *size)


def conv2d(images, kernel, bias, stride, padding):
    sizes, strides = [1, *kernel.shape[:2], 1], [1, stride, stride, 1]
    patches = tf.image.extract_patches(
        pad_images(images, padding), sizes, strides, [1] * 4, "VALID"
    )
    return tf.tensordot(patches, tf.reshape(kernel, [-1, kernel.shape[3]]), 1) + bias
