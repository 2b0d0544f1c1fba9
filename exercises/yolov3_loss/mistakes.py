"""Known mistakes in the YOLOv3 loss, as edits of `reference/yolo3/loss_terms.py`.

The grader also tries every two of a task's mistakes together, so edits touch little text.
"""

from collections.abc import Iterator

from exercises.yolov3_loss.common_mistakes import (
    BCE,
    LOGITS,
    TOTAL,
    create_channel_mistake,
    list_box_scale_mistakes,
    list_cross_entropy_mistakes,
    list_mask_mistakes,
    list_reduction_mistakes,
)
from exercises.yolov3_loss.sum_mistakes import list_sum_mistakes
from grader.authoring import Mistake, Text


def list_centre_mistakes() -> Iterator[Mistake]:
    task = "xy_loss"
    yield create_channel_mistake(task, "0:2", "1:3", "2:4", "3:5")
    yield Mistake(
        task, "halved",
        {TOTAL: "0.5 * ops.sum("},
        title=Text("Half the expected value", "结果只有一半"),
        hint=Text(
            "Something halves your result. This term has no factor 0.5, and x and y "
            "are summed: keras.losses.binary_crossentropy averages over the last axis.",
            "结果被减半了。这一项没有系数 0.5，x 和 y 应当相加；"
            "keras.losses.binary_crossentropy 会对最后一维求平均。",
        ),
    )
    yield Mistake(
        task, "x-and-y-exchanged",
        {"[..., 0:2]": "[..., 0:2][..., ::-1]"},
        title=Text("x and y exchanged", "x 和 y 对调了"),
        hint=Text(
            "The predicted x is compared with the true y, and the reverse. Both are in the order "
            "x, y.",
            "预测的 x 与真实的 y 比较了，反之亦然。两者的顺序都是 x、y。",
        ),
    )
    yield Mistake(
        task, "sigmoid-on-target",
        {f"{BCE}raw_true_xy": f"{BCE}K.sigmoid(raw_true_xy)"},
        title=Text("Sigmoid on the target", "对真实值做了 sigmoid"),
        hint=Text(
            "You apply a sigmoid to raw_true_xy, which already lies between 0 and 1.",
            "你对 raw_true_xy 做了 sigmoid，而它本来就在 0 到 1 之间。",
        ),
    )
    yield from list_cross_entropy_mistakes(task, "raw_true_xy")
    yield from (*list_mask_mistakes(task), *list_box_scale_mistakes(task), *list_reduction_mistakes(task))


