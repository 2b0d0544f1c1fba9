"""Exercises the runner once in the warm server, so that no child pays for first use.

Python specializes bytecode as it runs, and msgspec and `re` compile on first use. In a child, that
work would also copy the pages that it writes to.
"""

from __future__ import annotations

import io

import numpy as np

from grader.cases import Case
from grader.core import serialization
from grader.core.backend_spec import BackendName
from grader.core.messages import CandidateRequest, LoadRequest, Request, RunRequest
from grader.execution.runner.channel import Channel
from grader.execution.runner.child import serve_requests
from grader.text import Text

REPETITION_COUNT = 4
DEFINITION = '''\
def compute_loss(x, layers, scale):
    """A typical answer."""
    error = (1 - x[..., 0:2]) * layers[0][..., 2:] - 0.5 * x[..., :1]
    return -(error * error + x[..., 2:4]) / scale
'''


def warm_up_runner(backend: BackendName) -> None:
    # A JAX op would start threads, and a network exercise takes other arguments.
    backend = backend if backend in ("tensorflow", "torch") else "numpy"
    x = np.ones((2, 2, 4), np.float32)
    case = Case("compute_loss", Text(), {"x": x, "layers": [x], "scale": 2.0}, ("x", "layers"))
    invalid_case = Case(case.task, Text(), {"x": x, "layers": [], "scale": 2.0})
    requests: list[Request] = [
        LoadRequest(f"import numpy as np\n\n{DEFINITION}", {case.task: []}),
        RunRequest(case.task, backend, [case, case, invalid_case]),
        CandidateRequest(backend, [case], [{case.task: DEFINITION}], 100, is_traced=True),
    ]
    stream = io.BytesIO()
    for request in requests * REPETITION_COUNT:
        Channel(stream, stream).send(serialization.encode_message(request))
    stream.seek(0)
    serve_requests(Channel(stream, io.BytesIO()))
