"""Known mistakes in the YOLO v2 loss, as edits of `reference/yolo2.py`."""

from collections.abc import Iterator

from grader.authoring import Mistake, Text
from reference import squared_error_mistakes as shared

SIGMOID = "ops.sigmoid("


def list_sigmoid_mistakes(task: str, what: Text) -> Iterator[Mistake]:
    yield Mistake(
        task, "no-sigmoid",
        {SIGMOID: "("},
        title=Text("The sigmoid is missing", "漏掉了 sigmoid"),
        hint=Text(
            f"You use the raw output as the {what.en}. It is a logit, which must first be brought "
            "between 0 and 1.",
            f"你把原始输出直接当成了{what.zh}。它是 logit，要先变换到 0 和 1 之间。",
        ),
    )
    yield Mistake(
        task, "overflowing-sigmoid",
        {SIGMOID: "(lambda z: ops.exp(z) / (1 + ops.exp(z)))("},
        {SIGMOID: "(lambda z: 1 / (1 + ops.exp(-z)))("},
        title=Text("The sigmoid overflows", "sigmoid 溢出"),
        hint=Text("The exponential of a large logit overflows.", "很大的 logit 取指数会溢出。"),
        earns="partial",
    )


def list_confidence_mistakes(task: str, square: str, target: str) -> Iterator[Mistake]:
    yield shared.create_channel_mistake(task, {"4:5]": "0:1]"}, {"4:5]": "3:4]"}, {"4:5]": "5:6]"})
    yield Mistake(
        task, "cross-entropy",
        {square: f"K.binary_crossentropy({target}, raw_pred[..., 4:5], from_logits=True)"},
        title=Text("Cross-entropy for the confidence", "置信度用了交叉熵"),
        hint=Text(
            "You use cross-entropy, as v3 does. In v2 the confidence has a squared error.",
            "你像 v3 那样用了交叉熵。v2 的置信度使用平方误差。",
        ),
    )
    yield from list_sigmoid_mistakes(task, Text("confidence", "置信度"))


def list_box_mistakes(task: str) -> Iterator[Mistake]:
    size = "= raw_pred[..., 2:4]"
    yield shared.create_channel_mistake(task, {"2:4]": "3:5]"}, {"2:4]": "0:2]"})
    yield Mistake(
        task, "size-activated",
        {size: "= K.sigmoid(raw_pred[..., 2:4])"},
        {size: "= ops.exp(raw_pred[..., 2:4])"},
        title=Text("An activation on the size", "对宽高做了激活"),
        hint=Text(
            "You pass the size through a sigmoid or an exponential. It is compared as the "
            "logarithm that the network gives.",
            "你对宽高做了 sigmoid 或取了指数。宽高直接按网络给出的对数来比较。",
        ),
    )
    yield Mistake(
        task, "half-the-box",
        {"* error": "* error * [1, 1, 0, 0]"},
        {"* error": "* error * [0, 0, 1, 1]"},
        title=Text("Half of the box is left out", "只算了框的一半"),
        hint=Text(
            "Only two of the box's four numbers count. This term covers the centre and the size.",
            "框的四个数只计入了两个。这一项既包括中心点，也包括宽高。",
        ),
    )
    yield from list_sigmoid_mistakes(task, Text("centre", "中心点"))


def list_background_mistakes() -> Iterator[Mistake]:
    task, test = "no_object_loss", "best_iou <= 0.6"
    yield shared.create_weight_mistake(task, "1", "0.5", Text(
        "Your result is halved, as by v1's λ_noobj or YAD2K's half. Here the weight is 1.",
        "结果少了一半，像是乘了 v1 的 λ_noobj 或 YAD2K 的二分之一。这里的权重是 1。",
    ))
    yield Mistake(
        task, "nobody-spared",
        {"is_far * ": ""},
        title=Text("best_iou is not used", "没有用到 best_iou"),
        hint=Text(
            "Every background anchor counts in your result. One whose box overlaps an object well "
            "should be spared.",
            "所有背景先验框都被计入了。预测框与某个物体重叠很多的先验框应当不计。",
        ),
    )
    yield Mistake(
        task, "comparison-reversed",
        {test: "best_iou > 0.6"},
        title=Text("The wrong anchors are spared", "免去损失的先验框弄反了"),
        hint=Text(
            "You punish the anchors that overlap an object well, and spare the rest. The "
            "comparison is the wrong way round.",
            "你惩罚了与物体重叠很多的先验框，却放过了其余的。比较的方向反了。",
        ),
    )
    yield Mistake(
        task, "other-threshold",
        {test: "best_iou <= 0.5"},
        {test: "best_iou <= 0.7"},
        title=Text("Another threshold", "阈值不对"),
        hint=Text(
            "You spare anchors from another IoU than v2's threshold. See the docstring.",
            "免去损失的 IoU 阈值不是 v2 的那个。请看文档字符串。",
        ),
    )
    yield Mistake(
        task, "iou-as-weight",
        {test: "1 - best_iou"},
        title=Text("The IoU fades the loss", "损失随 IoU 逐渐变小"),
        hint=Text(
            "Your loss shrinks gradually as the IoU grows. An anchor counts in full or not at all.",
            "你的损失随 IoU 增大而逐渐变小。先验框要么完整计入，要么完全不计。",
        ),
    )
    yield from list_confidence_mistakes(task, "ops.square(predicted)", "0 * predicted")
    yield from shared.list_background_mask_mistakes(task)


