from grader.authoring import Mistake, Text

MISTAKES = [
    Mistake(
        "MultiHeadAttention.split_heads",
        "reshape-only",
        {
            "steps, self.heads, width": "self.heads, steps, width",
            ".transpose(1, 2)": "",
        },
        title=Text("Reshapes without transposing", "只变形，没有转置"),
        hint=Text(
            "The elements are still in their original order, so a head mixes different steps.",
            "元素仍保持原来的顺序，因此一个头里混入了不同位置的特征。",
        ),
    ),
    Mistake(
        "MultiHeadAttention.forward",
        "scaled-by-width",
        {"q.shape[3] ** 0.5": "x.shape[2] ** 0.5"},
        title=Text("Scales by the width", "按总宽度缩放"),
        hint=Text(
            "You scale by the whole width. How many features does one dot product sum?",
            "你按总宽度做了缩放。一次点积对多少个特征求和？",
        ),
    ),
    Mistake(
        "MultiHeadAttention.forward",
        "masked-with-zero",
        {"-torch.inf": "0"},
        title=Text("Padding scores 0", "填充位置的得分为 0"),
        hint=Text(
            "Padding gets a score of 0, which the softmax turns into a positive weight.",
            "填充位置的得分为 0，经过 softmax 后权重仍然为正。",
        ),
    ),
    Mistake(
        "MultiHeadAttention.forward",
        "detached-weights",
        {"torch.softmax(scores, dim=3)": "torch.softmax(scores, dim=3).detach()"},
        title=Text("Detached weights", "权重脱离了计算图"),
        hint=Text("No gradient passes the softmax.", "梯度无法通过 softmax。"),
        earns="partial",
    ),
]
