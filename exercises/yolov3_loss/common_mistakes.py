"""Known mistakes that several terms of the YOLOv3 loss share."""

from collections.abc import Iterator

from grader.authoring import Mistake, Text

BCE = "ops.binary_crossentropy("
LOGITS = "logits, from_logits=True)"
TOTAL = "ops.sum("
MASK = "(object_mask * "
SCALE = "box_loss_scale * "


def list_reduction_mistakes(task: str) -> Iterator[Mistake]:
    """Slips in the sum that ends every term."""
    yield Mistake(
        task, "mean",
        {TOTAL: "ops.mean("},
        {TOTAL: "mf * ops.mean("},
        title=Text("Averages instead of summing", "用了平均而不是求和"),
        hint=Text(
            "Your result is a mean over all the anchors. The term is a sum, which the last line "
            "already takes, so do not average.",
            "结果是对所有先验框求了平均。这一项应当求和，最后一行已经做了，不要再求平均。",
        ),
    )
    yield Mistake(
        task, "mf-twice",
        {") / mf": ") / mf / mf"},
        title=Text("Divides by the batch size twice", "除了两次批大小"),
        hint=Text(
            "Your result is divided by the batch size twice. The last line already divides by mf.",
            "结果除了两次批大小。最后一行已经除以 mf 了。",
        ),
    )
    yield Mistake(
        task, "no-mf",
        {") / mf": ")"},
        title=Text("Not divided by the batch size", "没有除以批大小"),
        hint=Text(
            "Your result is too large by the batch size: it is not divided by mf, or is "
            "multiplied by it again.",
            "结果大了批大小倍：没有除以 mf，或者又乘了一次。",
        ),
    )
    yield Mistake(
        task, "per-object",
        {") / mf": ") / mf / ops.maximum(ops.sum(object_mask), 1)"},
        {") / mf": ") / ops.maximum(ops.sum(object_mask), 1)"},
        title=Text("Averages over the objects", "按物体个数求了平均"),
        hint=Text(
            "Your result is divided by the number of objects. Sum over them; do not take the mean.",
            "结果除以了物体的个数。应当对物体求和，而不是求平均。",
        ),
    )
    yield Mistake(
        task, "numpy",
        {"= raw_pred[": "= raw_pred.numpy()["},
        title=Text("Leaves TensorFlow", "离开了 TensorFlow"),
        hint=Text("NumPy cuts the gradient off.", "NumPy 会切断梯度。"),
        earns="partial",
    )


def list_mask_mistakes(task: str) -> Iterator[Mistake]:
    """Slips in the terms that count objects only."""
    yield Mistake(
        task, "no-object-mask",
        {MASK: "("},
        title=Text("object_mask is missing", "漏乘了 object_mask"),
        hint=Text(
            "Background anchors count in your result. Only anchors with an object should, which "
            "is what object_mask is for.",
            "背景先验框也被计入了。只有负责物体的先验框才应计入，这正是 object_mask 的作用。",
        ),
    )
    yield Mistake(
        task, "object-mask-inverted",
        {MASK: "((1 - object_mask) * "},
        title=Text("object_mask is inverted", "object_mask 用反了"),
        hint=Text(
            "Your result counts the background and leaves out the objects: object_mask is "
            "inverted. It is 1 where there is an object.",
            "结果只计入了背景，漏掉了物体：object_mask 用反了。有物体的位置它才是 1。",
        ),
    )