def list_size_mistakes() -> Iterator[Mistake]:
    task, difference = "wh_loss", "raw_true_wh - log_size"
    yield create_channel_mistake(task, "2:4", "0:2", "1:3", "3:5", "4:6")
    yield Mistake(
        task, "no-half",
        {"0.5 * ": ""},
        title=Text("The factor 0.5 is missing", "漏了系数 0.5"),
        hint=Text(
            "The factor of one half on the squared error is missing, which doubles the result.",
            "漏了平方误差前面的系数二分之一，结果因此大了一倍。",
        ),
    )
    yield Mistake(
        task, "half-twice",
        {"0.5 * ": "0.25 * "},
        title=Text("Half the expected value", "结果只有一半"),
        hint=Text(
            "Something halves your result. A factor 0.5 inside the square becomes a "
            "quarter, and a mean over w and h also halves it.",
            "结果被减半了。系数 0.5 放进平方里会变成四分之一；对 w 和 h 求平均也会减半。",
        ),
    )
    yield Mistake(
        task, "exp",
        {difference: "ops.exp(raw_true_wh) - ops.exp(log_size)"},
        {difference: "raw_true_wh - ops.exp(log_size)"},
        {difference: "ops.exp(raw_true_wh) - log_size"},
        title=Text("Sizes decoded with exp", "用 exp 解码了宽高"),
        hint=Text(
            "You decode a size with exp. Target and prediction are both in log space already, and "
            "are compared there.",
            "你用 exp 解码了宽高。真实值和预测值都已经在对数空间里，应当直接比较。",
        ),
    )
    yield Mistake(
        task, "sigmoid",
        {difference: "raw_true_wh - K.sigmoid(log_size)"},
        {difference: "K.sigmoid(raw_true_wh) - K.sigmoid(log_size)"},
        title=Text("Sigmoid on the sizes", "对宽高做了 sigmoid"),
        hint=Text(
            "You apply a sigmoid to the size channels. A log size can be any number, so it has no "
            "activation.",
            "你对宽高通道做了 sigmoid。宽高的对数可以取任意值，不需要激活函数。",
        ),
    )
    yield Mistake(
        task, "square-root",
        {difference: "ops.sqrt(ops.abs(raw_true_wh)) - ops.sqrt(ops.abs(log_size))"},
        {difference: "ops.exp(raw_true_wh / 2) - ops.exp(log_size / 2)"},
        {difference: " - ".join(f"K.sign({x}) * K.sqrt(K.abs({x}))" for x in difference.split(" - "))},
        title=Text("Square roots of the sizes", "对宽高开了平方"),
        hint=Text(
            "You compare square roots, as YOLOv1 did. YOLOv3 compares the log sizes as they are.",
            "你比较的是平方根，那是 YOLOv1 的做法。YOLOv3 直接比较宽高的对数。",
        ),
    )
    yield Mistake(
        task, "sum-not-difference",
        {difference: "raw_true_wh + log_size"},
        title=Text("Adds instead of subtracting", "把减法写成了加法"),
        hint=Text(
            "You square the sum of target and prediction. The error is their difference.",
            "你对真实值与预测值之和求了平方。误差应当是两者之差。",
        ),
    )
    yield Mistake(
        task, "absolute-error",
        {"ops.square(": "ops.abs("},
        title=Text("Absolute instead of squared error", "用了绝对误差而不是平方误差"),
        hint=Text(
            "You use the absolute error. This term squares the difference.",
            "你用的是绝对误差。这一项应当对差求平方。",
        ),
    )
    yield Mistake(
        task, "huber",
        {"ops.square(": "(lambda d: ops.where(abs(d) < 1, d * d, 2 * abs(d) - 1))("},
        title=Text("Huber instead of squared error", "用了 Huber 损失而不是平方误差"),
        hint=Text(
            "You use a Huber or smooth L1 loss. This term squares the difference, however large.",
            "你用的是 Huber（smooth L1）损失。无论差有多大，这一项都对它求平方。",
        ),
    )
    yield Mistake(
        task, "sum-before-square",
        {"ops.square(": "(lambda d: ops.square(ops.sum(d, -1, keepdims=True)))("},
        title=Text("Sums before squaring", "先求和再平方"),
        hint=Text(
            "You add the width's and the height's errors before squaring, so they can cancel. "
            "Square each on its own.",
            "你先把宽和高的误差加起来再平方，两者会相互抵消。应当分别求平方。",
        ),
    )
    yield Mistake(
        task, "square-misplaced",
        {"ops.square(": "("},
        {f"ops.square({difference})": "log_size - raw_true_wh"},
        {f"ops.square({difference})": "raw_true_wh**2 - log_size**2"},
        {f"ops.square({difference})": "log_size**2 - raw_true_wh**2"},
        {f"ops.square({difference})": "raw_true_wh - log_size**2"},
        title=Text("The difference is not squared", "没有对差求平方"),
        hint=Text(
            "The square is missing or misplaced. Subtract first, then square the whole difference.",
            "平方漏掉了或者位置不对。应当先相减，再对整个差求平方。",
        ),
    )
    yield Mistake(
        task, "cross-entropy",
        {f"ops.square({difference})": f"{BCE}raw_true_wh, log_size, from_logits=True)"},
        title=Text("Cross-entropy on the sizes", "对宽高用了交叉熵"),
        hint=Text(
            "You use cross-entropy, which is for targets between 0 and 1. Sizes take a squared "
            "error.",
            "你用了交叉熵，它只适用于 0 到 1 之间的真实值。宽高应当用平方误差。",
        ),
    )
    yield Mistake(
        task, "w-and-h-exchanged",
        {"[..., 2:4]": "[..., 2:4][..., ::-1]"},
        title=Text("Width and height exchanged", "宽和高对调了"),
        hint=Text(
            "The predicted width is compared with the true height, and the reverse. Both are in "
            "the order w, h.",
            "预测的宽与真实的高比较了，反之亦然。两者的顺序都是 w、h。",
        ),
    )
    yield Mistake(
        task, "log-of-exp",
        {difference: "raw_true_wh - ops.log(ops.exp(log_size))"},
        title=Text("Log of exp", "先 exp 再 log"),
        hint=Text("exp overflows on large logits.", "logits 很大时 exp 会溢出。"),
        earns="partial",
    )
    yield from (*list_mask_mistakes(task), *list_box_scale_mistakes(task), *list_reduction_mistakes(task))


