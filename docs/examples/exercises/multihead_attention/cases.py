import scenarios

from grader.authoring import Inputs, Mask, OneOf, Real

# Small enough that the softmax does not saturate.
WEIGHT = Real("heads*depth heads*depth", -0.5, 0.5, gradient=True)

cases = Inputs(
    scenarios.list_parameter_shapes,
    scenarios.run_split_heads,
    scenarios.run_forward,
    x=Real("batch steps heads*depth", gradient=True),
    mask=Mask("batch steps", "bool"),
    heads=OneOf(2, 3, 1),
    w_query=WEIGHT,
    w_key=WEIGHT,
    w_value=WEIGHT,
    w_output=WEIGHT,
)