def list_box_scale_mistakes(task: str) -> Iterator[Mistake]:
    yield Mistake(
        task, "no-box-scale",
        {SCALE: ""},
        title=Text("box_loss_scale is missing", "漏乘了 box_loss_scale"),
        hint=Text(
            "Small and large boxes weigh the same in your result: box_loss_scale is missing.",
            "大框和小框的权重一样了：漏乘了 box_loss_scale。",
        ),
    )
    yield Mistake(
        task, "box-scale-divides",
        {SCALE: "box_loss_scale**-1 * "},
        title=Text("Divides by box_loss_scale", "除以了 box_loss_scale"),
        hint=Text(
            "You divide by box_loss_scale, so small boxes weigh less. It is a factor.",
            "你除以了 box_loss_scale，小框的权重反而变小了。它是要乘上去的系数。",
        ),
    )
    yield Mistake(
        task, "box-scale-squared",
        {SCALE: "box_loss_scale**2 * "},
        title=Text("box_loss_scale counts twice", "box_loss_scale 乘了两次"),
        hint=Text(
            "box_loss_scale counts twice in your result, as when it stands inside a square.",
            "box_loss_scale 乘了两次，把它放进平方里就会这样。",
        ),
    )


def create_channel_mistake(task: str, right: str, *wrong: str) -> Mistake:
    return Mistake(
        task, "wrong-channels",
        *({f"[..., {right}]": f"[..., {other}]"} for other in wrong),
        title=Text("Reads the wrong channels", "读错了通道"),
        hint=Text(
            "Your slice of raw_pred takes the wrong channels. They come in the order x, y, w, h, "
            "confidence, classes; they count from 0, and a slice stops before its end index.",
            "raw_pred 的切片取错了通道。通道依次是 x、y、w、h、置信度和各类别，下标从 0 开始，切片不含终点。",
        ),
    )


