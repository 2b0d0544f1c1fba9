"""Whole numbers throughout, and whole target rows written at once."""

import numpy as np

STRIDES = (32, 16, 8)


def anchor_masks(num_layers):
    return [(6, 7, 8), (3, 4, 5), (0, 1, 2)] if num_layers == 3 else [(3, 4, 5), (1, 2, 3)]


def centres_and_sizes(corners):
    start, end = np.split(corners.astype(int), 2, axis=2)
    return np.dstack([start + (end - start) // 2, end - start])


def best_anchors(sizes, anchors):
    ious = []
    for anchor in anchors:
        shared = np.prod(np.minimum(sizes, anchor), axis=2)
        ious.append(shared / (np.prod(sizes, axis=2) + np.prod(anchor) - shared))
    return np.argmax(ious, axis=0)


def grid_cells(centres, input_shape, stride):
    rows = np.digitize(centres[..., 1], np.arange(stride, input_shape[0], stride))
    columns = np.digitize(centres[..., 0], np.arange(stride, input_shape[1], stride))
    return np.stack([rows, columns], axis=2)


def layer_targets(boxes, classes, best, mask, input_shape, stride, num_classes):
    height, width = input_shape
    targets = np.zeros((len(boxes), height // stride, width // stride, len(mask), 5 + num_classes))
    cells = grid_cells(boxes[..., :2], input_shape, stride)
    for b, t in np.ndindex(best.shape):
        if boxes[b, t, 2] * boxes[b, t, 3] and best[b, t] in mask:
            index = (b, *cells[b, t], best[b, t] - mask[0])
            labels = np.maximum(targets[index][5:], np.eye(num_classes)[classes[b, t]])
            targets[index] = np.hstack([boxes[b, t] / (width, height, width, height), 1, labels])
    return targets


def preprocess_true_boxes(true_boxes, input_shape, anchors, num_classes):
    boxes = centres_and_sizes(true_boxes[..., 0:4])
    labelled = boxes, true_boxes[..., 4].astype(int), best_anchors(boxes[..., 2:4], anchors)
    y_true = []
    for l, mask in enumerate(anchor_masks(len(anchors) // 3)):
        y_true.append(layer_targets(*labelled, mask, input_shape, STRIDES[l], num_classes))
    return y_true
