"""Keras ops, and one window for each output position."""

from keras import ops


def pad_images(images, padding):
    return ops.pad(images, ((0, 0), (padding,) * 2, (padding,) * 2, (0, 0)))


def conv2d(images, kernel, bias, stride, padding):
    x = pad_images(images, padding)
    h, w = kernel.shape[:2]
    rows = []
    for top in range(0, x.shape[1] - h + 1, stride):
        lefts = range(0, x.shape[2] - w + 1, stride)
        windows = ops.stack([x[:, top : top + h, left : left + w] for left in lefts], 1)
        rows.append(ops.einsum("bnhwc,hwcf->bnf", windows, kernel))
    return ops.stack(rows, 1) + bias