def list_confidence_mistakes() -> Iterator[Mistake]:
    task, both = "confidence_loss", "objects + background"
    yield create_channel_mistake(task, "4:5", "0:1", "3:4", "5:6", "-1:")
    yield Mistake(
        task, "ignore-inverted",
        {"ignore_mask * ": "(1 - ignore_mask) * "},
        title=Text("ignore_mask is inverted", "ignore_mask 用反了"),
        hint=Text(
            "ignore_mask is inverted. Despite its name, 1 means that a background anchor counts.",
            "ignore_mask 用反了。虽然名字叫“忽略”，但 1 表示这个背景先验框要计入损失。",
        ),
    )
    yield Mistake(
        task, "no-ignore-mask",
        {"ignore_mask * ": ""},
        title=Text("ignore_mask is missing", "漏乘了 ignore_mask"),
        hint=Text(
            "Every background anchor counts in your result. Those whose ignore_mask is 0 should "
            "not.",
            "所有背景先验框都被计入了。ignore_mask 为 0 的不应计入。",
        ),
    )
    yield Mistake(
        task, "objects-ignored",
        {"objects = ": "objects = ignore_mask*"},
        title=Text("ignore_mask hides objects", "ignore_mask 遮住了物体"),
        hint=Text(
            "ignore_mask also switches off anchors with an object. It belongs to the background "
            "term only.",
            "ignore_mask 把有物体的先验框也遮住了。它只应作用于背景项。",
        ),
    )
    yield Mistake(
        task, "objects-twice",
        {"(1 - object_mask) * ": ""},
        title=Text("Objects also count as background", "物体又被算进了背景"),
        hint=Text(
            "Anchors with an object count twice, because your background term does not leave "
            "them out.",
            "有物体的先验框被算了两次，因为背景项没有把它们排除。",
        ),
    )
    yield Mistake(
        task, "objects-as-background",
        {both: "objects + background + object_mask * ignore_mask*ops.softplus(logits)"},
        title=Text("Objects also count as background", "物体又被算进了背景"),
        hint=Text(
            "Anchors with an object are also pushed towards 0, because your background term does "
            "not leave them out.",
            "有物体的先验框同时也被推向了 0，因为背景项没有把它们排除。",
        ),
    )
    yield Mistake(
        task, "object-term-unmasked",
        {"objects = object_mask * ": "objects = "},
        title=Text("The object term is not masked", "物体项没有乘掩码"),
        hint=Text(
            "Your object term also counts the background: object_mask is missing from it.",
            "物体项把背景也计入了：这一项漏乘了 object_mask。",
        ),
    )
    yield Mistake(
        task, "no-object-term",
        {both: "background"},
        title=Text("The object term is missing", "漏了物体项"),
        hint=Text(
            "Only the background counts in your result. The object term, for anchors with an "
            "object, is missing.",
            "结果只计入了背景，漏掉了有物体的先验框那一项。",
        ),
    )
    yield Mistake(
        task, "no-background-term",
        {both: "objects"},
        title=Text("The background term is missing", "漏了背景项"),
        hint=Text(
            "Only anchors with an object count in your result. The background term, which is the "
            "cross-entropy against a target of 0, is missing.",
            "结果只计入了有物体的先验框，漏掉了背景项，也就是真实值为 0 时的交叉熵。",
        ),
    )
    yield Mistake(
        task, "background-subtracted",
        {both: "objects - background"},
        title=Text("The background term is subtracted", "背景项被减掉了"),
        hint=Text(
            "The background term has the wrong sign. Cross-entropy is positive, and both terms "
            "are added.",
            "背景项的符号反了。交叉熵本身是正的，两项应当相加。",
        ),
    )
    yield Mistake(
        task, "lambda-noobj",
        {"background = ": "background = 0.5 * "},
        title=Text("Background weighted by 0.5", "背景项乘了 0.5"),
        hint=Text(
            "Your background term has half its weight, like YOLOv1's lambda_noobj. YOLOv3 has no "
            "such weight.",
            "背景项只有一半的权重，就像 YOLOv1 的 λ_noobj。YOLOv3 没有这个权重。",
        ),
    )
    yield Mistake(
        task, "lambda-obj",
        {"objects = ": "objects = 5 * "},
        title=Text("Objects weighted by 5", "物体项乘了 5"),
        hint=Text(
            "Your object term has 5 times its weight, like YOLOv2's lambda_obj. YOLOv3 has no "
            "such weight.",
            "物体项的权重是应有值的 5 倍，就像 YOLOv2 的 λ_obj。YOLOv3 没有这个权重。",
        ),
    )
    yield Mistake(
        task, "wrong-target",
        {f"{BCE}object_mask": f"{BCE}ignore_mask"},
        {both: f"objects + (1-object_mask) * ignore_mask*{BCE}ignore_mask, logits, True)"},
        title=Text("The background's target is not 0", "背景的真实值不是 0"),
        hint=Text(
            "Your cross-entropy pushes the background's confidence towards 1. The target is 1 "
            "for an object and 0 for the background; ignore_mask is a weight, not a target.",
            "交叉熵把背景的置信度推向了 1。有物体时真实值是 1，背景是 0；ignore_mask 是权重，不是真实值。",
        ),
    )
    yield Mistake(
        task, "one-term-without-logits",
        {"ignore_mask * error": "ignore_mask * K.binary_crossentropy(object_mask, logits)"},
        {"object_mask * error": "object_mask * K.binary_crossentropy(object_mask, logits)"},
        title=Text("Logits read as probabilities", "把 logits 当成了概率"),
        hint=Text(
            "One of your two cross-entropies reads the raw outputs as probabilities. They are "
            "logits in both terms.",
            "两个交叉熵中有一个把原始输出当成了概率。在两项里它们都是 logits。",
        ),
    )
    yield from list_cross_entropy_mistakes(task, "object_mask")
    yield from list_reduction_mistakes(task)


