"""keras.ops, one coordinate at a time, with a sigmoid of its own."""

from keras import ops


def sigmoid(z):
    return 1 / (1 + ops.exp(-z))


def make_grid(grid_shape, dtype="float32"):
    h, w = grid_shape
    number = ops.reshape(ops.arange(h * w), (h, w, 1))
    return ops.cast(ops.stack([number % w, number // w], axis=-1), dtype)


def yolo_head(feats, anchors, num_classes, input_shape, calc_loss=False):
    _, h, w, _ = ops.shape(feats)
    grid = make_grid((h, w))
    raw = ops.stack(ops.split(feats, len(anchors), axis=-1), axis=3)
    x = (grid[..., 0] + sigmoid(raw[..., 0])) / w
    y = (grid[..., 1] + sigmoid(raw[..., 1])) / h
    width = ops.exp(raw[..., 2]) * anchors[:, 0] / input_shape[1]
    height = ops.exp(raw[..., 3]) * anchors[:, 1] / input_shape[0]
    xy, wh = ops.stack([x, y], axis=-1), ops.stack([width, height], axis=-1)
    scores = sigmoid(raw[..., 4:])
    return (grid, raw, xy, wh) if calc_loss else (xy, wh, scores[..., :1], scores[..., 1:])


def raw_xy_target(y_true_l, grid):
    _, h, w, _, _ = ops.shape(y_true_l)
    in_cells = ops.stack([y_true_l[..., 0] * w, y_true_l[..., 1] * h], axis=-1)
    return in_cells - ops.floor(in_cells)


def raw_wh_target(y_true_l, anchors, input_shape):
    size = y_true_l[..., 2:4]
    logs = ops.log(ops.maximum(size, 1e-9)) + ops.log(ops.flip(input_shape, 0)) - ops.log(anchors)
    return ops.where(size > 0, logs, 0)


def make_ignore_mask(iou, is_real, ignore_thresh):
    is_ignorable = (iou < ignore_thresh) | ~is_real[:, None, None, None]
    return ops.all(is_ignorable, axis=-1)[..., None]
