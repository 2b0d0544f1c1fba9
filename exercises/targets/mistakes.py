"""Known mistakes in building the targets, as edits of `reference/yolo3/targets.py`."""

from collections.abc import Iterator

from grader.authoring import Mistake, Text


def list_centre_mistakes() -> Iterator[Mistake]:
    task, middle = "centres_and_sizes", "(top_left + bottom_right) // 2"
    yield Mistake(
        task, "centre-not-floored",
        {"// 2": "/ 2"},
        {middle: "np.round((top_left + bottom_right) / 2)"},
        {middle: "np.ceil((top_left + bottom_right) / 2)"},
        title=Text("The centre is not rounded down", "中心点没有向下取整"),
        hint=Text(
            "Your centres differ where a box has an odd width or height. They are rounded down to "
            "whole pixels.",
            "框的宽或高为奇数时，中心点不对。中心点应当向下取整到整像素。",
        ),
    )
    yield Mistake(
        task, "corner-for-centre",
        {middle: "top_left"},
        title=Text("Returns a corner for the centre", "把角点当成了中心点"),
        hint=Text(
            "Your x and y are the top left corner. They should lie midway between the corners.",
            "你的 x 和 y 是左上角，而它们应当位于两个角点的正中间。",
        ),
    )
    yield Mistake(
        task, "half-size-for-centre",
        {middle: "(bottom_right - top_left) // 2"},
        title=Text("The centre is measured from the box", "中心点是相对于框算的"),
        hint=Text(
            "Your x and y are half the width and height, which is the centre as seen from the "
            "box's own corner. Measure it from the image's corner.",
            "你的 x 和 y 是宽高的一半，这是相对于框自身角点的位置。应当从图像的左上角量起。",
        ),
    )
    yield Mistake(
        task, "plus-one",
        {"sizes = bottom_right - top_left": "sizes = bottom_right - top_left + 1"},
        title=Text("Adds a pixel to each side", "宽高多加了 1"),
        hint=Text(
            "Your widths and heights are 1 too large, which also gives padding a size.",
            "宽和高都多了 1，连填充行也因此有了大小。",
        ),
    )
    yield Mistake(
        task, "corner-overwritten",
        {"[centres, sizes]": "[centres, bottom_right - centres]"},
        title=Text("The size is measured from the centre", "宽高是从中心点量起的"),
        hint=Text(
            "Your sizes reach from the centre to the far corner. This happens when the centre is "
            "written over the first corner before the size is taken: a slice is no copy.",
            "你的宽高是从中心点到右下角的距离。先用中心点覆盖了左上角再算宽高就会这样：切片并不是副本。",
        ),
    )


def list_anchor_mistakes() -> Iterator[Mistake]:
    task, score = "best_anchors", "overlap / union"
    yield Mistake(
        task, "worst-anchor",
        {"np.argmax": "np.argmin"},
        title=Text("Picks the worst anchor", "选了最差的先验框"),
        hint=Text(
            "You pick the anchor with the lowest IoU. The best has the highest.",
            "你选的是 IoU 最小的先验框，最佳先验框的 IoU 应当最大。",
        ),
    )
    yield Mistake(
        task, "largest-overlap",
        {score: "overlap"},
        {score: "overlap / anchors.prod(-1)"},
        title=Text("The overlap is not divided by the union", "交集没有除以并集"),
        hint=Text(
            "You rank the anchors by their overlap without the union, so a far too large or too "
            "small anchor can win.",
            "比较先验框时只用了交集而没有除以并集，过大或过小的先验框也会因此胜出。",
        ),
    )
    yield Mistake(
        task, "pixel-distance",
        {score: "-np.square(sizes - anchors).sum(-1)"},
        {score: "-np.abs(sizes - anchors).sum(-1)"},
        title=Text("Picks the nearest size in pixels", "按像素差选择先验框"),
        hint=Text(
            "You pick the anchor whose sides differ by the fewest pixels. The measure is IoU.",
            "你选的是边长像素差最小的先验框，而标准应当是 IoU。",
        ),
    )
    yield Mistake(
        task, "area-only",
        {"np.minimum(sizes, anchors).prod(axis=-1)": "np.minimum(sizes.prod(-1), anchors.prod(-1))"},
        {score: "-np.abs(sizes.prod(-1) - anchors.prod(-1))"},
        title=Text("Compares areas, not shapes", "只比较了面积"),
        hint=Text(
            "You compare areas only, so a tall box can get a wide anchor. The overlap depends on "
            "the widths and the heights separately.",
            "你只比较了面积，高的框也可能分到扁的先验框。交集要由宽和高分别求出。",
        ),
    )
    yield Mistake(
        task, "sides-swapped",
        {"np.newaxis, :]": "np.newaxis, ::-1]"},
        title=Text("Widths are compared with heights", "拿宽和高作了比较"),
        hint=Text(
            "You compare widths with heights. Sizes and anchors both have the width first.",
            "你拿宽和高作了比较。框和先验框都是宽在前、高在后。",
        ),
    )


