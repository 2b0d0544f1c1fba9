"""A tiny YOLOv3, put together from the course's functions."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from reference.train import shapes
from reference.train.score import Detections
from reference.train.shapes import SIDE, Array

type Tensor = Any

NUM_CLASSES = len(shapes.CLASSES)
BATCH = 16
LEARNING_RATE = 4e-3
IGNORE_THRESH = 0.5


class Detector:
    def __init__(self, parts: SimpleNamespace) -> None:
        keras.utils.set_random_seed(0)
        self._parts = parts
        self._rng = np.random.default_rng(shapes.TRAINING_SEED)
        _, boxes, _ = shapes.strip_padding(shapes.generate(200, self._rng)[1])
        sizes = np.unique(boxes[:, 2:4], axis=0).astype("float64")
        anchors = np.asarray(parts.kmeans(sizes.copy(), 9), "float64")
        self.anchor_fit = float(parts.average_iou(sizes, anchors.copy()))
        self._anchors = np.asarray(parts.split_anchors(anchors), "float32")  # Coarsest layer first.
        self._input_shape = tf.constant([SIDE, SIDE], "float32")
        self.model = _build_network(parts)

    def train(self, steps: int) -> Iterator[float]:
        """Yields the loss of each batch. Every batch is new."""
        warm_up = steps // 20
        schedule = keras.optimizers.schedules.CosineDecay(
            LEARNING_RATE / 10, steps - warm_up, warmup_target=LEARNING_RATE, warmup_steps=warm_up
        )
        optimizer = keras.optimizers.Adam(schedule)
        weights = self.model.trainable_variables
        optimizer.build(weights)

        # The network runs as a graph. The loss runs eagerly, as answers do in the grader.
        def run_network(images: Tensor) -> tuple[list[Tensor], Tensor]:
            return self.model(images, training=True), tf.add_n(self.model.losses)

        forward = tf.function(run_network, autograph=False)
        update = tf.function(lambda gradients: optimizer.apply(gradients), autograph=False)
        for _ in range(steps):
            images, boxes = shapes.generate(BATCH, self._rng)
            with tf.GradientTape() as tape:
                outputs, weight_decay = forward(images)
                loss = self.loss(outputs, boxes)
                total = loss + weight_decay
            update(tape.gradient(total, weights))
            yield float(loss)

    def loss(self, outputs: list[Tensor], boxes: Array) -> Tensor:
        parts = self._parts
        owners, real_boxes, _ = shapes.strip_padding(boxes)
        # `box_iou` takes one list of boxes, so each image treats the others' boxes as padding.
        true_boxes = tf.constant(real_boxes / SIDE)
        is_real = tf.constant(owners == np.arange(len(boxes))[:, None])
        smallest_first = self._anchors[::-1].reshape(9, 2).copy()
        targets = parts.preprocess_true_boxes(
            boxes.copy(), np.array([SIDE, SIDE]), smallest_first, NUM_CLASSES
        )
        y_true = [tf.constant(np.asarray(layer, "float32")) for layer in targets]

        loss, mf = tf.constant(0.0), tf.constant(len(boxes), "float32")
        for l, output in enumerate(outputs):
            anchors = tf.constant(self._anchors[l])
            grid, raw_pred, xy, wh = self._decode(output, l, calc_loss=True)
            iou = parts.box_iou(tf.stop_gradient(tf.concat([xy, wh], -1)), true_boxes)
            ignore_mask = _to_tensor(
                parts.make_ignore_mask(_to_tensor(iou), is_real, IGNORE_THRESH)
            )
            true_xy = _to_tensor(parts.raw_xy_target(y_true[l], grid))
            true_wh = _to_tensor(parts.raw_wh_target(y_true[l], anchors, self._input_shape))
            loss = _to_tensor(
                parts.loss_sum(loss, raw_pred, y_true, true_xy, true_wh, l, ignore_mask, mf)
            )
        return loss

    def detect(self, images: Array) -> list[Detections]:
        """Each image's detections after non-maximum suppression, down to a score of 0.01."""
        layers = []
        for l, output in enumerate(self.model(images, training=False)):
            xy, wh, confidence, class_probs = self._decode(output, l, calc_loss=False)
            corners = _to_tensor(self._parts.box_corners(tf.concat([xy, wh], -1) * SIDE))
            decoded = tf.concat([corners, confidence * class_probs], -1)
            layers.append(tf.reshape(decoded, (len(images), -1, 4 + NUM_CLASSES)))
        predictions = tf.concat(layers, axis=1)
        kept = tf.image.combined_non_max_suppression(
            predictions[..., None, :4],
            predictions[..., 4:],
            max_output_size_per_class=10,
            max_total_size=20,
            iou_threshold=0.3,
            score_threshold=0.01,
            clip_boxes=False,
        )
        return [
            Detections(corners[:count], scores[:count], classes[:count].astype(int))
            for corners, scores, classes, count in zip(*map(np.asarray, kept), strict=True)
        ]

    def _decode(self, output: Tensor, l: int, calc_loss: bool) -> list[Tensor]:
        anchors = tf.constant(self._anchors[l])
        decoded = self._parts.yolo_head(output, anchors, NUM_CLASSES, self._input_shape, calc_loss)
        return [_to_tensor(part) for part in decoded]


def _to_tensor(result: Any) -> Tensor:
    """A right answer may return a NumPy array or another float type, but the next expects this."""
    return tf.cast(result, "float32")


def _build_network(parts: SimpleNamespace) -> Any:
    """YOLOv3's layout, with one residual block in each stage and few channels."""
    image = keras.Input((SIDE, SIDE, 3))
    stages = [parts.DarknetConv2D_BN_Leaky(8, (3, 3))(image)]
    for num_filters in (16, 32, 48, 64, 64):
        stages.append(parts.resblock_body(stages[-1], num_filters, 1))

    out_filters = 3 * (5 + NUM_CLASSES)
    features, prediction = parts.make_last_layers(stages[5], 32, out_filters)
    predictions = [prediction]
    for skip in (stages[4], stages[3]):
        narrowed = parts.DarknetConv2D_BN_Leaky(24, (1, 1))(features)
        joined = keras.layers.Concatenate()([keras.layers.UpSampling2D(2)(narrowed), skip])
        features, prediction = parts.make_last_layers(joined, 24, out_filters)
        predictions.append(prediction)
    return keras.Model(image, predictions)
