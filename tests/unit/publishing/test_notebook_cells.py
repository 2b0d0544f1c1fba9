import pytest

from grader.notebook import select_cells

IMPORT, HELPER = "import numpy as np", "def helper(x):\n    return np.abs(x)"
TASK, NEW_TASK = "def task(x):\n    return helper(x)", "def task(x):\n    return -helper(x)"


@pytest.mark.parametrize(
    ("history", "expected"),
    [
        pytest.param([IMPORT, HELPER, TASK, NEW_TASK], [IMPORT, HELPER, NEW_TASK], id="redefined"),
        pytest.param([TASK, HELPER, IMPORT], [IMPORT, HELPER, TASK], id="run out of order"),
        pytest.param(
            [TASK, "x = task(1)", "while True: pass", "%check a"], [TASK], id="experiments"
        ),
        pytest.param([TASK, "def task(x:\n    1"], ["def task(x:\n    1"], id="syntax error"),
        pytest.param([f"%%time\n{TASK}"], [f"%%time\n{TASK}"], id="cell magic"),
        pytest.param(
            ["from numpy import *", TASK], ["from numpy import *", TASK], id="star import"
        ),
        pytest.param(
            ["helper = lambda x: task(x)", TASK], ["helper = lambda x: task(x)", TASK], id="cycle"
        ),
        pytest.param([IMPORT], [], id="not run"),
    ],
)
def test_select_cells_returns_the_latest_definitions_in_dependency_order(history, expected):
    assert [cell.source for cell in select_cells(history, ["task"])] == expected
