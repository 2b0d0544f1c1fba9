import numpy as np

from grader.cases import Case
from grader.text import Text


def cases(rng):
    for rows, scale in ((2, 3), (3, 3), (5, 3), (2, 200)):
        x = (scale * rng.uniform(0.5, 1, (rows, 4)) * [1, -1, 1, -1]).astype(np.float32)
        weight = rng.uniform(1, 2, (rows, 1)).astype(np.float32)
        name = Text(f"{rows} rows up to {scale}")
        shared = {"gradients": ("x",), "facts": {"rows": rows}, "extreme": scale > 100}
        yield Case("double", name, {"x": x}, **shared)
        yield Case("softplus", name, {"x": x}, **shared)
        yield Case("total", name, {"x": x, "weight": weight}, **shared)
