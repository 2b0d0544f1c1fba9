import solution

from grader.authoring import Inputs, Real

cases = Inputs(
    solution.lstm_cell,
    solution.lstm_sequence,
    x=Real("batch features", gradient=True),
    xs=Real("batch steps features", gradient=True),
    h=Real("batch units", -1, 1, gradient=True),
    c=Real("batch units", gradient=True),
    w_x=Real("features 4*units", -0.7, 0.7, gradient=True),
    w_h=Real("units 4*units", -0.7, 0.7, gradient=True),
    bias=Real("4*units", -1, 1, gradient=True),
)
