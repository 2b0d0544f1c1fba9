from grader.authoring import Mistake, Text

MISTAKES = [
    Mistake(
        "batchnorm_forward",
        "no-square-root",
        {"np.sqrt(x.var(axis=0) + eps)": "(x.var(axis=0) + eps)"},
        title=Text("Divides by the variance", "除以了方差"),
        hint=Text(
            "You divide by the variance. Which quantity has the same unit as x?",
            "你除以的是方差。哪个量与 x 的单位相同？",
        ),
    ),
    Mistake(
        "batchnorm_forward",
        "no-shift",
        {" + beta": ""},
        title=Text("No shift", "没有平移"),
        hint=Text("Each feature of your result has mean 0.", "你的结果中每个特征的均值都是 0。"),
    ),
    Mistake(
        "batchnorm_backward",
        "constant-statistics",
        {" - (dbeta + normalized * dgamma) / len(dout)": ""},
        title=Text("Constant statistics", "把统计量当作常数"),
        hint=Text(
            "Your dx treats the mean and the variance as constants, but both depend on x.",
            "你的 dx 把均值和方差当成了常数，但它们都依赖于 x。",
        ),
    ),
    Mistake(
        "batchnorm_backward",
        "constant-variance",
        {" + normalized * dgamma": ""},
        title=Text("Constant variance", "把方差当作常数"),
        hint=Text(
            "Your dx lacks the path through the variance.", "你的 dx 缺少经过方差的那条路径。"
        ),
    ),
]
