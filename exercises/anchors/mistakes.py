"""Known mistakes in choosing anchors, as edits of `reference/yolo3/anchors.py`.

A wrong `kmeans` gives the numbers listed here only if it starts where the solution does. For any
other start, `accept.py` names the fault.
"""

from collections.abc import Iterator

from grader.authoring import Mistake, Text


def list_overlap_mistakes() -> Iterator[Mistake]:
    task = "wh_iou"
    yield Mistake(
        task, "overlap-counted-twice",
        {" - overlap": ""},
        title=Text("The union counts the overlap twice", "并集重复计算了交集"),
        hint=Text(
            "You divide by the sum of the two areas, which holds their overlap twice. Equal sizes "
            "get 0.5 from you, and should get 1.",
            "分母是两个面积之和，交集在里面算了两次。相同的尺寸在你这里得到 0.5，而应当是 1。",
        ),
    )
    yield Mistake(
        task, "larger-sides",
        {"np.minimum": "np.maximum"},
        title=Text("The overlap takes the longer sides", "交集取了较长的边"),
        hint=Text(
            "Your overlap is made of the longer width and the longer height. What two centred "
            "boxes share fits inside both.",
            "交集用了较大的宽和较大的高。中心重合的两个框，其交集应当同时位于两者之内。",
        ),
    )
    yield Mistake(
        task, "smaller-area",
        {"common.prod(axis=-1)": "np.minimum(sizes.prod(-1)[:, None], anchors.prod(-1))"},
        title=Text("Compares areas, not sides", "比较的是面积而不是边长"),
        hint=Text(
            "You take the smaller area as the overlap, which ignores the shapes. A wide box and a "
            "tall one share less than that: compare the widths and the heights separately.",
            "你把较小的面积当成了交集，没有考虑形状。一个扁框和一个高框的交集比这更小，宽和高要分别比较。",
        ),
    )
    yield Mistake(
        task, "enclosing-box",
        {"box_area + anchor_area - overlap": "np.maximum(sizes[:, None], anchors).prod(-1)"},
        title=Text("Divides by the enclosing box", "除以了外接框的面积"),
        hint=Text(
            "You divide by the box around both. When a wide box crosses a tall one, that includes "
            "four corners which neither covers.",
            "分母是同时包住两者的外接框。扁框与高框交叉时，外接框的四个角并不属于任何一方。",
        ),
    )
    yield Mistake(
        task, "over-one-area",
        {"overlap / union": "overlap / box_area"},
        {"overlap / union": "overlap / anchor_area"},
        title=Text("Divides by one area", "除以了单个面积"),
        hint=Text(
            "You divide by the area of the box or the anchor alone. The union is all that either "
            "covers.",
            "分母只是框或先验框一方的面积。并集是两者合起来覆盖的全部区域。",
        ),
    )
    yield Mistake(
        task, "distance",
        {"return iou": "return 1 - iou"},
        title=Text("Returns the distance", "返回了距离"),
        hint=Text(
            "You return one minus the IoU. That is the distance which kmeans needs, but this "
            "function returns the IoU itself.",
            "你返回的是 1 减去 IoU。那是 kmeans 要用的距离，本函数应当返回 IoU 本身。",
        ),
    )
    yield Mistake(
        task, "transposed",
        {"    return ": "    iou = iou.T\n    return "},
        title=Text("Rows and columns are swapped", "行和列反了"),
        hint=Text(
            "Your table has a row for each anchor. It should have a row for each box.",
            "结果的每一行对应一个先验框，而应当每一行对应一个框。",
        ),
    )


def list_average_mistakes() -> Iterator[Mistake]:
    task = "average_iou"
    yield Mistake(
        task, "all-pairs",
        {"iou.max(axis=1)": "iou"},
        title=Text("Averages over all the anchors", "对所有先验框求了平均"),
        hint=Text(
            "You average over every pair of box and anchor. Only each box's best anchor counts.",
            "你对所有“框与先验框”的组合求了平均。每个框只应计入它的最佳先验框。",
        ),
    )
    yield Mistake(
        task, "best-box-of-each-anchor",
        {"axis=1": "axis=0"},
        title=Text("The maximum runs over the boxes", "最大值取错了轴"),
        hint=Text(
            "You find the best box for each anchor. It should be the best anchor for each box: "
            "check the axis.",
            "你为每个先验框找了最佳的框，而应当为每个框找最佳的先验框。请检查取最大值的轴。",
        ),
    )
    yield Mistake(
        task, "worst-anchor",
        {"iou.max": "iou.min"},
        title=Text("Takes the worst anchor", "取了最差的先验框"),
        hint=Text(
            "You take each box's lowest IoU. The best anchor has the least distance, but the "
            "highest IoU.",
            "你取的是每个框最小的 IoU。最佳先验框的距离最小，IoU 却是最大的。",
        ),
    )
    yield Mistake(
        task, "index-for-value",
        {"iou.max": "iou.argmax"},
        title=Text("Averages the indices", "对下标求了平均"),
        hint=Text(
            "You average the best anchors' indices, not their IoUs.",
            "你求平均的是最佳先验框的下标，而不是它们的 IoU。",
        ),
    )
    yield Mistake(
        task, "not-divided-by-boxes",
        {"best.mean()": "best.sum()"},
        {"best.mean()": "best.sum() / len(anchors)"},
        title=Text("Not divided by the number of boxes", "没有除以框的个数"),
        hint=Text(
            "You add up the right IoUs, but do not divide by the number of boxes.",
            "相加的 IoU 是对的，但没有除以框的个数。",
        ),
    )