def list_cross_entropy_mistakes(task: str, target: str) -> Iterator[Mistake]:
    """Slips in the three terms that use binary cross-entropy."""
    call = f"{BCE}{target}, {LOGITS}"
    yield Mistake(
        task, "no-from-logits",
        {call: f"K.binary_crossentropy({target}, logits)"},
        {call: f"{BCE}{target}, logits)"},
        title=Text("Logits read as probabilities", "把 logits 当成了概率"),
        hint=Text(
            "Your cross-entropy reads the raw outputs as probabilities, but they are logits: no "
            "sigmoid has been applied yet. Tell it so.",
            "交叉熵把原始输出当成了概率，但它们是还没有经过 sigmoid 的 logits。需要把这一点告诉交叉熵函数。",
        ),
    )
    yield Mistake(
        task, "sigmoid-twice",
        {call: f"K.binary_crossentropy({target}, K.sigmoid(logits), from_logits=True)"},
        title=Text("Sigmoid applied twice", "做了两次 sigmoid"),
        hint=Text(
            "The sigmoid is applied twice. Cross-entropy on logits has one built in, so it needs "
            "the raw outputs.",
            "sigmoid 做了两次。基于 logits 的交叉熵内部已经包含 sigmoid，应当传入原始输出。",
        ),
    )
    yield Mistake(
        task, "swapped",
        {call: f"K.binary_crossentropy(logits, {target}, from_logits=True)"},
        {call: f"K.binary_crossentropy(logits, {target})"},
        {call: f"K.binary_crossentropy(K.sigmoid(logits), {target})"},
        {call: f"K.binary_crossentropy(K.sigmoid(logits), {target}, from_logits=True)"},
        title=Text("Target and prediction swapped", "真实值和预测值写反了"),
        hint=Text(
            "The target and the prediction are swapped. Cross-entropy is not symmetric, so check "
            "the order of its arguments.",
            "真实值和预测值写反了。交叉熵不是对称的，请检查参数的顺序。",
        ),
    )
    yield Mistake(
        task, "squared-error",
        *(
            {call: f"{half}ops.square({target} - {prediction})"}
            for half in ("", "0.5 * ")
            for prediction in ("K.sigmoid(logits)", "logits")
        ),
        title=Text("Squared error instead of cross-entropy", "用了平方误差而不是交叉熵"),
        hint=Text(
            "You use a squared error, as YOLOv1 and v2 did. In YOLOv3 this term is a binary "
            "cross-entropy.",
            "你用的是平方误差，那是 YOLOv1 和 v2 的做法。YOLOv3 的这一项用二值交叉熵。",
        ),
    )
    yield Mistake(
        task, "absolute-error",
        {call: f"ops.abs({target} - K.sigmoid(logits))"},
        {call: f"ops.abs({target} - logits)"},
        title=Text("Absolute error instead of cross-entropy", "用了绝对误差而不是交叉熵"),
        hint=Text(
            "You use the absolute error. This term is a binary cross-entropy.",
            "你用的是绝对误差。这一项应当用二值交叉熵。",
        ),
    )
    if target != "object_mask":  # There it cannot be told from a missing background term.
        yield Mistake(
            task, "half-of-cross-entropy",
            {call: f"{target} * ops.softplus(-logits)"},
            title=Text("Half of the cross-entropy is missing", "交叉熵少了一半"),
            hint=Text(
                "Your cross-entropy has only the part for a target of 1. The other part, weighted by "
                "one minus the target, is missing.",
                "交叉熵只写了真实值为 1 的那一部分，漏掉了以“1 减真实值”为权重的另一部分。",
            ),
        )
    yield Mistake(
        task, "target-flipped",
        {call: f"{BCE}1 - {target}, {LOGITS}"},
        title=Text("Targets 0 and 1 exchanged", "真实值的 0 和 1 反了"),
        hint=Text(
            "Your cross-entropy rewards the opposite of the target: its two parts are exchanged, "
            "or the logits have the wrong sign.",
            "交叉熵奖励的是与真实值相反的预测：两部分对调了，或者 logits 的符号反了。",
        ),
    )
    peak, product, tail = "ops.relu(logits)", f"logits * {target}", "ops.softplus(-ops.abs(logits))"
    yield Mistake(
        task, "stable-form-sign",
        {call: f"{peak} + {product} + {tail}"},
        {call: f"{peak} - {product} - {tail}"},
        {call: f"{peak} - {product} + ops.softplus(ops.abs(logits))"},
        title=Text("A wrong sign in the stable formula", "稳定形式里有符号写错"),
        hint=Text(
            "Your hand-written cross-entropy has a wrong sign. Compare each plus and minus with "
            "the lesson's stable form.",
            "手写的交叉熵里有一处符号写错了。请把每个加减号与讲义中的稳定形式对照。",
        ),
    )
    yield Mistake(
        task, "stable-form-part",
        {call: f"{peak} - {product} + ops.softplus(-logits)"},
        {call: f"{peak} - {product}"},
        {call: f"logits - {product} + {tail}"},
        {call: f"{tail} - {product}"},
        title=Text("A part of the stable formula is missing", "稳定形式少了一部分"),
        hint=Text(
            "Your hand-written cross-entropy lacks a piece of the stable form: the max, the "
            "absolute value or the log term.",
            "手写的交叉熵少了稳定形式中的一部分：max、绝对值或对数项。",
        ),
    )
    yield Mistake(
        task, "focal",
        *(
            {call: f"{weight}ops.square({target} - K.sigmoid(logits)) * {BCE}{target}, logits, True)"}
            for weight in ("", f"(0.75 - 0.5 * {target}) * ")
        ),
        title=Text("A focal weight", "多了 focal 权重"),
        hint=Text(
            "Your cross-entropy is weighted by the squared error, as in a focal loss. YOLOv3 "
            "uses the plain one.",
            "交叉熵被乘上了误差的平方，就像 focal loss 那样。YOLOv3 用的是普通的交叉熵。",
        ),
    )
    yield Mistake(
        task, "clipped",
        {call: f"K.binary_crossentropy({target}, K.sigmoid(logits))"},
        {call: f"ops.log(1 + ops.exp(logits)) - {target} * logits"},
        {call: f"ops.log(1 + ops.exp(-logits)) + (1 - {target}) * logits"},
        title=Text("Unstable cross-entropy", "交叉熵数值不稳定"),
        hint=Text("This clips or overflows on large logits.", "logits 很大时会被截断或溢出。"),
        earns="partial",
    )