def list_prior_mistakes() -> Iterator[Mistake]:
    task, test = "prior_loss", "seen < 12800"
    yield shared.create_weight_mistake(task, "0.01", "1", Text(
        "The weight λ_prior is missing: your pull is 100 times too strong.",
        "漏掉了权重 λ_prior：结果是应有值的 100 倍。",
    ))
    yield Mistake(
        task, "never-ends",
        {"is_early * ": ""},
        title=Text("The pull never ends", "先验损失一直不停"),
        hint=Text(
            "Your term stays on late in training. It is for the start only, and seen says how far "
            "training has come.",
            "训练后期这一项仍然起作用。它只用于训练初期，seen 表示已经训练了多少张图像。",
        ),
    )
    yield Mistake(
        task, "ends-late",
        {test: "seen <= 12800"},
        title=Text("Still on at 12800 images", "12800 张图像时仍未停止"),
        hint=Text(
            "Your term is still on when seen is exactly 12800. By then it is over.",
            "seen 恰好等于 12800 时，这一项仍然起作用。这时它应当已经停止。",
        ),
    )
    yield Mistake(
        task, "starts-late",
        {test: "seen >= 12800"},
        title=Text("On late in place of early", "起作用的时段反了"),
        hint=Text(
            "Your term is off at the start of training and on afterwards. It should be the "
            "reverse.",
            "这一项在训练初期不起作用，之后才起作用。应当正好相反。",
        ),
    )
    yield Mistake(
        task, "corner",
        {"centre - 0.5": "centre"},
        title=Text("Pulls towards the cell's corner", "拉向了网格的角"),
        hint=Text(
            "You pull the centre towards the corner of its cell. An anchor sits in the middle.",
            "你把中心点拉向了网格的角。先验框位于网格的正中。",
        ),
    )
    yield Mistake(
        task, "size-target",
        {"0.5, size]": "0.5, size - 1]"},
        {"0.5, size]": "0.5, size - 0.5]"},
        {"0.5, size]": "0.5, ops.exp(size) - 1]"},
        title=Text("The size has the wrong target", "宽高的目标不对"),
        hint=Text(
            "The size part is off. Compare logarithms: what is the log of the ratio when a box is "
            "exactly as large as its anchor?",
            "宽高部分不对。比较的是对数：框与先验框一样大时，两者之比的对数是多少？",
        ),
    )
    yield from list_box_mistakes(task)
    yield from shared.list_background_mask_mistakes(task)


