"""MessagePack with NumPy arrays. Decoding checks types and never runs code."""

from __future__ import annotations

from typing import Any

import msgspec
import numpy as np

ARRAY_CODE = 1
NUMBER_KINDS = "biuf"

_array_decoder = msgspec.msgpack.Decoder(tuple[str, list[int], bytes])


def _pack_array(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and value.dtype.kind in NUMBER_KINDS:
        fields = (value.dtype.str, value.shape, value.tobytes())
        return msgspec.msgpack.Ext(ARRAY_CODE, msgspec.msgpack.encode(fields))
    raise TypeError(f"expected numbers, text, lists or numeric arrays, got {value!r:.80}")


def _unpack_array(code: int, data: memoryview) -> np.ndarray:
    dtype, shape, content = _array_decoder.decode(data)
    if code != ARRAY_CODE or len(dtype) != 3 or dtype[1] not in NUMBER_KINDS:
        raise ValueError("expected a numeric array")
    return np.frombuffer(content, dtype).reshape(shape)


def _require_array(_expected: type, value: object) -> np.ndarray:
    if not isinstance(value, np.ndarray):
        raise TypeError("expected an array")
    return value


def encode_message(value: object) -> bytes:
    return msgspec.msgpack.encode(value, enc_hook=_pack_array)


def create_decoder(expected: Any) -> msgspec.msgpack.Decoder[Any]:
    """A decoder whose arrays are read-only. Bad data raises ValueError or TypeError."""
    return msgspec.msgpack.Decoder(expected, ext_hook=_unpack_array, dec_hook=_require_array)
