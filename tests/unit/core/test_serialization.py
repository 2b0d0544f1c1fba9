"""The encoding between the judge and a child."""

from contextlib import suppress

import msgspec
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from grader.cases import Observation
from grader.core import serialization
from grader.core.messages import Outcome, Response, RunResponse
from grader.core.output import CaseOutput

DTYPES = st.sampled_from([np.float32, np.float64, np.int32, np.int64, np.uint8, np.bool_])


@given(arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0)))
def test_arrays_come_back_whole(array):
    found = serialization.create_decoder(Observation).decode(
        serialization.encode_message({"value": array})
    )["value"]
    np.testing.assert_array_equal(found, array, strict=True)


@pytest.mark.parametrize(
    "fields",
    [("|O8", [1], bytes(8)), ("<U1", [1], bytes(4)), ("<f4", [9], bytes(4)), ("f4,", [], b"")],
)
def test_anything_but_numbers_is_refused(fields):
    packed = msgspec.msgpack.Ext(serialization.ARRAY_CODE, msgspec.msgpack.encode(fields))
    with pytest.raises((ValueError, TypeError)):
        serialization.create_decoder(Observation).decode(msgspec.msgpack.encode({"value": packed}))


@given(st.integers(0, 200), st.integers(0, 255))
def test_a_damaged_reply_is_refused_or_still_typed(position, byte):
    data = bytearray(
        serialization.encode_message(
            RunResponse([Outcome(CaseOutput(np.ones(2, np.float32)))], "text")
        )
    )
    data[position % len(data)] = byte
    with suppress(ValueError, TypeError):
        for outcome in serialization.create_decoder(Response).decode(bytes(data)).outcomes:
            assert all(array.dtype.kind in "biuf" for array in outcome.output.arrays.values())
