"""Known mistakes that the terms of `yolov1_loss` and `yolov2_loss` share.

Each term ends in `error = ops.square(...)` and `return ops.sum(MASK * error) / mf`.
"""

from collections.abc import Iterator

from grader.authoring import Edit, Mistake, Text


def list_common_mistakes(task: str) -> Iterator[Mistake]:
    """Slips in the square and in the sum."""
    yield Mistake(
        task,
        "absolute-error",
        {"ops.square(": "ops.abs("},
        title=Text("The error is not squared", "误差没有平方"),
        hint=Text(
            "You add up plain distances. Every term of this loss squares each difference.",
            "你累加的是距离本身。这个损失的每一项都要把差值平方。",
        ),
    )
    yield Mistake(
        task,
        "averaged",
        {"ops.sum(": "ops.mean("},
        {"ops.sum(": "mf * ops.mean("},
        title=Text("A mean in place of the sum", "把求和写成了平均"),
        hint=Text(
            "You average over all the elements. Leave one loss for each element, and the last "
            "line adds them up.",
            "你对所有元素取了平均。只需给出每个元素的损失，最后一行会把它们加起来。",
        ),
    )
    yield Mistake(
        task,
        "batch-size-twice",
        {") / mf": ") / mf / mf"},
        title=Text("Divided by mf twice", "除了两次 mf"),
        hint=Text(
            "The batch size divides your result twice. The line after the blank does it already.",
            "结果被批大小除了两次。空白后面的那一行已经除过了。",
        ),
    )
    yield Mistake(
        task,
        "gradient-stopped",
        {"* error": "* ops.stop_gradient(error)"},
        title=Text("The gradient is cut", "梯度被切断"),
        hint=Text("No gradient reaches the prediction.", "梯度传不到预测值。"),
        earns="partial",
    )


def list_object_mask_mistakes(task: str, mask: str = "object_mask") -> Iterator[Mistake]:
    """Slips in a term that counts objects only."""
    yield Mistake(
        task,
        "unmasked",
        {f"({mask} * ": "("},
        title=Text("The background counts too", "背景也被计入了"),
        hint=Text(
            "Places without an object add to your result. This term is for objects only, and "
            "object_mask says where they are.",
            "没有物体的位置也被计入了。这一项只针对物体，object_mask 标出了它们的位置。",
        ),
    )
    yield Mistake(
        task,
        "mask-inverted",
        {f"({mask} * ": f"((1 - {mask}) * "},
        title=Text("Only the background counts", "只计入了背景"),
        hint=Text(
            "Your mask is the wrong way round: it keeps the background and drops the objects.",
            "掩码用反了：留下了背景，去掉了物体。",
        ),
    )
    yield from list_common_mistakes(task)


def list_background_mask_mistakes(task: str) -> Iterator[Mistake]:
    """Slips in a term that leaves the objects out."""
    yield Mistake(
        task,
        "objects-count",
        {"1 - object_mask": "1.0"},
        title=Text("Responsible boxes count too", "负责物体的框也被计入了"),
        hint=Text(
            "Boxes that are responsible for an object add to your result. They have a target of "
            "their own, so this term must leave them out.",
            "负责物体的框也被计入了。它们另有自己的目标值，这一项应当把它们排除。",
        ),
    )
    yield Mistake(
        task,
        "mask-inverted",
        {"1 - object_mask": "object_mask"},
        title=Text("Only responsible boxes count", "只计入了负责物体的框"),
        hint=Text(
            "You count the boxes that are responsible for an object. This term is for the "
            "others, where object_mask is 0.",
            "你计入的是负责物体的框。这一项针对的是其余的框，也就是 object_mask 为 0 的位置。",
        ),
    )
    yield from list_common_mistakes(task)


def create_weight_mistake(task: str, right: str, wrong: str, hint: Text) -> Mistake:
    """The term is multiplied by `wrong` in place of `right`."""
    old = "* error" if right == "1" else f"* error * {right}"
    return Mistake(
        task,
        f"weight-{wrong}",
        {old: f"* error * {wrong}"},
        title=Text(f"A weight of {wrong}", f"权重成了 {wrong}"),
        hint=hint,
    )


def create_channel_mistake(task: str, *edits: Edit) -> Mistake:
    return Mistake(
        task,
        "other-channels",
        *edits,
        title=Text("The slice takes other channels", "切片取了别的通道"),
        hint=Text(
            "A slice takes channels that belong to another term. Count them from 0 in the order "
            "of the docstring, and remember that a slice leaves out its end.",
            "有一处切片取了属于其他项的通道。请按文档字符串里的顺序从 0 数起，并注意切片不含终点。",
        ),
    )


def create_unit_confidence_mistake(task: str) -> Mistake:
    return Mistake(
        task,
        "target-is-one",
        {"ops.stop_gradient(iou)": "1.0"},
        title=Text("The confidence's target is 1", "置信度的目标值成了 1"),
        hint=Text(
            "You push the confidence towards 1, as many ports do. Here it should say how well the "
            "box fits its object, so a poor box has a low target.",
            "你把置信度推向了 1，不少移植版本也是这样写的。本关的置信度要反映框与物体的吻合程度，框越差，目标值越低。",
        ),
    )


def list_class_score_mistakes(task: str, prediction: str) -> Iterator[Mistake]:
    """Slips in a class term whose probabilities are `prediction`."""
    yield Mistake(
        task,
        "true-class-only",
        {"error = ": "error = target * "},
        title=Text("Only the true class counts", "只计入了真实类别"),
        hint=Text(
            "Only the object's own class adds to your result. The other classes count too, with "
            "a target of 0.",
            "只有物体所属的类别被计入了。其他类别也要计入，它们的目标值是 0。",
        ),
    )
    yield Mistake(
        task,
        "class-mean",
        {"error = ": "error = 1 / target.shape[-1] * "},
        title=Text("A mean over the classes", "对类别取了平均"),
        hint=Text(
            "You divide by the number of classes, as a mean squared error does. Add them up.",
            "结果除以了类别数，均方误差函数就是这样算的。各类别的误差应当相加。",
        ),
    )
    yield Mistake(
        task,
        "cross-entropy",
        {"ops.square(predicted - target)": "-target * ops.log(ops.maximum(predicted, 1e-7))"},
        {"ops.square(predicted - target)": "K.binary_crossentropy(target, predicted)"},
        title=Text("Cross-entropy for the classes", "类别用了交叉熵"),
        hint=Text(
            "You use a cross-entropy, as a classifier would. This loss uses squared error, even "
            "for the classes.",
            "你像训练分类器那样用了交叉熵。这个损失连类别也使用平方误差。",
        ),
    )
    yield Mistake(
        task,
        "fixed-class-count",
        {
            f"= {prediction}": f"= {prediction}[..., :20]",
            "= true_classes": "= true_classes[..., :20]",
        },
        title=Text("Only 20 classes", "只算了 20 个类别"),
        hint=Text(
            "Classes after the 20th are left out. There can be any number of them.",
            "第 20 个之后的类别被漏掉了。类别数可以是任意值。",
        ),
    )