def list_coordinate_mistakes() -> Iterator[Mistake]:
    task, area = "coord_loss", "true_wh[..., 0:1] * true_wh[..., 1:2]"
    yield shared.create_weight_mistake(task, "1", "5", Text(
        "You weight this term by 5, like v1's λ_coord. In v2 it is 1.",
        "这一项被乘了 5，就像 v1 的 λ_coord。v2 中它是 1。",
    ))
    yield Mistake(
        task, "no-scale",
        {"scale * ": ""},
        title=Text("The scale is missing", "漏掉了框的系数"),
        hint=Text(
            "Small and large boxes weigh the same, as in YAD2K. This level uses Darknet's scale, "
            "which comes from true_wh.",
            "大框和小框的权重一样了，YAD2K 就是这样。本关使用 Darknet 的系数，它由 true_wh 算出。",
        ),
    )
    yield Mistake(
        task, "scale-squared",
        {"scale * ": "scale**2 * "},
        title=Text("The scale counts twice", "框的系数乘了两次"),
        hint=Text(
            "The scale counts twice, as when it stands inside the square.",
            "框的系数乘了两次，把它放进平方里就会这样。",
        ),
    )
    yield Mistake(
        task, "scale-formula",
        {"scale = 2 - ": "scale = 1 - "},
        {area: "true_wh[..., 0:1] - true_wh[..., 1:2]"},
        {area: "raw_true_box[..., 2:3] * raw_true_box[..., 3:4]"},
        title=Text("The scale is wrong", "框的系数不对"),
        hint=Text(
            "Your scale is wrong. It depends on the share of the image that the true box covers: "
            "2 for none of it, and 1 for all of it.",
            "框的系数不对。它取决于真实框占图像面积的比例：比例为 0 时是 2，占满时是 1。",
        ),
    )
    yield Mistake(
        task, "size-as-fraction",
        {"= raw_true_box": "= ops.concatenate([raw_true_box[..., :2], true_wh], -1)"},
        title=Text("true_wh is the size's target", "把 true_wh 当成了宽高的目标"),
        hint=Text(
            "You compare a log size with a fraction of the image. true_wh serves the scale only.",
            "你拿宽高的对数去和占图像的比例比较了。true_wh 只用来计算框的系数。",
        ),
    )
    yield from list_box_mistakes(task)
    yield from shared.list_object_mask_mistakes(task)


def list_object_mistakes() -> Iterator[Mistake]:
    task = "object_loss"
    yield shared.create_weight_mistake(task, "5", "1", Text(
        "The weight λ_obj is missing: your result is a fifth of what it should be.",
        "漏掉了权重 λ_obj：结果只有应有值的五分之一。",
    ))
    yield shared.create_weight_mistake(task, "5", "25", Text(
        "λ_obj counts twice, as when it stands inside the square.",
        "λ_obj 乘了两次，把它放进平方里就会这样。",
    ))
    yield shared.create_unit_confidence_mistake(task)
    yield from list_confidence_mistakes(task, "ops.square(predicted - target)", "target")
    yield from shared.list_object_mask_mistakes(task)


def list_class_mistakes() -> Iterator[Mistake]:
    task, softmax = "class_loss", "ops.softmax("
    yield shared.create_channel_mistake(task, {"5:]": "4:-1]"}, {"5:]": ":-5]"})
    yield Mistake(
        task, "no-softmax",
        {softmax: "("},
        title=Text("The softmax is missing", "漏掉了 softmax"),
        hint=Text(
            "You compare raw outputs with the labels, as v1 does. In v2 they must first become "
            "probabilities that add up to 1.",
            "你像 v1 那样拿原始输出直接和标签比较了。v2 要先把它们变成总和为 1 的概率。",
        ),
    )
    yield Mistake(
        task, "sigmoid",
        {softmax: SIGMOID},
        title=Text("A sigmoid for each class", "对每个类别做了 sigmoid"),
        hint=Text(
            "Each class has its own sigmoid, as in v3. In v2 the classes compete, and their "
            "probabilities add up to 1.",
            "你像 v3 那样对每个类别单独做了 sigmoid。v2 的各类别相互竞争，概率之和为 1。",
        ),
    )
    yield Mistake(
        task, "softmax-span",
        {"5:])": "5:], axis=3)"},
        {"5:])": "5:], axis=1)"},
        {"raw_pred[..., 5:])": "raw_pred)[..., 5:]"},
        title=Text("The softmax spans the wrong numbers", "softmax 的范围不对"),
        hint=Text(
            "Your softmax runs over the wrong numbers. It should span one anchor's class "
            "channels, and nothing else.",
            "softmax 的范围不对。它应当只作用于同一个先验框的各个类别通道。",
        ),
    )
    yield Mistake(
        task, "overflowing-softmax",
        {softmax: "(lambda z: ops.exp(z) / K.sum(ops.exp(z), -1, True))("},
        title=Text("The softmax overflows", "softmax 溢出"),
        hint=Text("The exponential of a large logit overflows.", "很大的 logit 取指数会溢出。"),
        earns="partial",
    )
    yield from shared.list_class_score_mistakes(task, "ops.softmax(raw_pred[..., 5:])")
    yield from shared.list_object_mask_mistakes(task)


MISTAKES = [
    *list_background_mistakes(),
    *list_prior_mistakes(),
    *list_coordinate_mistakes(),
    *list_object_mistakes(),
    *list_class_mistakes(),
]
