"""Known mistakes in IoU, as edits of `reference/yolo3/iou.py`."""

from collections.abc import Iterator

from grader.authoring import Mistake, Text


def create_lost_gradient_mistake(task: str, old: str, new: str) -> Mistake:
    return Mistake(
        task, "numpy",
        {old: new},
        title=Text("Leaves TensorFlow", "离开了 TensorFlow"),
        hint=Text("NumPy cuts the gradient off.", "NumPy 会切断梯度。"),
        earns="partial",
    )


def list_corner_mistakes() -> Iterator[Mistake]:
    task, both = "box_corners", "[centre - reach, centre + reach]"
    yield Mistake(
        task, "whole-size",
        {"size / 2": "size"},
        title=Text("The size is not halved", "宽高没有减半"),
        hint=Text(
            "Your boxes come out twice as wide and high. An edge is only half the size away from "
            "the centre.",
            "得到的框宽高都大了一倍。边到中心的距离只有宽或高的一半。",
        ),
    )
    yield Mistake(
        task, "rounded-half",
        {"size / 2": "size // 2"},
        title=Text("Half the size is rounded down", "宽高的一半被向下取整"),
        hint=Text(
            "Half the size is rounded down, as integer division does. Boxes need not be whole "
            "pixels, and may be fractions of the image.",
            "宽高的一半被向下取整了，用了整除就会这样。框的坐标不一定是整数，也可能是归一化的小数。",
        ),
    )
    yield Mistake(
        task, "centre-as-corner",
        {both: "[centre, centre + size]"},
        title=Text("Reads the centre as a corner", "把中心点当成了角点"),
        hint=Text(
            "You treat x and y as the top left corner. They are the centre of the box.",
            "你把 x 和 y 当成了左上角，但它们是框的中心。",
        ),
    )
    yield Mistake(
        task, "maxima-first",
        {both: "[centre + reach, centre - reach]"},
        title=Text("The corners are swapped", "两个角点写反了"),
        hint=Text(
            "Your first corner has the larger coordinates. The minima come first, then the maxima.",
            "你的第一个角点坐标更大。应当先放最小值，再放最大值。",
        ),
    )
    yield Mistake(
        task, "channel-order",
        *(
            {"return ": "return ops.take(", "axis=-1)": f"axis=-1), {order}, axis=-1)"}
            for order in ([1, 0, 3, 2], [0, 2, 1, 3])
        ),
        title=Text("The coordinates are in another order", "坐标顺序不对"),
        hint=Text(
            "You have the right four numbers in another order. Both minima come before the "
            "maxima, and x comes before y.",
            "四个数都算对了，但顺序不对。两个最小值在前、两个最大值在后，并且 x 在 y 之前。",
        ),
    )
    yield Mistake(
        task, "width-for-height",
        {"boxes[..., 2:4]": "boxes[..., 3:1:-1]"},
        title=Text("Width and height are swapped", "宽和高用反了"),
        hint=Text(
            "Width and height are swapped. The width is channel 2 and belongs to x.",
            "宽和高用反了。宽在第 2 个通道（从 0 数起），对应 x 方向。",
        ),
    )
    yield Mistake(
        task, "clipped-corners",
        {"centre - reach": "ops.maximum(centre - reach, 0)"},
        {both: "[ops.maximum(centre - reach, 0), ops.maximum(centre + reach, 0)]"},
        title=Text("Corners are clipped at 0", "角点被截断到 0"),
        hint=Text(
            "Negative coordinates become 0 in your result. A box may stick out of the image, and "
            "must keep its size.",
            "结果中的负坐标变成了 0。框可以超出图像，大小不应因此改变。",
        ),
    )
    yield Mistake(
        task, "joined-on-first-axis",
        {"axis=-1": "axis=0"},
        title=Text("Joined along the wrong axis", "拼接的轴不对"),
        hint=Text(
            "The two corners are joined along the first axis. They belong side by side on the "
            "last one, which not every function takes by default.",
            "两个角点沿第一维拼在了一起。它们应当沿最后一维拼接，而并非所有函数都默认如此。",
        ),
    )
    yield create_lost_gradient_mistake(task, "ops.convert_to_tensor(boxes)", "np.asarray(boxes)")


