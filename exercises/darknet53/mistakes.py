"""Known mistakes in the network, as edits of `reference/yolo3/darknet.py`.

The grader words a network's hint from the two graphs. Each `hint` here is the part of it that
names the location and the fault, and the tests require it.
"""

from typing import Literal

from grader.mistakes import Edit, Mistake
from grader.text import Text

CONV, UNIT, STAGE = "DarknetConv2D", "DarknetConv2D_BN_Leaky", "resblock_body"
BACKBONE, HEAD, DETECTOR = "darknet_body", "make_last_layers", "yolo_body"
PADDING = "ZeroPadding2D(padding=((1, 0), (1, 0)))(x)"
SUM = "Add()([trunk, residual])"
SKIP = "stage_output(backbone, stage)"

MISTAKES: list[Mistake] = []


def add_mistake(
    task: str, name: str, edit: Edit, title: tuple[str, str], en: str, zh: str,
    earns: Literal["nothing", "partial"] = "nothing",
) -> None:
    MISTAKES.append(Mistake(task, name, edit, title=Text(*title), hint=Text(en, zh), earns=earns))


add_mistake(CONV, "no-decay", {"l2(5e-4)": "None"},
    ("No weight decay", "没有权重衰减"),
    "the weight decay is none, expected L2 0.0005", "权重衰减为无，应为 L2 0.0005")
add_mistake(CONV, "decay-too-strong", {"5e-4": "5e-3"},
    ("Wrong weight decay", "权重衰减的系数不对"),
    "the weight decay is L2 0.005, expected L2 0.0005", "权重衰减为 L2 0.005")
add_mistake(CONV, "l1", {"l2(": "keras.regularizers.l1("},
    ("L1 in place of L2", "用 L1 代替了 L2"),
    "the weight decay is L1 0.0005", "权重衰减为 L1 0.0005")
add_mistake(CONV, "always-same", {'"valid"': '"same"'},
    ("Pads when it downsamples", "下采样时也做了填充"),
    "the padding is (bottom 1, right 1), expected none", "填充为（下 1、右 1），应为无")
add_mistake(CONV, "any-strides", {"in (2, (2, 2), [2, 2])": "is not None"},
    ("Takes any strides for downsampling", "只要给了步长就当作下采样"),
    "the padding is none, expected (top 2, bottom 2, left 2, right 2)", "填充为无")
add_mistake(CONV, "defaults-win", {"defaults | kwargs": "kwargs | defaults"},
    ("Overrides the caller's keywords", "覆盖了调用者的关键字参数"),
    "the weight decay is L2 0.0005, expected none", "权重衰减为 L2 0.0005，应为无")
add_mistake(CONV, "zero-kernel", {"l2(5e-4)": 'l2(5e-4), "kernel_initializer": "zeros"'},
    ("Kernels that start at zero", "卷积核的初始值为零"),
    "the initial kernel is zero, expected small random values", "卷积核的初始值为零")
add_mistake(CONV, "fixed-name", {"l2(5e-4)": 'l2(5e-4), "name": "conv"'},
    ("A fixed layer name", "层的名字固定不变"),
    "A layer is named conv", "有一层叫 conv")

add_mistake(UNIT, "bias", {'{"use_bias": False} | kwargs': "kwargs"},
    ("Keeps the bias", "保留了偏置"),
    "the bias is on, expected off", "偏置为开启，应为关闭")
add_mistake(UNIT, "never-bias", {'{"use_bias": False} | kwargs': 'kwargs | {"use_bias": False}'},
    ("Ignores the caller's bias", "忽略了调用者指定的偏置"),
    "the bias is off, expected on", "偏置为关闭，应为开启")
add_mistake(UNIT, "default-slope", {"negative_slope=0.1": ""},
    ("Keras's default slope", "用了 Keras 的默认斜率"),
    "the negative slope is 0.3, expected 0.1", "负半轴斜率为 0.3，应为 0.1")
add_mistake(UNIT, "relu", {"LeakyReLU(negative_slope=0.1)": "keras.layers.ReLU()"},
    ("A plain ReLU", "用了普通的 ReLU"),
    "the negative slope is 0, expected 0.1", "负半轴斜率为 0，应为 0.1")
add_mistake(UNIT, "no-normalisation", {"convolution, normalisation,": "convolution,"},
    ("No batch normalisation", "没有批归一化"),
    "BatchNormalization is missing after the convolution", "卷积层之后缺少 BatchNormalization")
add_mistake(UNIT, "activation-first", {"normalisation, activation)": "activation, normalisation)"},
    ("Activates before normalising", "先激活后归一化"),
    "After the convolution comes LeakyReLU 0.1, expected BatchNormalization", "卷积层之后是 LeakyReLU")
