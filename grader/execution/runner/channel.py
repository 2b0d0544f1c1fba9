"""Length-prefixed messages over a pair of pipes."""

from __future__ import annotations

from typing import IO

HEADER_BYTES = 4


class Channel:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes]) -> None:
        self.incoming = incoming
        self.outgoing = outgoing

    @classmethod
    def from_descriptors(cls, incoming: int, outgoing: int) -> Channel:
        return cls(open(incoming, "rb"), open(outgoing, "wb"))

    def send(self, data: bytes) -> None:
        self.outgoing.write(len(data).to_bytes(HEADER_BYTES) + data)
        self.outgoing.flush()

    def receive(self, limit: int = 2**32) -> bytes:
        """The next message. Raises EOFError at the end, and ValueError past `limit` bytes."""
        size = int.from_bytes(self._read(HEADER_BYTES))
        if size > limit:
            raise ValueError(f"a message of {size} bytes is over the limit")
        return self._read(size)

    def _read(self, size: int) -> bytes:
        if len(data := self.incoming.read(size)) < size:
            raise EOFError
        return data
