"""Known mistakes in decoding, as edits of `reference/yolo3/decode.py`."""

from collections.abc import Iterator

from grader.authoring import Edit, Mistake, Text


def create_image_sides_mistake(task: str) -> Mistake:
    return Mistake(
        task, "image-sides-swapped",
        {"width_height(input_shape,": "width_height(input_shape[::-1],"},
        title=Text("The image's sides are swapped", "图像的高和宽用反了"),
        hint=Text(
            "Widths are scaled by the image's height, and heights by its width. input_shape has "
            "the height first, whereas a size has the width first.",
            "宽是按图像的高缩放的，高则是按图像的宽。input_shape 是高在前，而框的尺寸是宽在前。",
        ),
    )


def create_grid_sides_mistake(task: str, *edits: Edit) -> Mistake:
    return Mistake(
        task, "grid-sides-swapped",
        *edits,
        title=Text("The grid's sides are swapped", "网格的行数和列数用反了"),
        hint=Text(
            "x is scaled by the number of rows, and y by the number of columns. A shape has the "
            "rows first, whereas a point has x first.",
            "x 是按行数缩放的，y 则是按列数。形状是行数在前，而坐标是 x 在前。",
        ),
    )


def list_grid_mistakes() -> Iterator[Mistake]:
    task = "make_grid"
    yield Mistake(
        task, "row-first",
        {"[cell_x, cell_y]": "[cell_y, cell_x]"},
        title=Text("x and y are swapped", "x 和 y 写反了"),
        hint=Text(
            "Each cell holds its row first. Channel 0 is x, which grows from column to column.",
            "每个格子里先放了行号。第 0 个通道是 x，它随列号增大。",
        ),
    )
    yield Mistake(
        task, "transposed",
        {"(columns, rows)": '(columns, rows, indexing="ij")'},
        {"(columns, rows)": "(rows, columns)"},
        title=Text("The first two axes are swapped", "前两维反了"),
        hint=Text(
            "Your grid has the shape (w, h, 1, 2). The first axis runs over the rows.",
            "你的网格形状是 (w, h, 1, 2)。第一维应当对应行。",
        ),
    )
    yield Mistake(
        task, "shifted",
        {"dtype)": "dtype) + 1"},
        {"dtype)": "dtype) + 0.5"},
        title=Text("The grid does not start at 0", "网格没有从 0 开始"),
        hint=Text(
            "Every position is shifted. A cell is named by its top left corner, so the first is "
            "(0, 0).",
            "所有位置都偏移了。格子的位置以左上角为准，所以第一个格子是 (0, 0)。",
        ),
    )
    yield Mistake(
        task, "anchor-axis",
        {"ops.expand_dims(cells, 2)": "cells"},
        {"(cells, 2)": "(cells, 0)"},
        {"(cells, 2)": "(cells, -1)"},
        title=Text("The anchors' axis is missing", "缺少先验框那一维"),
        hint=Text(
            "The numbers are right, but an axis of length 1 belongs just before the last, so that "
            "the grid spreads over a cell's anchors.",
            "数值是对的，但倒数第二维应当是长度为 1 的维度，这样网格才能广播到格子里的各个先验框。",
        ),
    )