add_mistake(UNIT, "epsilon", {"BatchNormalization()": "BatchNormalization(epsilon=1e-5)"},
    ("Another epsilon", "改了 epsilon"),
    "the epsilon is 1e-05, expected 0.001", "epsilon 参数为 1e-05")
add_mistake(UNIT, "momentum", {"BatchNormalization()": "BatchNormalization(momentum=0.9)"},
    ("Another momentum", "改了动量"),
    "the momentum is 0.9, expected 0.99", "动量为 0.9，应为 0.99")
add_mistake(UNIT, "frozen", {"BatchNormalization()": "BatchNormalization(trainable=False)"},
    ("A frozen layer", "冻结了某一层"),
    "the trainable flag is off, expected on", "可训练标志为关闭")
add_mistake(UNIT, "plain-convolution", {"DarknetConv2D(*args,": 'Conv2D(*args, **{"padding": "same"} |', "**options": "options"},
    ("Bypasses DarknetConv2D", "没有使用 DarknetConv2D"),
    "the weight decay is none", "权重衰减为无")

add_mistake(STAGE, "same-padding", {PADDING: "x", "strides=(2, 2)": 'strides=(2, 2), padding="same"'},
    ("`same` in place of top-left padding", "用 same 代替了左上填充"),
    "In convolution 1, the padding is (bottom 1, right 1), expected (top 1, left 1)",
    "第 1 个卷积：填充为（下 1、右 1），应为（上 1、左 1）")
add_mistake(STAGE, "no-padding", {PADDING: "x"},
    ("No padding before downsampling", "下采样之前没有填充"),
    "In convolution 1, the padding is none", "第 1 个卷积：填充为无")
add_mistake(STAGE, "pads-rows-only", {"((1, 0), (1, 0))": "(1, 0)"},
    ("Pads the rows only", "只填充了行"),
    "the padding is (top 1), expected (top 1, left 1)", "填充为（上 1）")
add_mistake(STAGE, "no-squeeze", {"num_filters // 2": "num_filters"},
    ("The 1×1 unit keeps every channel", "1×1 单元没有减少通道"),
    "In convolution 1 in residual block 1, the number of filters", "第 1 个残差块的第 1 个卷积：卷积核个数")
add_mistake(STAGE, "two-3x3", {"// 2, 1)": "// 2, 3)"},
    ("Two 3×3 units in a block", "残差块里用了两个 3×3 单元"),
    "in residual block 1, the kernel size is 3×3, expected 1×1", "卷积核大小为 3×3，应为 1×1")
add_mistake(STAGE, "no-shortcut", {SUM: "residual"},
    ("No shortcut", "没有捷径连接"),
    "Add is missing after the LeakyReLU after convolution 2 in residual block 1", "之后缺少 Add")
add_mistake(STAGE, "shortcut-from-the-start", {"    for _": "    start = trunk\n    for _", "[trunk,": "[start,"},
    ("Every shortcut starts at the stage's beginning", "所有捷径都从阶段开头引出"),
    "The Add in residual block 2 reads from the LeakyReLU after convolution 1, expected the Add",
    "第 2 个残差块的 Add 层的输入来自第 1 个卷积后的 LeakyReLU 层")
add_mistake(STAGE, "activates-the-sum", {SUM: f"LeakyReLU(0.1)({SUM})"},
    ("An activation after the sum", "相加之后又做了激活"),
    "an extra LeakyReLU 0.1 after the Add in residual block 1", "Add 层之后多了 LeakyReLU")
add_mistake(STAGE, "one-block-more", {"range(num_blocks)": "range(num_blocks + 1)"},
    ("One block too many", "多了一个残差块"),
    "residual blocks, expected", "个残差块，应为")
add_mistake(STAGE, "shared-layers", {
        "    for _": "    unit = DarknetConv2D_BN_Leaky(num_filters, 3)\n    for _",
        "DarknetConv2D_BN_Leaky(num_filters, 3)(squeezed)": "unit(squeezed)"},
    ("Blocks share their layers", "各残差块共用了层"),
    "A layer that is called twice shares its weights", "同一个层对象调用两次会共用权重")
add_mistake(STAGE, "stops-the-gradient", {"[trunk, residual]": "[trunk, ops.stop_gradient(residual)]"},
    ("Stops the gradient", "阻断了梯度"),
    "the gradient is not", "梯度不对", earns="partial")

add_mistake(BACKBONE, "four-blocks", {"(256, 8)": "(256, 4)"},
    ("Too few blocks in a stage", "某个阶段的残差块太少"),
    "Stage 3 has 4 residual blocks, expected 8", "第 3 阶段有 4 个残差块，应为 8 个")
add_mistake(BACKBONE, "long-last-stage", {"(1024, 4)": "(1024, 8)"},
    ("Too many blocks in the last stage", "最后一个阶段的残差块太多"),
    "Stage 5 has 8 residual blocks, expected 4", "第 5 阶段有 8 个残差块，应为 4 个")
