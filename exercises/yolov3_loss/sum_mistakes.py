"""Known mistakes in `loss_sum`."""

from collections.abc import Iterator

from grader.authoring import Mistake, Text

TERMS = {
    "centre": "xy_loss",
    "size": "wh_loss",
    "confidence": "confidence_loss",
    "classes": "class_loss",
}


def list_sum_mistakes() -> Iterator[Mistake]:
    task, scale, result = "loss_sum", "2 - truth[..., 2:3] * truth[..., 3:4]", "loss + layer_loss"
    for term, function in TERMS.items():
        yield Mistake(
            task, f"no-{function}",
            {f"{term} = ": f"{term} = 0 and "},
            title=Text(f"{function} is left out", f"漏了 {function}"),
            hint=Text(f"Your total leaves out {function}.", f"总损失里漏掉了 {function}。"),
        )
    yield Mistake(
        task, "overwrites",
        {result: "layer_loss"},
        title=Text("The running loss is overwritten", "覆盖了已累计的损失"),
        hint=Text(
            "The running loss of the previous layers is overwritten. Add this layer's terms to it.",
            "前面各层累计的 loss 被覆盖了。应当把本层的各项加上去。",
        ),
    )
    yield Mistake(
        task, "running-loss-twice",
        {result: "2 * loss + layer_loss"},
        title=Text("The running loss is added twice", "已累计的损失加了两次"),
        hint=Text(
            "The running loss counts twice, as when it stands on both sides of +=.",
            "已累计的 loss 被加了两次，它同时出现在 += 两边时就会这样。",
        ),
    )
    yield Mistake(
        task, "mf-twice",
        {"layer_loss = ": "layer_loss = 1 / mf * (", "+ classes\n": "+ classes)\n"},
        {result: f"({result}) / mf"},
        title=Text("Divides by the batch size twice", "除了两次批大小"),
        hint=Text(
            "You divide by the batch size twice. Each of the four terms already divides by mf.",
            "除了两次批大小。四项损失各自都已经除以 mf 了。",
        ),
    )
    yield Mistake(
        task, "terms-averaged",
        {result: "loss + layer_loss / 4"},
        title=Text("Averages the four terms", "对四项求了平均"),
        hint=Text(
            "You take the mean of the four terms. They are simply added.",
            "你对四项损失求了平均。它们应当直接相加。",
        ),
    )
    yield Mistake(
        task, "fixed-batch-size",
        *({"    truth = ": f"    mf = {n}.0\n    truth = "} for n in (1, 2)),
        title=Text("A fixed batch size", "批大小写死了"),
        hint=Text(
            "The terms are not divided by the real batch size: a fixed number stands in for mf.",
            "各项没有除以真实的批大小：mf 被一个固定的数代替了。",
        ),
    )
    yield Mistake(
        task, "lambda-coord",
        {"centre + size": "5 * (centre + size)"},
        title=Text("Box terms weighted by 5", "坐标项乘了 5"),
        hint=Text(
            "The centre and size terms have 5 times their weight, like YOLOv1's lambda_coord. "
            "YOLOv3 has no such weight.",
            "中心点和宽高两项的权重是应有值的 5 倍，就像 YOLOv1 的 λ_coord。YOLOv3 没有这个权重。",
        ),
    )
    yield Mistake(
        task, "scale-from-other-numbers",
        {scale: "2 - truth[..., 0:1] * truth[..., 1:2]"},
        {scale: "2 - truth[..., 2:3] * truth[..., 2:3]"},
        {scale: "2 - truth[..., 3:4] * truth[..., 4:5]"},
        {scale: "2 - raw_true_wh[..., 0:1] * raw_true_wh[..., 1:2]"},
        {scale: "2 - raw_pred[..., 2:3] * raw_pred[..., 3:4]"},
        title=Text("Box scale from the wrong numbers", "box_loss_scale 用错了数据"),
        hint=Text(
            "Your box_loss_scale is built from the wrong numbers. It needs the true box's width "
            "and height as fractions of the image, which are in y_true.",
            "box_loss_scale 用错了数据。它需要真实框相对于图像的宽和高，这两个值在 y_true 里。",
        ),
    )
    yield Mistake(
        task, "scale-formula",
        {scale: "1 - truth[..., 2:3] * truth[..., 3:4]"},
        {scale: "2 + truth[..., 2:3] * truth[..., 3:4]"},
        {scale: "truth[..., 2:3] * truth[..., 3:4]"},
        {scale: "(2 - truth[..., 2:3]) * truth[..., 3:4]"},
        {scale: "2 - truth[..., 2:3] - truth[..., 3:4]"},
        {scale: "2 - truth[..., 2:4]"},
        {scale: "1.0"},
        title=Text("Wrong formula for the box scale", "box_loss_scale 的公式不对"),
        hint=Text(
            "The formula of your box_loss_scale is wrong. It falls with the box's area, from 2 "
            "for a tiny box to 1 for one that fills the image.",
            "box_loss_scale 的公式不对。它随框的面积增大而减小：极小的框是 2，占满图像的框是 1。",
        ),
    )
    yield Mistake(
        task, "object-mask-source",
        {"object_mask = truth[..., 4:5]": "object_mask = raw_pred[..., 4:5]"},
        {"object_mask = truth[..., 4:5]": "object_mask = truth[..., 5:6]"},
        {"object_mask = truth[..., 4:5]": "object_mask = truth[..., 0:1]"},
        {"object_mask = truth[..., 4:5]": "object_mask = truth[..., 3:4]"},
        title=Text("object_mask from the wrong place", "object_mask 取错了"),
        hint=Text(
            "Your object_mask is not the channel of y_true that marks objects.",
            "object_mask 取的不是 y_true 中标记物体的那个通道。",
        ),
    )
    yield Mistake(
        task, "labels-source",
        {"= truth[..., 5:]": "= raw_pred[..., 5:]"},
        {"= truth[..., 5:]": "= truth[..., 4:-1]"},
        title=Text("Class labels from the wrong place", "类别标签取错了"),
        hint=Text(
            "Your true_class_probs are not the class channels of y_true.",
            "true_class_probs 取的不是 y_true 的类别通道。",
        ),
    )
    yield Mistake(
        task, "box-targets",
        {"raw_true_xy, mf": "raw_true_wh, mf ", "raw_true_wh, mf)": "raw_true_xy, mf)"},
        {"raw_true_xy, mf": "raw_true_wh, mf"},
        {"raw_true_wh, mf": "raw_true_xy, mf"},
        {"raw_true_xy, mf": "truth[..., 0:2], mf"},
        {"raw_true_wh, mf": "truth[..., 2:4], mf"},
        {"raw_true_xy, mf": "truth[..., 0:2], mf", "raw_true_wh, mf": "truth[..., 2:4], mf"},
        title=Text("A box term gets the wrong target", "坐标项传错了真实值"),
        hint=Text(
            "A box term gets the wrong target. Check which of raw_true_xy and raw_true_wh you "
            "pass to xy_loss and to wh_loss.",
            "坐标项传错了真实值。请检查传给 xy_loss 和 wh_loss 的分别是不是 raw_true_xy 和 raw_true_wh。",
        ),
    )
    yield Mistake(
        task, "confidence-masks",
        {"raw_pred, ignore_mask, mf": "raw_pred, 1 - ignore_mask, mf"},
        {"raw_pred, ignore_mask, mf": "raw_pred, object_mask, mf"},
        {"(object_mask, raw_pred, ignore_mask": "(ignore_mask, raw_pred, object_mask"},
        title=Text("confidence_loss gets the wrong masks", "confidence_loss 传错了掩码"),
        hint=Text(
            "confidence_loss gets the wrong masks. Pass object_mask and ignore_mask unchanged, in "
            "the order of its parameters.",
            "confidence_loss 传错了掩码。请按形参的顺序原样传入 object_mask 和 ignore_mask。",
        ),
    )
    yield Mistake(
        task, "skips-empty-layers",
        {"    centre = ": "    if not ops.any(object_mask):\n        return loss\n    centre  = "},
        title=Text("Skips a layer without objects", "跳过了没有物体的层"),
        hint=Text(
            "A layer without objects adds nothing in your answer. Its background still has a "
            "confidence loss.",
            "没有物体的层被跳过了，但它的背景仍然有置信度损失。",
        ),
    )
    yield Mistake(
        task, "fixed-layer",
        {"y_true[l]": "y_true[0]"},
        {"y_true[l]": "y_true[-1]"},
        title=Text("A fixed layer", "层号写死了"),
        hint=Text("Take the targets of layer l.", "应当取第 l 层的真实值。"),
    )
    yield Mistake(
        task, "running-loss-as-float",
        {result: "float(loss) + layer_loss"},
        title=Text("The running loss loses its gradient", "已累计的损失丢了梯度"),
        hint=Text("float() cuts the gradient off.", "float() 会切断梯度。"),
        earns="partial",
    )
