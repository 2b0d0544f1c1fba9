"""Known mistakes in the YOLO v1 loss, as edits of `reference/yolo1.py`."""

from collections.abc import Iterator

from grader.authoring import Mistake, Text
from reference import squared_error_mistakes as shared

NO_LAMBDA_COORD = Text(
    "The weight λ_coord is missing: your result is a fifth of what it should be.",
    "漏掉了权重 λ_coord：结果只有应有值的五分之一。",
)
LAMBDA_COORD_SQUARED = Text(
    "λ_coord counts twice, as when it stands inside the square.",
    "λ_coord 乘了两次，把它放进平方里就会这样。",
)
NO_WEIGHT = Text(
    "You weight this term by 5. In v1 only the centre and the size have that weight.",
    "这一项被乘了 5。在 v1 中，只有中心点和宽高两项有这个权重。",
)


def list_linear_output_mistakes(task: str, output: str) -> Iterator[Mistake]:
    yield Mistake(
        task, "activation",
        {f"= {output}": f"= ops.sigmoid({output})"},
        title=Text("A sigmoid on the output", "对输出做了 sigmoid"),
        hint=Text(
            "You pass the prediction through a sigmoid, as later versions do. The outputs of v1 "
            "are compared as they are.",
            "你像后来的版本那样对预测值做了 sigmoid。v1 的输出直接参与比较。",
        ),
    )
    yield Mistake(
        task, "clipped",
        {f"= {output}": f"= ops.clip({output}, 0, 1)"},
        {f"= {output}": f"= ops.relu({output})"},
        title=Text("The output is clipped", "输出被截断"),
        hint=Text("A clipped output has no gradient.", "被截断的输出没有梯度。"),
        earns="partial",
    )


def list_box_term_mistakes(task: str) -> Iterator[Mistake]:
    """Slips in the three terms of the responsible box."""
    yield Mistake(
        task, "whole-cell",
        {"(object_mask * ": "(ops.max(object_mask, axis=3, keepdims=True) * "},
        title=Text("Every box of the cell counts", "网格里的每个框都被计入了"),
        hint=Text(
            "All the boxes of a cell with an object add to your result. Only the responsible "
            "one should.",
            "有物体的网格里，所有的框都被计入了。应当只计入负责物体的那一个。",
        ),
    )
    yield from shared.list_object_mask_mistakes(task)
    yield from list_linear_output_mistakes(task, "pred_boxes")


def list_centre_mistakes() -> Iterator[Mistake]:
    task = "centre_loss"
    yield shared.create_weight_mistake(task, "5", "1", NO_LAMBDA_COORD)
    yield shared.create_weight_mistake(task, "5", "25", LAMBDA_COORD_SQUARED)
    yield shared.create_channel_mistake(
        task,
        {"boxes[..., 0:2]": "boxes[..., 1:3]"},
        {"boxes[..., 0:2]": "boxes[..., 2:4]", "None, 0:2]": "None, 2:4]"},
        {"boxes[..., 0:2]": "boxes[..., 0:4]", "None, 0:2]": "None, 0:4]"},
    )
    yield Mistake(
        task, "x-only",
        {"boxes[..., 0:2]": "boxes[..., 0:1]", "None, 0:2]": "None, 0:1]"},
        title=Text("y is left out", "漏掉了 y"),
        hint=Text(
            "Only x adds to your result, and y does not. A slice stops before its end index.",
            "只有 x 被计入了，y 没有。切片不包含终点下标。",
        ),
    )
    yield Mistake(
        task, "roots",
        {"predicted - target": "K.sqrt(predicted) - K.sqrt(target)"},
        {"predicted - target": "predicted - K.sqrt(target)"},
        title=Text("A square root of the centre", "对中心点开了平方"),
        hint=Text(
            "You take a square root of the centre. Roots are for the width and the height only.",
            "你对中心点坐标开了平方。只有宽和高才按平方根比较。",
        ),
    )
    yield from list_box_term_mistakes(task)


def list_size_mistakes() -> Iterator[Mistake]:
    task, difference = "size_loss", "predicted - target"
    yield shared.create_weight_mistake(task, "5", "1", NO_LAMBDA_COORD)
    yield shared.create_weight_mistake(task, "5", "25", LAMBDA_COORD_SQUARED)
    yield shared.create_channel_mistake(
        task,
        {"boxes[..., 2:4]": "boxes[..., 3:5]"},
        {"None, 2:4]": "None, 0:2]"},
        {"boxes[..., 2:4]": "boxes[..., 0:2]", "None, 2:4]": "None, 0:2]"},
    )
    yield Mistake(
        task, "root-twice",
        {difference: "K.sqrt(predicted) - target"},
        title=Text("A root of the predicted root", "对预测的平方根又开了平方"),
        hint=Text(
            "You take the square root of the prediction, but the network's outputs are roots "
            "already. Only the true size needs one.",
            "你对预测值开了平方，但网络输出的已经是平方根。只有真实的宽高需要开平方。",
        ),
    )
    yield Mistake(
        task, "no-root",
        {"ops.sqrt(": "("},
        title=Text("The true size has no root", "真实宽高没有开平方"),
        hint=Text(
            "You compare a predicted root with a plain size. true_box holds the width and the "
            "height themselves.",
            "你拿预测的平方根去和宽高本身比较了。true_box 里存的是没有开过平方的宽和高。",
        ),
    )
    yield Mistake(
        task, "sizes-compared",
        {difference: "predicted**2 - target**2"},
        title=Text("Sizes in place of roots", "比较的是宽高而不是平方根"),
        hint=Text(
            "You square the prediction and compare plain sizes, so an error costs a small box no "
            "more than a large one. Compare the roots.",
            "你把预测值平方之后比较了宽高本身，同样的偏差在小框上就不再更重。应当比较平方根。",
        ),
    )
    yield from list_box_term_mistakes(task)


