"""Bytes to text, for sources, file names and rosters alike."""

import re

import chardet

ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "gb18030", "cp1252")
# chardet's sample keeps only the ends of each ASCII run: a file of code would outweigh its one
# Chinese identifier. Runs shrink by an even byte count, so that UTF-16 stays aligned.
_ASCII_RUN = re.compile(rb"([\t-~]{2})(?:[\t-~]{64})*+(?:[\t-~]{2})*+")


def decode_text(data: bytes) -> str:
    """The text of `data`, with LF line ends and no byte-order mark."""
    detection = chardet.detect(_ASCII_RUN.sub(rb"\1", data), include_encodings=ENCODINGS)
    text = data.decode(detection["encoding"] or "utf-8", errors="replace")
    return normalize_text(text)


def normalize_text(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
