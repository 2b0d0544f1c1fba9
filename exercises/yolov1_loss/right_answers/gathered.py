"""Picks out the boxes that count, in place of multiplying by a mask."""

import tensorflow as tf


def pairs(object_mask, pred_boxes, true_box):
    indices = tf.where(object_mask[..., 0] > 0)
    return tf.gather_nd(pred_boxes, indices), tf.gather_nd(true_box, indices[:, :3])


def centre_loss(object_mask, pred_boxes, true_box, mf):
    predicted, target = pairs(object_mask, pred_boxes, true_box)
    return 10 * tf.nn.l2_loss(predicted[:, :2] - target[:, :2]) / mf


def size_loss(object_mask, pred_boxes, true_box, mf):
    predicted, target = pairs(object_mask, pred_boxes, true_box)
    return 10 * tf.nn.l2_loss(predicted[:, 2:4] - target[:, 2:4] ** 0.5) / mf


def object_loss(object_mask, pred_boxes, iou, mf):
    confidence, best = pairs(object_mask, pred_boxes[..., 4], tf.reduce_max(iou, axis=[3, 4]))
    return 2 * tf.nn.l2_loss(confidence - best) / mf


def no_object_loss(object_mask, pred_boxes, mf):
    return tf.nn.l2_loss(tf.boolean_mask(pred_boxes[..., 4], object_mask[..., 0] < 1)) / mf


def class_loss(object_mask, pred_classes, true_classes, mf):
    occupied = tf.reduce_any(true_classes > 0, axis=-1)
    return 2 * tf.nn.l2_loss(tf.boolean_mask(pred_classes - true_classes, occupied)) / mf