def list_overlap_mistakes(task: str) -> Iterator[Mistake]:
    """Slips in the intersection, which `box_iou` may also work out by itself."""

    def create_edit(sides: str = "ops.maximum(extent, 0)", area: str = "") -> dict[str, str]:
        if task == "intersection_area":
            product = {"sides[..., 0] * sides[..., 1]": area} if area else {}
            return {"ops.maximum(extent, 0)": sides} | product
        return {
            "overlap = intersection_area(b1, b2)": (
                "p, q = ops.expand_dims(box_corners(b1), -2), box_corners(b2); "
                "extent = ops.minimum(p, q)[..., 2:] - ops.maximum(p, q)[..., :2]; "
                f"sides = {sides}; overlap = {area or 'ops.prod(sides, -1)'}"
            ),
            "_share(overlap, union)": "overlap / union",
        }

    yield Mistake(
        task, "no-clamp",
        create_edit("extent"),
        title=Text("Negative sides are kept", "没有处理负的边长"),
        hint=Text(
            "Boxes that do not meet get an overlap from you. Their common width or height comes "
            "out negative, and must count as 0.",
            "不相交的框也算出了重叠面积。这时交集的宽或高是负数，应当按 0 计算。",
        ),
    )
    yield Mistake(
        task, "clamped-product",
        create_edit("extent", "ops.maximum(sides[..., 0] * sides[..., 1], 0)"),
        title=Text("Clamps the area, not the sides", "截断的是面积而不是边长"),
        hint=Text(
            "Boxes that are apart in both x and y get an overlap from you: two negative sides "
            "multiply to a positive area. Deal with each side before you multiply.",
            "在 x 和 y 方向都分离的框也算出了重叠面积：两条负的边长相乘得到了正数。请先处理每条边，再相乘。",
        ),
    )
    yield Mistake(
        task, "absolute-sides",
        create_edit("ops.abs(extent)"),
        title=Text("A gap counts as overlap", "把间隙当成了重叠"),
        hint=Text(
            "You take the absolute value, so the gap between two boxes counts as overlap. A "
            "negative side means that they share nothing.",
            "取绝对值之后，两个框之间的间隙被当成了重叠。边长为负说明它们没有交集。",
        ),
    )


def list_intersection_mistakes() -> Iterator[Mistake]:
    task = "intersection_area"
    low, high = "top_left = ops.maximum", "bottom_right = ops.minimum"
    yield from list_overlap_mistakes(task)
    yield Mistake(
        task, "enclosing-box",
        {low: "top_left = ops.minimum", high: "bottom_right = ops.maximum"},
        title=Text("Measures the enclosing box", "算成了外接框"),
        hint=Text(
            "Your result is the area of the box around both. The intersection starts at the later "
            "of the two starts, and ends at the earlier of the two ends.",
            "结果是同时包住两个框的外接框的面积。交集从两个起点中靠后的那个开始，到两个终点中靠前的那个结束。",
        ),
    )
    yield Mistake(
        task, "same-extreme-twice",
        {low: "top_left = ops.minimum"},
        {high: "bottom_right = ops.maximum"},
        title=Text("One corner is the outer one", "有一个角点取到了外侧"),
        hint=Text(
            "You pick both corners of the intersection in the same way, so one of them lies on the "
            "outside. Both must be the inner one of their pair.",
            "交集的两个角点用了同一种取法，其中一个就取到了外侧。两个角点都应当取靠内的那一个。",
        ),
    )
    yield Mistake(
        task, "ends-swapped",
        {"bottom_right - top_left": "top_left - bottom_right"},
        title=Text("The sides have the wrong sign", "边长的符号反了"),
        hint=Text(
            "You subtract the end from the start, so overlapping boxes get 0 and distant ones an "
            "area.",
            "你用起点减去了终点，于是重叠的框得到 0，相距很远的框反而有了面积。",
        ),
    )
    yield Mistake(
        task, "plus-one",
        {"bottom_right - top_left": "bottom_right - top_left + 1"},
        title=Text("Adds a pixel to each side", "边长多加了 1"),
        hint=Text(
            "Each side is 1 too long. That suits code which counts pixels, but these coordinates "
            "are continuous.",
            "每条边都多了 1。按像素个数计算时才需要加 1，这里的坐标是连续的。",
        ),
    )
    yield Mistake(
        task, "not-converted",
        {"box_corners(b1)": "b1", "box_corners(b2)": "b2"},
        {"box_corners(b1)": "b1"},
        {"box_corners(b2)": "b2"},
        title=Text("Centres and sizes read as corners", "把中心和宽高当成了角点"),
        hint=Text(
            "You read a centre and a size as if they were two corners. Both b1 and b2 need "
            "converting first.",
            "你把中心和宽高直接当成了两个角点。b1 和 b2 都需要先转换。",
        ),
    )
    yield Mistake(
        task, "sides-added",
        {"sides[..., 0] * sides[..., 1]": "sides[..., 0] + sides[..., 1]"},
        title=Text("Adds the sides", "把边长加了起来"),
        hint=Text(
            "You add the common width and height. An area is their product.",
            "你把交集的宽和高加在了一起，面积应当是它们的乘积。",
        ),
    )
    yield Mistake(
        task, "axis-kept",
        {"sides[..., 0] * sides[..., 1]": "sides[..., 0:1] * sides[..., 1:2]"},
        title=Text("An extra last axis", "最后多了一维"),
        hint=Text(
            "The areas are right, but have an extra last axis of length 1. A range keeps an axis, "
            "and a single index drops it.",
            "面积算对了，但最后多出一个长度为 1 的维度。区间切片会保留该维，单个下标才会去掉它。",
        ),
    )
    yield create_lost_gradient_mistake(task, "= box_corners(b2)", "= box_corners(b2).numpy()")