def list_head_mistakes() -> Iterator[Mistake]:
    task, offset, growth = "yolo_head", "ops.sigmoid(raw_pred[..., 0:2])", "ops.exp(raw_pred[..., 2:4])"
    confidence, classes = "ops.sigmoid(raw_pred[..., 4:5])", "ops.sigmoid(raw_pred[..., 5:])"
    yield create_image_sides_mistake(task)
    yield create_grid_sides_mistake(task, {"width_height((rows, columns)": "width_height((columns, rows)"})
    yield Mistake(
        task, "offset-without-sigmoid",
        {offset: "raw_pred[..., 0:2]"},
        title=Text("No sigmoid on the centre", "中心点没有经过 sigmoid"),
        hint=Text(
            "The raw x and y are used as they are, so a centre can leave its cell. They are logits.",
            "原始的 x 和 y 被直接使用了，中心点会跑出所在的格子。它们是 logits。",
        ),
    )
    yield Mistake(
        task, "no-grid",
        {"(grid + offset)": "(offset)"},
        title=Text("The cell's position is missing", "没有加上格子的位置"),
        hint=Text(
            "All your centres lie in the top left cell: each cell's own position is missing.",
            "所有中心点都落在了左上角的格子里：漏加了各个格子自己的位置。",
        ),
    )
    yield Mistake(
        task, "centre-unit",
        {" / grid_wh": ""},
        {" / grid_wh": " / image_wh"},
        {" / grid_wh": " / grid_wh * image_wh"},
        {"(grid + offset) / grid_wh": "grid + offset / grid_wh"},
        title=Text("The centre is in the wrong unit", "中心点的单位不对"),
        hint=Text(
            "box_xy is not a fraction of the image. A cell's position and the offset within it are "
            "both counted in cells, and the whole image is as wide and high as the grid.",
            "box_xy 不是相对于整幅图像的比例。格子的位置和格内偏移都以格子为单位，而整幅图像正好是整个网格那么大。",
        ),
    )
    yield Mistake(
        task, "size-without-exp",
        {growth: "raw_pred[..., 2:4]"},
        {growth: "ops.sigmoid(raw_pred[..., 2:4])"},
        {growth: "ops.exp(ops.sigmoid(raw_pred[..., 2:4]))"},
        title=Text("The size is not an exponential", "宽高没有直接取指数"),
        hint=Text(
            "The raw width and height are logarithms of a factor on the anchor. Undo the "
            "logarithm, and apply nothing else.",
            "原始的宽和高是先验框缩放倍数的对数。只需把对数还原，不要再做别的变换。",
        ),
    )
    yield Mistake(
        task, "no-anchors",
        {" * anchor_wh": ""},
        title=Text("The anchors are missing", "没有乘先验框"),
        hint=Text(
            "Your sizes do not depend on the anchors. The network predicts a factor on its "
            "anchor's size.",
            "你的宽高与先验框无关。网络预测的是相对于先验框的缩放倍数。",
        ),
    )
    yield Mistake(
        task, "size-unit",
        {"anchor_wh / image_wh": "anchor_wh"},
        {"anchor_wh / image_wh": "anchor_wh / grid_wh"},
        title=Text("The size is in the wrong unit", "宽高的单位不对"),
        hint=Text(
            "box_wh is not a fraction of the image. The anchors are in pixels, not in cells.",
            "box_wh 不是相对于整幅图像的比例。先验框的单位是像素，而不是格子。",
        ),
    )
    yield Mistake(
        task, "softmax",
        {classes: "tf.nn.softmax(raw_pred[..., 5:])"},
        title=Text("Softmax over the classes", "类别用了 softmax"),
        hint=Text(
            "Your class probabilities add up to 1, as in YOLO v2. In v3 each class is a separate "
            "yes-or-no question.",
            "各类别的概率之和为 1，这是 YOLO v2 的做法。v3 对每个类别分别做二分类。",
        ),
    )
    yield Mistake(
        task, "logits-returned",
        {confidence: "raw_pred[..., 4:5]"},
        {classes: "raw_pred[..., 5:]"},
        {confidence: "raw_pred[..., 4:5]", classes: "raw_pred[..., 5:]"},
        title=Text("Logits in place of probabilities", "返回了 logits 而不是概率"),
        hint=Text(
            "The confidence or the classes are still logits. Both should be probabilities.",
            "置信度或类别仍然是 logits，两者都应当是概率。",
        ),
    )
    yield Mistake(
        task, "confidence-axis",
        {"4:5]": "4]"},
        title=Text("The confidence has lost an axis", "置信度少了一维"),
        hint=Text(
            "box_confidence lacks its last axis. A single index drops an axis, and a range keeps it.",
            "box_confidence 少了最后一维。单个下标会去掉该维，区间切片才会保留。",
        ),
    )
    yield Mistake(
        task, "anchors-interleaved",
        {"len(anchors), 5 + num_classes))": "-1, len(anchors))); raw_pred = ops.swapaxes(raw_pred, 3, 4)"},
        title=Text("The channels are split the wrong way", "通道的拆分方式不对"),
        hint=Text(
            "You read feats as if all the anchors' x came first. Each anchor's numbers stand "
            "together, one anchor after another.",
            "你把 feats 理解成了先排所有先验框的 x。实际上同一个先验框的各个数连在一起，一个先验框接着一个。",
        ),
    )
    yield Mistake(
        task, "overflowing-sigmoid",
        {offset: "ops.exp(raw_pred[..., 0:2]) / (1 + ops.exp(raw_pred[..., 0:2]))"},
        title=Text("The sigmoid overflows", "sigmoid 溢出"),
        hint=Text("The exponential of a large logit is infinite.", "很大的 logit 取指数会得到无穷大。"),
        earns="partial",
    )
    yield Mistake(
        task, "numpy",
        {growth: "np.exp(raw_pred[..., 2:4])"},
        title=Text("Leaves TensorFlow", "离开了 TensorFlow"),
        hint=Text("NumPy cuts the gradient off.", "NumPy 会切断梯度。"),
        earns="partial",
    )


