from grader.authoring import Mistake, Text

MISTAKES = [
    Mistake(
        "correct_bias",
        "first-step-only",
        {"beta**step": "beta"},
        title=Text("The same correction at every step", "每一步的修正都相同"),
        hint=Text(
            "You correct every step like the first. The bias shrinks as steps are taken.",
            "你对每一步都按第一步来修正，而偏差会随步数增加而减小。",
        ),
    ),
    Mistake(
        "Adam.step",
        "counts-arrays",
        {"self.t += 1": "pass", "enumerate(grads):": "enumerate(grads):\n            self.t += 1"},
        title=Text("Counts arrays as steps", "把数组个数算作步数"),
        hint=Text(
            "Your step count grows once for each array, not once for each call.",
            "你的步数是每处理一个数组加一，而不是每调用一次加一。",
        ),
    ),
    Mistake(
        "Adam.step",
        "uncorrected",
        {"* m_hat / (np.sqrt(v_hat)": "* self.m[index] / (np.sqrt(self.v[index])"},
        title=Text("No bias correction", "没有修正偏差"),
        hint=Text(
            "Your update uses the uncorrected averages.", "你的更新使用了未经修正的滑动平均。"
        ),
    ),
]