def list_cell_mistakes() -> Iterator[Mistake]:
    task, index, clamp = "grid_cells", "(centres_yx // stride)", "np.minimum(cells, last_cell)"
    yield Mistake(
        task, "column-first",
        {"centres[..., ::-1]": "centres", clamp: "cells"},
        title=Text("Row and column are swapped", "行和列写反了"),
        hint=Text(
            "You return the column first. The row comes first, and it follows from y.",
            "你把列号放在了前面。应当先放行号，而行号由 y 决定。",
        ),
    )
    yield Mistake(
        task, "not-rounded-down",
        *(
            {index: f"np.{way}(centres_yx / stride)", clamp: "cells"}
            for way in ("round", "ceil")
        ),
        title=Text("The index is not rounded down", "下标没有向下取整"),
        hint=Text(
            "You round up or to the nearest. A centre belongs to its cell all the way to the next "
            "edge, so round down.",
            "你用了向上取整或四舍五入。中心点在到达下一条边之前都属于当前格子，所以要向下取整。",
        ),
    )
    yield Mistake(
        task, "divided-by-cell-count",
        {index: "(centres_yx // (np.array(input_shape) // stride))", clamp: "cells"},
        title=Text("Divides by the number of cells", "除以了格子的个数"),
        hint=Text(
            "You divide by the number of cells along a side, where the size of one cell belongs.",
            "你除以的是一条边上格子的个数，而应当是一个格子的边长。",
        ),
    )
    yield Mistake(
        task, "fixed-stride",
        {index: "(centres_yx // 32)"},
        title=Text("The stride is always 32", "步长写死成了 32"),
        hint=Text(
            "Your cells are always 32 pixels wide. Each layer has its own stride.",
            "你的格子边长总是 32 像素，但每一层的步长各不相同。",
        ),
    )


