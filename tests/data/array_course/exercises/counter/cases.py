from pathlib import Path

import scenarios
import solution

from grader.authoring import Inputs, Real

high = float((Path(__file__).parents[2] / "data/range.txt").read_text())
cases = Inputs(solution.quantize, scenarios.run_counter, x=Real("n", 1, high))
