from grader.authoring import Mistake, Text

MISTAKES = [
    Mistake(
        "lstm_cell",
        "gate-order",
        {"i, f, g, o =": "i, f, o, g ="},
        {"i, f, g, o =": "f, i, g, o ="},
        title=Text("Gates in another order", "门的顺序不对"),
        hint=Text("Two of the four gates are exchanged.", "四个门中有两个被调换了。"),
    ),
    Mistake(
        "lstm_cell",
        "old-cell-state",
        {"jnp.tanh(next_c)": "jnp.tanh(c)"},
        title=Text("Reads the old cell state", "使用了旧的单元状态"),
        hint=Text(
            "Your hidden state is computed from the cell state before its update.",
            "你的隐藏状态是用更新之前的单元状态算出的。",
        ),
    ),
    Mistake(
        "lstm_sequence",
        "cell-state-dropped",
        {"h, c = lstm_cell": "h, _ = lstm_cell"},
        title=Text("Cell state not carried", "没有传递单元状态"),
        hint=Text("Every step starts from a cell state of 0.", "每一步的单元状态都从 0 开始。"),
    ),
]