def list_layer_mistakes() -> Iterator[Mistake]:
    task, sides = "layer_targets", "[width, height, width, height]"
    yield Mistake(
        task, "padding-as-object",
        {"boxes[..., 2] > 0": "boxes[..., 2] >= 0"},
        title=Text("Padding becomes an object", "把填充当成了物体"),
        hint=Text(
            "Rows of padding become an object in the top left cell. Leave out boxes without a size.",
            "填充行变成了左上角格子里的一个物体。请跳过没有大小的框。",
        ),
    )
    yield Mistake(
        task, "real-boxes-dropped",
        {"boxes[..., 2] > 0": "classes > 0"},
        {"boxes[..., 2] > 0": "boxes[..., 0] > 0"},
        {"boxes[..., 2] > 0": "boxes[..., 1] > 0"},
        {"boxes[..., 2] > 0": "boxes[..., 2] > 1"},
        {"boxes[..., 2] > 0": "boxes[..., 3] > 1"},
        title=Text("Real boxes are taken for padding", "把真实框当成了填充"),
        hint=Text(
            "You skip some real boxes as padding. A real box may have class 0, or its centre at 0. "
            "Its size may be 1, but is never 0.",
            "有些真实框被当成填充跳过了。真实框的类别可以是 0，中心坐标也可以是 0，宽高可以是 1，但不会是 0。",
        ),
    )
    yield Mistake(
        task, "left-in-pixels",
        {f"boxes / {sides}": "boxes"},
        {sides: "[width, height, 1, 1]"},
        {sides: "stride"},
        title=Text("Boxes are not fractions of the image", "坐标没有按图像归一化"),
        hint=Text(
            "Your boxes are in the right places, but measured in pixels or cells. All four numbers "
            "are fractions of the image.",
            "框放的位置是对的，但单位是像素或格子。四个数都应当是相对于整幅图像的比例。",
        ),
    )
    yield Mistake(
        task, "image-sides-swapped",
        {sides: "[height, width, height, width]"},
        {sides: "height"},
        {sides: "width"},
        title=Text("Divides by the wrong side of the image", "除错了图像的边"),
        hint=Text(
            "You divide by the wrong side of the image, which shows unless it is square. "
            "input_shape has the height first, whereas a box has x and the width first.",
            "你除错了图像的边，图像不是正方形时就会出错。input_shape 是高在前，而框是 x 和宽在前。",
        ),
    )
    yield Mistake(
        task, "offset-in-cell",
        {"= fractions[image, box]": "= [*boxes[image, box, :2] / stride % 1, *fractions[image, box, 2:]]"},
        title=Text("The centre is measured within its cell", "中心点是相对于格子算的"),
        hint=Text(
            "You store the centre's place within its cell. That comes in the next level: here it "
            "is a fraction of the whole image.",
            "你存的是中心点在格子内的位置，那是下一关的内容。这里应当存它相对于整幅图像的比例。",
        ),
    )
    yield Mistake(
        task, "every-box-in-layer",
        {" & np.isin(best, mask)": "", "mask.index(best[image, box])": "best[image, box] % 3"},
        title=Text("Other layers' boxes are included", "写入了其他层的框"),
        hint=Text(
            "You write every box into this layer. It takes only those whose best anchor is in mask.",
            "所有的框都被写进了这一层。本层只接收最佳先验框在 mask 中的框。",
        ),
    )
    yield Mistake(
        task, "slot-by-remainder",
        {"mask.index(best[image, box])": "best[image, box] % 3"},
        title=Text("The anchor's place ignores mask", "先验框的位置没有按 mask 确定"),
        hint=Text(
            "You assume that mask starts at a multiple of 3, which in tiny YOLO it need not. Look "
            "up where the anchor stands in mask.",
            "你假定了 mask 从 3 的倍数开始，但 tiny YOLO 并非如此。请查找先验框在 mask 中的位置。",
        ),
    )
    yield Mistake(
        task, "no-object-flag",
        {"target[4] = 1": "pass"},
        title=Text("The object channel stays 0", "没有标记有物体"),
        hint=Text(
            "Channel 4 stays 0, so the loss would see no objects.",
            "第 4 个通道（从 0 数起）始终是 0，损失函数会认为没有任何物体。",
        ),
    )
    yield Mistake(
        task, "class-channel",
        {"5 + classes[image, box]": "4 + classes[image, box]"},
        {"5 + classes[image, box]": "classes[image, box]"},
        {"target[5 + classes[image, box]] = 1": "target[5] = classes[image, box]"},
        title=Text("The class is in the wrong channel", "类别写错了通道"),
        hint=Text(
            "The class lands in the wrong channel. Each class has its own, after the box's four "
            "and the object's one.",
            "类别写错了通道。每个类别各占一个通道，排在框的四个通道和物体标记之后。",
        ),
    )
    yield Mistake(
        task, "second-label-lost",
        {"target[0:4] = ": "target[5:] = 0; target[0:4] = "},
        title=Text("A second label erases the first", "第二个标签覆盖了第一个"),
        hint=Text(
            "An object with two classes keeps only the later one. Set a class without clearing "
            "the others.",
            "有两个类别的物体只留下了后一个。设置某个类别时不要清除其他类别。",
        ),
    )
    yield Mistake(
        task, "shared-place",
        {"= fractions[image, box]": "= target[0:4] if target[4] else fractions[image, box]"},
        {"target[0:4] = ": "if target[4]: continue\n        target[0:4] = "},
        {"target[0:4] = ": "target[0:4] += "},
        {"= fractions[image, box]": "= np.maximum(target[0:4], fractions[image, box])"},
        title=Text("Two boxes in one place", "两个框落在同一位置"),
        hint=Text(
            "You go wrong where two rows share a cell and an anchor. The later one gives the "
            "place and the size, and both set their class.",
            "两行落在同一格子的同一先验框上时，你的结果不对。位置和大小取靠后的一行，两行的类别都要置 1。",
        ),
    )
    yield Mistake(
        task, "stops-early",
        {"is_real & np.isin(best, mask)": "np.cumprod(is_real & np.isin(best, mask), axis=1)"},
        {"boxes[..., 2] > 0": "(boxes[..., 2] > 0) & np.arange(boxes.shape[1])[::-1].astype(bool)"},
        title=Text("The loop stops early", "循环提前结束"),
        hint=Text(
            "An image's later boxes are missing. Go through all its rows: the last may be real, "
            "and another layer's box may come before one of this layer's.",
            "图像里靠后的框被漏掉了。请遍历所有的行：最后一行也可能是真实框，其他层的框之后也可能还有本层的框。",
        ),
    )