def list_centre_mistakes() -> Iterator[Mistake]:
    task, result = "raw_xy_target", "return in_cells - grid"
    yield create_grid_sides_mistake(task, {"true_xy * grid_wh": "true_xy * grid_wh[::-1]"})
    yield Mistake(
        task, "cell-not-subtracted",
        {result: "return in_cells"},
        {result: "return in_cells + grid"},
        title=Text("The cell's position is not taken off", "没有减去格子的位置"),
        hint=Text(
            "Your target grows from cell to cell. Measure the centre from its own cell's corner.",
            "目标值随着格子的位置不断增大。中心点应当从它所在格子的左上角量起。",
        ),
    )
    yield Mistake(
        task, "not-in-cells",
        {" * grid_wh": ""},
        {" * grid_wh": " / grid_wh"},
        {result: "return true_xy - grid / grid_wh"},
        title=Text("The centre is not counted in cells", "中心点没有换算成格子数"),
        hint=Text(
            "The true centre is a fraction of the image, whereas the grid and the target are "
            "counted in cells. Convert the centre to cells first.",
            "真实中心是相对于整幅图像的比例，而网格和目标值都以格子为单位。请先把中心点换算成格子数。",
        ),
    )
    yield Mistake(
        task, "size-channels",
        {"[..., 0:2]": "[..., 2:4]"},
        title=Text("Reads the size for the centre", "把宽高当成了中心点"),
        hint=Text(
            "You read the width and height. The centre is in the first two channels.",
            "你读取的是宽和高。中心点在最前面的两个通道。",
        ),
    )


def list_size_mistakes() -> Iterator[Mistake]:
    task, guard = "raw_wh_target", "ops.where(has_object, ratio, ops.ones_like(ratio))"
    log, masked = "ops.log(safe_ratio)", "truth[..., 4:5] * "
    yield create_image_sides_mistake(task)
    yield Mistake(
        task, "log-of-zero",
        {guard: "ratio"},
        {guard: "ratio", log: masked + log},
        title=Text("Takes the logarithm of 0", "对 0 取了对数"),
        hint=Text(
            "Where there is no object you take the logarithm of 0, and a mask cannot undo that.",
            "在没有物体的位置对 0 取了对数，事后乘掩码无法补救。",
        ),
    )
    yield Mistake(
        task, "background-not-zero",
        *({guard: f"ops.maximum(ratio, 1e-{digits})"} for digits in (6, 7, 8, 9, 10, 16)),
        title=Text("Not 0 where there is no object", "没有物体的位置不是 0"),
        hint=Text(
            "Your targets are right on the objects. Elsewhere a tiny number under the logarithm "
            "leaves a large negative one, where 0 belongs.",
            "有物体的位置是对的。其余位置对一个极小的数取了对数，得到很大的负数，而那里应当是 0。",
        ),
    )
    yield Mistake(
        task, "no-logarithm",
        {log: masked + "safe_ratio"},
        {log: masked + "ops.exp(safe_ratio)"},
        title=Text("The logarithm is missing", "没有取对数"),
        hint=Text(
            "yolo_head takes the exponential of the raw size, so the target needs its inverse.",
            "yolo_head 会对原始的宽高取指数，所以目标值要用指数的反函数。",
        ),
    )
    yield Mistake(
        task, "mixed-units",
        {" * width_height(input_shape, truth.dtype)": ""},
        {" * width_height(": " / width_height("},
        {"width_height(input_shape, truth.dtype)": "width_height(truth.shape[1:3], truth.dtype)"},
        title=Text("The size and the anchor differ in unit", "宽高与先验框的单位不一致"),
        hint=Text(
            "The true size is a fraction of the image, whereas the anchor is in pixels. Bring them "
            "to one unit before you compare them.",
            "真实宽高是相对于整幅图像的比例，而先验框的单位是像素。请先统一单位再求比值。",
        ),
    )
    yield Mistake(
        task, "ratio-inverted",
        {"return ": "return -"},
        title=Text("The ratio is upside down", "分子分母写反了"),
        hint=Text(
            "The sign is flipped: a box that is larger than its anchor needs a positive target.",
            "符号反了：比先验框大的框，其目标值应当是正数。",
        ),
    )