def list_ratio_mistakes() -> Iterator[Mistake]:
    task, union = "box_iou", "first_area + second_area - overlap"
    yield from list_overlap_mistakes(task)
    yield Mistake(
        task, "overlap-counted-twice",
        {" - overlap": ""},
        title=Text("The union counts the overlap twice", "并集重复计算了交集"),
        hint=Text(
            "You divide by the sum of the two areas, which holds their overlap twice. Equal boxes "
            "get 0.5 from you, and should get 1.",
            "分母是两个面积之和，交集在里面算了两次。两个相同的框在你这里得到 0.5，而应当是 1。",
        ),
    )
    yield Mistake(
        task, "overlap-added",
        {" - overlap": " + overlap"},
        title=Text("The overlap is added to the union", "并集加上了交集"),
        hint=Text(
            "Your union adds the overlap, although the two areas hold it twice already.",
            "并集里又加了一次交集，可两个面积之和已经把它算了两次。",
        ),
    )
    yield Mistake(
        task, "over-one-area",
        *({union: area} for area in ("first_area", "second_area")),
        *({union: f"ops.{pick}(first_area, second_area)"} for pick in ("minimum", "maximum")),
        title=Text("Divides by one box's area", "除以了单个框的面积"),
        hint=Text(
            "You divide by the area of just one of the boxes. The union is all that either covers.",
            "分母只是其中一个框的面积。并集是两个框合起来覆盖的全部区域。",
        ),
    )
    yield Mistake(
        task, "one-area-twice",
        {"first_area + second_area": "first_area + first_area"},
        {"first_area + second_area": "second_area + second_area"},
        title=Text("One area is used twice", "同一个面积用了两次"),
        hint=Text(
            "Your union uses one box's area twice, and never the other's.",
            "并集把同一个框的面积用了两次，另一个框的面积没有用到。",
        ),
    )
    yield Mistake(
        task, "area-of-corners",
        {
            "first[..., 2] * first[..., 3]": "ops.prod(first[..., 2:] - first[..., :2], -1)",
            "second[..., 2] * second[..., 3]": "ops.prod(second[..., 2:] - second[..., :2], -1)",
            "_share(overlap, union)": "tf.math.divide_no_nan(overlap, union)",
        },
        {
            "ops.expand_dims(b1, -2)": "ops.expand_dims(box_corners(b1), -2)",
            "ops.convert_to_tensor(b2)": "box_corners(b2)",
            "_share(overlap, union)": "tf.math.divide_no_nan(overlap, union)",
        },
        title=Text("Areas from the wrong box format", "按错误的格式计算了面积"),
        hint=Text(
            "The boxes' own areas mix up the two formats. In b1 and b2 the last two channels are "
            "a size; after box_corners they are a corner.",
            "计算各框面积时弄混了两种格式。b1 和 b2 的后两个通道是宽高，经过 box_corners 之后则是角点。",
        ),
    )
    yield Mistake(
        task, "large-epsilon",
        {"_share(overlap, union)": "overlap / ops.maximum(union, 1)"},
        {"_share(overlap, union)": "overlap / (union + 1)"},
        title=Text("Guards the division with 1", "用 1 来防止除零"),
        hint=Text(
            "You guard the division with a 1. When boxes are fractions of the image, that is more "
            "than a whole union. Any guard must be tiny.",
            "你用 1 来防止除以 0。坐标归一化之后，1 可能比整个并集还大，所以这个数必须非常小。",
        ),
    )
    yield Mistake(
        task, "distance",
        {"return ": "return 1 - "},
        title=Text("Returns 1 − IoU", "返回了 1 − IoU"),
        hint=Text(
            "You return one minus the IoU, which is a distance. Equal boxes should get 1.",
            "你返回的是 1 减去 IoU，那是距离。两个相同的框应当得到 1。",
        ),
    )
    yield create_lost_gradient_mistake(task, "(overlap, union)", "(overlap, union.numpy())")


MISTAKES = [*list_corner_mistakes(), *list_intersection_mistakes(), *list_ratio_mistakes()]
