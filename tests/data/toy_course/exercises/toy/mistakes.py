from grader.mistakes import Mistake
from grader.text import Text

MISTAKES = [
    Mistake(
        "double",
        "squares",
        {"2 * x": "x * x"},
        title=Text("Squares", "求了平方"),
        hint=Text("You square x.", "你对 x 求了平方。"),
    )
]
