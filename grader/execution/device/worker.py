"""The device worker's process: `python -m grader.execution.device.worker cpu|gpu`."""

from __future__ import annotations

import os
import runpy
import sys
import traceback
import warnings
from functools import cache
from typing import Any

import keras
import msgspec
import numpy as np

from grader.core.build_check import BuildCheck
from grader.core.graph import Build
from grader.execution.device import frameworks, messages, training
from grader.execution.device.frameworks import FRAMEWORK
from grader.execution.device.program import InvalidGraphError, create_network, read_program
from grader.execution.runner.channel import Channel


@cache
def load_script(script: messages.Script) -> dict[str, Any]:
    sys.path.insert(0, script.course)
    return runpy.run_path(script.path)


@cache
def create_objective(script: messages.Script, batch_size: int) -> training.Objective:
    namespace = load_script(script)
    inputs, targets = namespace["generate_batch"](batch_size)
    compute_loss = FRAMEWORK.compile_function(namespace["compute_loss"])
    return training.Objective(np.asarray(inputs, np.float32), targets, compute_loss)


def handle_request(request: messages.Request, device: str, batch_size: int) -> messages.Response:
    namespace = load_script(request.script)
    shape = tuple(namespace["INPUT_SHAPE"])
    if isinstance(request, messages.DescribeRequest):
        build = Build(shape=shape, arguments=tuple(namespace.get("ARGUMENTS", ())))
        return messages.DescribeResponse(namespace["TASK"], build)
    program = read_program(request.graph, (batch_size, *shape))
    objective = create_objective(request.script, batch_size)
    expected_shapes = [(batch_size, *shape) for shape in namespace["OUTPUT_SHAPES"]]
    fits_loss = program.output_shapes == expected_shapes
    if isinstance(request, messages.SelfTestRequest):
        claims = [(fits_loss, f"the outputs have the shapes {program.output_shapes}")]
        if fits_loss:
            claims += training.run_self_test(create_network(program), objective, device)
        return messages.SelfTestResponse(claims)
    if not fits_loss:
        objective = training.Objective(objective.inputs, [], training.compute_mean_square)
    fields = training.train_network(
        create_network(program), objective, training.STEP_COUNTS[device]
    )
    return messages.TrainResponse(BuildCheck(**fields), fits_loss)


def serve_requests(channel: Channel, device: str) -> None:
    """Reply to each (request, batch size divisor) until the grading process closes the pipe."""
    decoder = msgspec.msgpack.Decoder(tuple[messages.Request, int])
    while True:
        try:
            data = channel.receive()
        except EOFError:
            return
        response: messages.Response
        try:
            request, divisor = decoder.decode(data)
            response = handle_request(
                request, device, max(training.BATCH_SIZES[device] // divisor, 1)
            )
        except InvalidGraphError as error:
            response = messages.GraphRefused(str(error))
        except Exception as error:
            reason = " ".join(traceback.format_exception_only(error)[0].split())
            response = messages.WorkerFailed(reason[:300], frameworks.is_out_of_memory(error))
        channel.send(msgspec.msgpack.encode(response))


def main() -> None:
    channel = Channel.from_descriptors(os.dup(0), os.dup(1))
    os.dup2(2, 1)  # What the exercise prints must not reach the channel.
    sys.dont_write_bytecode = True
    warnings.simplefilter("ignore")
    keras.config.set_image_data_format("channels_last")
    keras.config.set_floatx("float32")
    FRAMEWORK.disable_tf32()
    channel.send(msgspec.msgpack.encode(messages.StartResponse(frameworks.find_gpu_name())))
    serve_requests(channel, sys.argv[1])
    os._exit(0)  # Interpreter shutdown takes seconds with a framework loaded.


if __name__ == "__main__":
    main()