def list_class_mistakes() -> Iterator[Mistake]:
    task, call = "class_loss", f"{BCE}labels, {LOGITS}"
    yield create_channel_mistake(task, "5:", "4:-1", ":-5")
    yield Mistake(
        task, "softmax",
        {call: "-labels * ops.log_softmax(logits)"},
        {call: "K.binary_crossentropy(labels, K.softmax(logits))"},
        {call: "K.binary_crossentropy(labels, K.softmax(logits), from_logits=True)"},
        title=Text("Softmax over the classes", "对类别用了 softmax"),
        hint=Text(
            "You use a softmax, as categorical cross-entropy does, so the classes compete. YOLOv3 "
            "gives each class its own sigmoid and binary cross-entropy.",
            "你用了 softmax（多分类交叉熵也是如此），各类别会相互竞争。YOLOv3 对每个类别单独用 sigmoid 和二值交叉熵。",
        ),
    )
    yield Mistake(
        task, "class-mean",
        {TOTAL: "1 / labels.shape[-1] * ops.sum("},
        title=Text("Averages over the classes", "对类别求了平均"),
        hint=Text(
            "Your result is divided by the number of classes. They should be summed: "
            "keras.losses.binary_crossentropy averages over the last axis.",
            "结果除以了类别数。各类别应当相加；keras.losses.binary_crossentropy 会对最后一维求平均。",
        ),
    )
    yield Mistake(
        task, "one-label",
        {"= true_class_probs": "= K.one_hot(K.argmax(true_class_probs), raw_pred.shape[-1] - 5)"},
        title=Text("Keeps one label only", "只保留了一个标签"),
        hint=Text(
            "Only one label of each anchor counts, as after argmax or a one-hot encoding. An "
            "anchor can have two labels, so use true_class_probs as it is.",
            "每个先验框只有一个标签起作用，用了 argmax 或独热编码就会这样。先验框可以有两个标签，请直接使用 true_class_probs。",
        ),
    )
    yield Mistake(
        task, "fixed-class-count",
        *(
            {"= true_class_probs": f"= true_class_probs[..., :{n}]", "5:]": f"5:{5 + n}]"}
            for n in (20, 80)
        ),
        title=Text("A fixed number of classes", "类别数写死了"),
        hint=Text(
            "The later classes are cut off: the number of classes is hard-coded. It can be any.",
            "靠后的类别被截掉了：类别数写死了，而它可以是任意值。",
        ),
    )
    yield from list_cross_entropy_mistakes(task, "labels")
    yield from (*list_mask_mistakes(task), *list_reduction_mistakes(task))


MISTAKES = [
    *list_centre_mistakes(),
    *list_size_mistakes(),
    *list_confidence_mistakes(),
    *list_class_mistakes(),
    *list_sum_mistakes(),
]
