import scenarios
import solution

from grader.authoring import Inputs, OneOf, Real


def cases(rng):
    # Statistical tests need thousands of elements.
    yield from Inputs(
        solution.he_normal,
        scenarios.run_training,
        fan_in=OneOf(200, 80),
        fan_out=OneOf(100, 150),
        x=Real("20 16 25"),
        rate=OneOf(0.3, 0.8, 0.0),
    )(rng)
    yield from Inputs(
        scenarios.run_evaluation, x=Real("batch features", gradient=True), rate=OneOf(0.5)
    )(rng)
