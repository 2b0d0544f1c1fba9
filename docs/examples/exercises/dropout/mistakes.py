"""These test `accept.py`. A student who makes one usually gets the hint from there."""

from grader.authoring import Mistake, Text

MISTAKES = [
    Mistake(
        "he_normal",
        "fan-out",
        {"2 / fan_in": "2 / fan_out"},
        title=Text("Scales by the outputs", "按输出个数缩放"),
        hint=Text("Your variance depends on the number of outputs.", "你的方差取决于输出的个数。"),
    ),
    Mistake(
        "Dropout.forward",
        "keeps-at-rate",
        {">= self.rate": "< self.rate"},
        title=Text("Keeps with probability rate", "以 rate 的概率保留"),
        hint=Text("rate is the probability of dropping.", "rate 是丢弃的概率。"),
    ),
    Mistake(
        "Dropout.forward",
        "shared-mask",
        {"rand_like(x)": "rand_like(x[0])"},
        title=Text("One mask for the batch", "整批共用一个掩码"),
        hint=Text("Every example gets the same mask.", "所有样本使用了同一个掩码。"),
    ),
    Mistake(
        "Dropout.forward",
        "always-training",
        {"if self.training:": "if True:"},
        title=Text("Drops in evaluation", "评估时仍然丢弃"),
        hint=Text("Elements are dropped in evaluation too.", "评估时也有元素被丢弃。"),
    ),
]