add_mistake(BACKBONE, "wide-stem", {"(32, 3)": "(64, 3)"},
    ("A stem that is too wide", "起始卷积太宽"),
    "of the stem, the number of filters is 64, expected 32", "起始部分的第 1 个卷积：卷积核个数为 64")
add_mistake(BACKBONE, "narrow-stage", {"(512, 8)": "(256, 8)"},
    ("A stage that is too narrow", "某个阶段太窄"),
    "convolution 1 of stage 4, the number of filters is 256, expected 512", "第 4 阶段的第 1 个卷积")
add_mistake(BACKBONE, "classifier", {"return features": "return keras.layers.GlobalAveragePooling2D()(features)"},
    ("Keeps the classifier's pooling", "保留了分类器的池化层"),
    "an extra GlobalAveragePooling2D after the Add in residual block 4 of stage 5", "多了 GlobalAveragePooling2D")

add_mistake(HEAD, "activated-prediction", {"DarknetConv2D(out": "DarknetConv2D_BN_Leaky(out"},
    ("The prediction is not linear", "预测层不是线性的"),
    "In convolution 7, the bias is off, expected on", "第 7 个卷积：偏置为关闭")
add_mistake(HEAD, "sigmoid", {"(out_filters, 1)": '(out_filters, 1, activation="sigmoid")'},
    ("A sigmoid on the prediction", "对预测做了 sigmoid"),
    "an extra sigmoid after convolution 7", "第 7 个卷积之后多了 sigmoid")
add_mistake(HEAD, "late-features", {"return features,": "return hidden,"},
    ("Passes on the sixth unit", "传出的是第六个单元的输出"),
    "Output 1 comes from the LeakyReLU after convolution 6, expected the LeakyReLU after convolution 5",
    "第 1 个输出来自第 6 个卷积后的")
add_mistake(HEAD, "swapped-results", {"return features, prediction": "return prediction, features"},
    ("Returns its results in the wrong order", "返回值的顺序反了"),
    "your output 1 should be output 2", "第 1 个输出应当排在第 2 个")

add_mistake(DETECTOR, "no-confidence", {"(5 + num_classes)": "(4 + num_classes)"},
    ("No channel for the confidence", "少了置信度通道"),
    "convolution 7 of the branch to output 1, the number of filters is 252, expected 255",
    "第 1 个输出分支的第 7 个卷积：卷积核个数为 252")
add_mistake(DETECTOR, "always-three-anchors", {"num_anchors * ": "3 * "},
    ("Ignores num_anchors", "没有使用 num_anchors"),
    "convolution 7 of the branch to output 1, the number of filters", "第 7 个卷积：卷积核个数")
add_mistake(DETECTOR, "concatenation-order", {"[enlarged, skip]": "[skip, enlarged]"},
    ("Concatenates in the wrong order", "拼接顺序反了"),
    "of the branch to output 2 takes its inputs in the wrong order", "Concatenate 层的输入顺序不对")
add_mistake(DETECTOR, "wrong-index", {SKIP: "Model(inputs, backbone).layers[60 * stage - 89].output"},
    ("An index lands on the wrong layer", "下标取到了别的层"),
    "reads from the LeakyReLU after convolution 2 in residual block 8 of stage 4, expected the Add",
    "输入来自第 4 阶段第 8 个残差块的第 2 个卷积后")
add_mistake(DETECTOR, "bilinear", {"size=2": 'size=2, interpolation="bilinear"'},
    ("Bilinear upsampling", "用了双线性上采样"),
    "the interpolation is bilinear, expected nearest", "插值方式为 bilinear")
add_mistake(DETECTOR, "no-skip", {"Concatenate()([enlarged, skip])": "enlarged"},
    ("No skip from the backbone", "没有来自主干网络的跳跃连接"),
    "Concatenate is missing after the UpSampling2D", "之后缺少 Concatenate")
add_mistake(DETECTOR, "prediction-goes-on", {"1)(features)": "1)(prediction)"},
    ("The prediction feeds the next head", "把预测传给了下一个检测头"),
    "Convolution 1 of the branch to output 2 reads from convolution 7", "输入来自第 1 个输出分支的第 7 个卷积")
add_mistake(DETECTOR, "fine-first", {"inputs, predictions)": "inputs, predictions[::-1])"},
    ("The finest output comes first", "最细的输出排在了最前"),
    "your output 1 should be output 3", "第 1 个输出应当排在第 3 个")
add_mistake(DETECTOR, "no-model", {"Model(inputs, predictions)": "predictions"},
    ("Returns tensors", "返回的是张量"),
    "returns tensors, expected a Model", "函数返回的是张量")
