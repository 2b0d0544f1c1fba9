import scenarios
import solution

from grader.authoring import Inputs, OneOf, Ragged, Real

cases = Inputs(
    solution.correct_bias,
    scenarios.run_training,
    average=Real("rows columns"),
    beta=Real("", 0.5, 0.99),
    step=OneOf(3, 1, 20),
    params=Ragged("arrays", Real("rows 2", dtype="float64")),
    targets=Ragged("arrays", Real("rows 2", dtype="float64")),
    steps=OneOf(4, 1),
    lr=Real("", 0.05, 0.3),
    beta1=Real("", 0.6, 0.9),
    beta2=Real("", 0.95, 0.999),
    eps=OneOf(1e-8, 0.1),  # A large value shows where it is added.
)