def list_ignore_mask_mistakes() -> Iterator[Mistake]:
    task, real = "make_ignore_mask", "is_real[:, None, None, None, :]"
    yield Mistake(
        task, "inverted",
        {"ops.logical_not(is_ignored)": "is_ignored"},
        title=Text("The mask is inverted", "掩码反了"),
        hint=Text(
            "Your mask is 1 for the predictions that overlap a true box well. Despite its name, "
            "it is 1 for those that count as background.",
            "与真实框重叠较多的预测框在你这里是 1。这个掩码虽然叫 ignore，取 1 的却是要作为背景计入损失的那些。",
        ),
    )
    yield Mistake(
        task, "padding-counts",
        {real: "True"},
        title=Text("Padding counts as a true box", "把填充当成了真实框"),
        hint=Text(
            "Rows of padding can switch a prediction off in your mask. Only the boxes that is_real "
            "marks should.",
            "填充行也能让预测框被忽略。只有 is_real 标记的真实框才应起作用。",
        ),
    )
    yield Mistake(
        task, "padding-of-another-image",
        {"is_real[:, ": "is_real[:1, "},
        title=Text("One image's padding serves all", "所有图像用了同一份填充标记"),
        hint=Text(
            "You use the first image's row of is_real for the whole batch. Each image has its own.",
            "整个批次都用了第一张图像的 is_real。每张图像各有自己的一行。",
        ),
    )
    yield Mistake(
        task, "not-the-best-box",
        {"ops.any(is_match": "ops.all(is_match"},
        {"ops.any(is_match": f"ops.all(is_close | ~{real}"},
        *(
            {
                "ops.any(is_match, axis=-1, keepdims=True)":
                f"ops.{merge}(ops.where({real}, iou, 0), -1, keepdims=True) >= ignore_thresh"
            }
            for merge in ("mean", "sum")
        ),
        title=Text("Does not go by the best box", "没有按最大的 IoU 判断"),
        hint=Text(
            "You decide by all the true boxes together. A prediction's single best overlap decides.",
            "你是把所有真实框合在一起判断的。起决定作用的只是最大的那一个 IoU。",
        ),
    )
    yield Mistake(
        task, "fixed-threshold",
        {"(iou, ignore_thresh)": "(iou, 0.5)"},
        title=Text("The threshold is always 0.5", "阈值写死成了 0.5"),
        hint=Text(
            "Your threshold is always 0.5. Use the one that is passed in.",
            "阈值总是 0.5。请使用传入的阈值。",
        ),
    )
    yield Mistake(
        task, "mask-axis",
        {"keepdims=True": "keepdims=False"},
        title=Text("The last axis is missing", "少了最后一维"),
        hint=Text(
            "The mask is right, but lacks its last axis of length 1, which the loss needs for "
            "broadcasting.",
            "掩码的值是对的，但少了最后那个长度为 1 的维度，损失函数要靠它来广播。",
        ),
    )


MISTAKES = [
    *list_grid_mistakes(),
    *list_head_mistakes(),
    *list_centre_mistakes(),
    *list_size_mistakes(),
    *list_ignore_mask_mistakes(),
]