def list_clustering_mistakes() -> Iterator[Mistake]:
    task, distance = "kmeans", "1 - wh_iou(sizes, anchors)"
    yield Mistake(
        task, "pixel-distance",
        {distance: "np.square(sizes[:, None] - anchors).sum(-1)"},
        {distance: "np.abs(sizes[:, None] - anchors).sum(-1)"},
        title=Text("Measures the distance in pixels", "用像素差作为距离"),
        hint=Text(
            "You measure the distance in pixels, as Euclidean k-means does, which favours large "
            "boxes. The distance here is 1 − IoU.",
            "你像普通的 k-means 那样用像素差（如欧氏距离）来衡量远近，这会偏向大框。本题的距离是 1 − IoU。",
        ),
    )
    yield Mistake(
        task, "farthest-anchor",
        {"distance.argmin": "distance.argmax"},
        title=Text("Boxes go to the farthest anchor", "把框分给了最远的先验框"),
        hint=Text(
            "Each box goes to the anchor that fits it worst. The nearest anchor has the least "
            "distance, which is the highest IoU.",
            "每个框都分给了最不合适的先验框。最近的先验框距离最小，也就是 IoU 最大。",
        ),
    )
    yield Mistake(
        task, "stops-early",
        *({"MAX_ROUNDS": str(rounds)} for rounds in (1, 2)),
        title=Text("Stops too early", "过早停止迭代"),
        hint=Text(
            "You stop after a round or two, while boxes are still changing their anchors. Check "
            "the test that ends your loop, and the indentation of what follows it.",
            "只迭代了一两轮就停止了，此时仍有框在更换先验框。请检查循环的结束条件，以及其后语句的缩进。",
        ),
    )
    yield Mistake(
        task, "never-moved",
        {"previous).all()": "nearest).all()"},
        title=Text("The anchors never move", "先验框没有更新"),
        hint=Text(
            "You return the boxes that you started from. Does your loop stop before it moves the "
            "anchors, or lose the result?",
            "返回的就是初始的那几个框。循环是否在更新先验框之前就结束了，或者没有保存更新的结果？",
        ),
    )
    yield Mistake(
        task, "square-anchors",
        {"members.mean(axis=0)": "members.mean()"},
        title=Text("Widths and heights are averaged together", "宽和高混在一起求了平均"),
        hint=Text(
            "Your anchors are squares, because widths and heights are averaged together. Average "
            "over the boxes only.",
            "先验框都成了正方形，因为宽和高被混在一起求了平均。只应沿着框所在的那一维求平均。",
        ),
    )
    yield Mistake(
        task, "last-anchor-skipped",
        {"np.unique(nearest)": "np.unique(nearest)[:-1]"},
        title=Text("The last anchor never moves", "最后一个先验框没有更新"),
        hint=Text(
            "Your last anchor stays where it started. Check the range of your loop.",
            "最后一个先验框一直停在初始位置。请检查循环的范围。",
        ),
    )
    yield Mistake(
        task, "rounded",
        {"return anchors": "return anchors.round()"},
        {"return anchors": "return anchors.astype(int)"},
        title=Text("The anchors are rounded", "先验框被取整了"),
        hint=Text(
            "Your anchors are cut to whole numbers. Return them as they are.",
            "先验框被取成了整数。请原样返回。",
        ),
    )


def list_split_mistakes() -> Iterator[Mistake]:
    task, areas = "split_anchors", "anchors.prod(axis=-1)"
    yield Mistake(
        task, "not-sorted",
        {"anchors[np.argsort(areas)]": "anchors"},
        title=Text("The anchors are not sorted", "没有排序"),
        hint=Text(
            "You deal the anchors out in the order in which they came. k-means returns them in "
            "any order, so sort them first.",
            "你按输入的顺序直接分组了。k-means 返回的顺序是任意的，需要先排序。",
        ),
    )
    yield Mistake(
        task, "sorted-by-sides",
        *({areas: key} for key in ("anchors[:, 0]", "anchors[:, 1]", "anchors.sum(-1)")),
        {areas: "anchors.max(-1)"},
        title=Text("Sorted by length, not area", "按边长而不是面积排序"),
        hint=Text(
            "You rank the anchors by a side, or by the sum of the sides. Rank them by area: a long "
            "thin anchor can be a small one.",
            "你是按某条边或两边之和排序的。应当按面积排序：细长的先验框面积可能很小。",
        ),
    )
    yield Mistake(
        task, "columns-sorted-apart",
        {"anchors[np.argsort(areas)]": "np.sort(anchors, axis=0)"},
        title=Text("Widths and heights are sorted apart", "宽和高被分别排序"),
        hint=Text(
            "You sort the widths and the heights separately, which pairs them up anew. Move whole "
            "rows.",
            "宽和高被分别排了序，原来的配对就打乱了。应当整行移动。",
        ),
    )
    yield Mistake(
        task, "small-anchors-first",
        {"layers[::-1]": "layers"},
        title=Text("Layer 0 gets the small anchors", "第 0 层分到了小先验框"),
        hint=Text(
            "Your layer 0 has the smallest anchors. It has the coarsest grid, and needs the largest.",
            "第 0 层分到了最小的先验框。这一层的网格最粗，应当使用最大的。",
        ),
    )
    yield Mistake(
        task, "falling-within-layers",
        {"layers[::-1]": "layers[::-1, ::-1]"},
        title=Text("Each layer is in falling order", "层内顺序反了"),
        hint=Text(
            "Each layer has the right anchors, but the largest first. Within a layer they rise.",
            "每层分到的先验框是对的，但排成了从大到小。层内应当从小到大。",
        ),
    )


MISTAKES = [
    *list_overlap_mistakes(),
    *list_average_mistakes(),
    *list_clustering_mistakes(),
    *list_split_mistakes(),
]