def list_object_mistakes() -> Iterator[Mistake]:
    task = "object_loss"
    yield shared.create_weight_mistake(task, "1", "5", NO_WEIGHT)
    yield shared.create_channel_mistake(task, {"4:5]": "0:1]"}, {"4:5]": "3:4]"})
    yield shared.create_unit_confidence_mistake(task)
    yield Mistake(
        task, "iou-as-weight",
        {"predicted - target": "predicted * target - 1"},
        {"ops.square(predicted - target)": "target * ops.square(predicted - 1)"},
        title=Text("The IoU is a factor", "把 IoU 当成了系数"),
        hint=Text(
            "You multiply by the IoU and aim for 1. The IoU is itself the confidence's target.",
            "你把 IoU 当作系数乘了上去，目标值用的是 1。IoU 本身就是置信度的目标值。",
        ),
    )
    yield from list_box_term_mistakes(task)


def list_background_mistakes() -> Iterator[Mistake]:
    task = "no_object_loss"
    yield shared.create_weight_mistake(task, "0.5", "1", Text(
        "The weight λ_noobj is missing: your result is twice what it should be.",
        "漏掉了权重 λ_noobj：结果是应有值的两倍。",
    ))
    yield shared.create_weight_mistake(task, "0.5", "0.25", Text(
        "λ_noobj counts twice, as when it stands inside the square.",
        "λ_noobj 乘了两次，把它放进平方里就会这样。",
    ))
    yield shared.create_channel_mistake(task, {"4:5]": "0:1]"}, {"4:5]": "3:4]"})
    yield Mistake(
        task, "empty-cells-only",
        {"1 - object_mask": "1 - ops.max(object_mask, axis=3, keepdims=True)"},
        title=Text("Only empty cells count", "只计入了没有物体的网格"),
        hint=Text(
            "You skip every cell that holds an object. Its boxes that are not responsible count "
            "as background too.",
            "你跳过了所有含有物体的网格。这些网格里不负责物体的框同样算作背景。",
        ),
    )
    yield Mistake(
        task, "target-is-one",
        {"square(predicted)": "square(1 - predicted)"},
        title=Text("The background's target is 1", "背景的目标值成了 1"),
        hint=Text(
            "You push the background's confidence towards 1. A box without an object should say 0.",
            "你把背景的置信度推向了 1。没有物体的框应当输出 0。",
        ),
    )
    yield from shared.list_background_mask_mistakes(task)
    yield from list_linear_output_mistakes(task, "pred_boxes")


def list_class_mistakes() -> Iterator[Mistake]:
    task, cell = "class_loss", "ops.max(object_mask, axis=3)"
    yield shared.create_weight_mistake(task, "1", "5", NO_WEIGHT)
    yield Mistake(
        task, "first-box-only",
        {cell: "object_mask[..., 0, :]"},
        {cell: "object_mask[..., -1, :]"},
        {cell: "ops.max(object_mask[..., :2, :], axis=3)"},
        title=Text("Some boxes' objects are missed", "漏掉了部分框负责的物体"),
        hint=Text(
            "You look for the object in only some of a cell's boxes. Any of the B boxes may be "
            "the responsible one, and B varies.",
            "你只在网格的部分框里找物体。B 个框中的任何一个都可能负责物体，而且 B 会变。",
        ),
    )
    yield Mistake(
        task, "once-for-each-box",
        {cell: f"{cell} * object_mask.shape[3]"},
        title=Text("Counted once for each box", "每个框都算了一遍"),
        hint=Text(
            "Your result is B times too large. The classes belong to the cell, and count once.",
            "结果是应有值的 B 倍。类别属于网格，每个网格只算一次。",
        ),
    )
    yield Mistake(
        task, "mean-over-boxes",
        {cell: "ops.average(object_mask, axis=3)"},
        title=Text("The mask is averaged over the boxes", "对掩码按框取了平均"),
        hint=Text(
            "Your result is divided by B. A cell counts in full if any of its boxes is responsible.",
            "结果除以了 B。只要有一个框负责物体，这个网格就要完整地计入。",
        ),
    )
    yield Mistake(
        task, "softmax",
        {"= pred_classes": "= ops.softmax(pred_classes)"},
        title=Text("A softmax on the scores", "对得分做了 softmax"),
        hint=Text(
            "You apply a softmax, as v2 does. The class scores of v1 are compared as they are.",
            "你像 v2 那样做了 softmax。v1 的类别得分直接参与比较。",
        ),
    )
    yield from shared.list_class_score_mistakes(task, "pred_classes")
    yield from shared.list_object_mask_mistakes(task, "has_object")
    yield from list_linear_output_mistakes(task, "pred_classes")


MISTAKES = [
    *list_centre_mistakes(),
    *list_size_mistakes(),
    *list_object_mistakes(),
    *list_background_mistakes(),
    *list_class_mistakes(),
]
