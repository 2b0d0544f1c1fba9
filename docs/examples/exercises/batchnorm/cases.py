import scenarios

from grader.authoring import Inputs, OneOf, Real

cases = Inputs(
    scenarios.run_forward,
    scenarios.run_backward,
    x=Real("batch features", -1, 5, dtype="float64"),
    gamma=Real("features", dtype="float64"),
    beta=Real("features", dtype="float64"),
    dout=Real("batch features", dtype="float64"),
    eps=OneOf(1e-5, 0.1),  # A large value shows where it is added.
)