def list_pipeline_mistakes() -> Iterator[Mistake]:
    task, pairs = "preprocess_true_boxes", "zip(masks, STRIDES,"
    yield Mistake(
        task, "masks-reversed",
        {pairs: "zip(masks[::-1], STRIDES,"},
        title=Text("Anchors are paired with the wrong layers", "先验框与输出层配错了"),
        hint=Text(
            "The coarsest grid gets the smallest anchors from you. STRIDES and anchor_masks are "
            "in the same order already.",
            "最粗的网格分到了最小的先验框。STRIDES 和 anchor_masks 的顺序本来就是对应的。",
        ),
    )
    yield Mistake(
        task, "finest-first",
        {"strict=False)\n    ]": "strict=False)\n    ][::-1]"},
        title=Text("The layers are in reverse order", "各层的顺序反了"),
        hint=Text(
            "Your layers are right, but the finest comes first. Start with the coarsest.",
            "各层的内容是对的，但最细的网格排在了前面。应当从最粗的开始。",
        ),
    )
    yield Mistake(
        task, "best-in-each-layer",
        {"classes, best, mask": "classes, np.take(mask, best_anchors(boxes[..., 2:], anchors[mask])), mask"},
        title=Text("Every layer gets every box", "每一层都写入了所有的框"),
        hint=Text(
            "You choose a best anchor within each layer, so every box appears in all of them. "
            "Choose once, among all the anchors.",
            "你在每一层内部各选了一次最佳先验框，于是每个框在所有层都出现了。应当在全部先验框中只选一次。",
        ),
    )
    yield Mistake(
        task, "anchor-from-wrong-channels",
        {"best_anchors(boxes[..., 2:4]": "best_anchors(labelled[..., 2:4]"},
        {"best_anchors(boxes[..., 2:4]": "best_anchors(boxes[..., 0:2]"},
        title=Text("The anchor is chosen by position", "按位置而不是宽高选先验框"),
        hint=Text(
            "You choose the anchor by a corner or the centre. It depends on the width and height.",
            "你是按角点或中心点来选先验框的，而它只取决于宽和高。",
        ),
    )
    yield Mistake(
        task, "anchor-from-fractions",
        {"boxes[..., 2:4], np": "boxes[..., 2:4] / image_shape[::-1], np"},
        title=Text("Every box gets the smallest anchor", "所有框都分给了最小的先验框"),
        hint=Text(
            "Every box gets the smallest anchor, as when sizes in fractions of the image are "
            "compared with anchors in pixels.",
            "所有的框都分给了最小的先验框。拿归一化之后的宽高与以像素为单位的先验框比较就会这样。",
        ),
    )
    yield Mistake(
        task, "always-three-layers",
        {"count_layers(anchors)": "3"},
        title=Text("Always three layers", "层数写死成了 3"),
        hint=Text(
            "You always make three layers. Tiny YOLO's six anchors are for two.",
            "你总是生成 3 层，但 tiny YOLO 的 6 个先验框只对应 2 层。",
        ),
    )


MISTAKES = [
    *list_centre_mistakes(),
    *list_anchor_mistakes(),
    *list_cell_mistakes(),
    *list_layer_mistakes(),
    *list_pipeline_mistakes(),
]
