from grader.authoring import Mistake, Text

MISTAKES = [
    Mistake(
        "pad_images",
        "one-side",
        {"[padding, padding], [padding, padding]": "[0, 2 * padding], [0, 2 * padding]"},
        title=Text("Pads after the image only", "只在图像之后填充"),
        hint=Text(
            "All of your zeros are below and to the right of the image.",
            "你添加的 0 全都位于图像的下方和右侧。",
        ),
    ),
    Mistake(
        "conv2d",
        "flipped",
        {"kernel[i, j]": "kernel[-1 - i, -1 - j]"},
        title=Text("Flipped kernel", "翻转了卷积核"),
        hint=Text(
            "Your kernel is flipped, as in signal processing. Networks do not flip it.",
            "你像信号处理中那样翻转了卷积核，而神经网络中的卷积不做翻转。",
        ),
    ),
    Mistake(
        "conv2d",
        "bias-for-each-offset",
        {"out = bias": "out = bias * kernel.shape[0] * kernel.shape[1]"},
        title=Text("Bias added repeatedly", "重复加上偏置"),
        hint=Text(
            "The bias is added once for each position in the kernel.",
            "卷积核中的每个位置都加了一次偏置。",
        ),
    ),
]
