"""What a hint calls an operator or a library function."""

from __future__ import annotations

from grader.text import Text

_NAMES = {
    "+ add": ("an addition", "加法"),
    "- subtract": ("a subtraction", "减法"),
    "* multiply": ("a multiplication", "逐元素乘法"),
    "/ divide": ("a true division", "普通除法"),
    "//": ("a division that rounds down", "向下取整的除法"),
    "%": ("a remainder", "取余"),
    "**": ("a power", "乘方"),
    "^": ("an exclusive or", "异或"),
    "@ matmul dot": ("a matrix product", "矩阵乘法"),
    "& and logical_and": ("a logical “and”", "逻辑与"),
    "| or logical_or": ("a logical “or”", "逻辑或"),
    "logical_not": ("a negation", "取反"),
    "sum": ("a sum", "求和"),
    "mean": ("a mean", "求平均"),
    "median": ("a median", "求中位数"),
    "any": ("a test that any entry holds", "“任一成立”的判断"),
    "all": ("a test that all entries hold", "“全部成立”的判断"),
    "prod": ("a product", "求积"),
    "max amax": ("a maximum", "取最大值"),
    "min amin": ("a minimum", "取最小值"),
    "maximum": ("an elementwise maximum", "逐元素取较大值"),
    "minimum": ("an elementwise minimum", "逐元素取较小值"),
    "argmax": ("the position of the largest value", "取最大值的位置"),
    "argmin": ("the position of the smallest value", "取最小值的位置"),
    "var": ("a variance", "方差"),
    "std": ("a standard deviation", "标准差"),
    "floor": ("rounding down", "向下取整"),
    "ceil": ("rounding up", "向上取整"),
    "round rint": ("rounding to the nearest integer", "四舍五入"),
    "sigmoid": ("a sigmoid", " sigmoid "),
    "softmax": ("a softmax", " softmax "),
    "tanh": ("a tanh", " tanh "),
    "relu": ("a clamp at 0", "在 0 处截断"),
    "clip clamp clip_by_value": ("a clip", "截断"),
    "exp": ("an exponential", "取指数"),
    "log": ("a natural logarithm", "取自然对数"),
    "sqrt": ("a square root", "开平方"),
    "square": ("a square", "平方"),
    "abs": ("an absolute value", "取绝对值"),
    "transpose swapaxes permute": ("an exchange of axes", "轴的交换"),
    "flip reverse": ("a reversal", "倒序"),
    "stop_gradient detach": ("a stop of the gradient", "阻断梯度"),
    "normalize": ("a normalization to a sum of 1", "归一化"),
    "copy clone": ("a copy", "复制"),
    "astype cast": ("a conversion to another number type", "数据类型转换"),
    "where masked_fill": ("a masking step", "按掩码取值"),
    "zeros zeros_like": ("an array of zeros", "全 0 数组"),
    "ones ones_like": ("an array of ones", "全 1 数组"),
    "rand rand_like uniform": ("a uniform distribution", "均匀分布"),
    "randn randn_like normal": ("a normal distribution", "正态分布"),
    "square_error": ("a squared error", "平方误差"),
    "abs_error": ("an absolute error", "绝对误差"),
    "binary_crossentropy sigmoid_cross_entropy_with_logits": (
        "a binary cross-entropy",
        "二元交叉熵",
    ),
    "categorical_crossentropy softmax_cross_entropy_with_logits": (
        "a softmax cross-entropy",
        " softmax 交叉熵",
    ),
}
OPERATION_NAMES = {name: Text(*texts) for names, texts in _NAMES.items() for name in names.split()}


def describe_operation(name: str) -> Text:
    name = name.removeprefix("reduce_")
    return OPERATION_NAMES.get(name) or Text(f"a call of {name}", f" {name} 调用")
