"""Reads a line that comes in parts, and decodes its picture meanwhile."""

import binascii
import json
from base64 import b64encode
from typing import Any

_FIELD = "data_base64"
_OPENING = b'"data_base64":"'
_HEAD = 1 << 14
_MARK = "*"  # stands for the picture, and is no base64

load = json.JSONDecoder().decode


class LongLine:
    """A picture takes thrice as long if it is first held as text. Anything unusual stays text."""

    def __init__(self) -> None:
        self.size = 0
        self._text = bytearray()
        self._start = 0  # of the picture's string in the text, if it is being lifted or has been
        self._lifting = False
        self._pieces: list[bytes] = []

    def add(self, part: bytes) -> None:
        self._text += part
        if self.size < _HEAD <= len(self._text) and (at := self._text.find(_OPENING, 0, _HEAD)) > 0:
            self._start, self._lifting = at + len(_OPENING), True
        self.size += len(part)
        if self._lifting:
            self._lift()

    def _lift(self) -> None:
        text, start = self._text, self._start
        end = text.find(b'"', start)
        self._lifting = end < 0
        if self._lifting:  # the last group, which may have padding, waits for the quote
            end = start + max(len(text) - start - 1, 0) // 4 * 4
        size = (end - start) * 3 / 4 - (0 if self._lifting else text.count(b"=", end - 2, end))
        try:
            piece = binascii.a2b_base64(text[start:end])
        except binascii.Error:
            piece = b""
        if len(piece) == size:  # the decoder passes over what is not base64, such as an escape
            self._pieces.append(piece)
            text[start:end] = b"" if self._lifting else _MARK.encode()
        else:
            self._put_back(0)

    def _put_back(self, over: int) -> None:
        self._text[self._start : self._start + over] = b64encode(b"".join(self._pieces))
        self._start, self._lifting, self._pieces = 0, False, []

    def blank(self) -> bool:
        return self._text.isspace()

    def message(self) -> Any:
        """Give the line's value. A result's picture may be bytes."""
        message = load(self._text.decode())
        if not self._start:
            return message
        if isinstance(result := message.get("result"), dict) and result.get(_FIELD) == _MARK:
            result[_FIELD] = b"".join(self._pieces)
            return message
        self._put_back(len(_MARK))
        return self.message()


def decode(value: str | bytes) -> bytes:
    """Give the bytes of a result's base64 field."""
    return value if isinstance(value, bytes) else binascii.a2b_base64(value)


def as_sent(result: Any) -> dict[str, Any]:
    """Give a result with its picture as base64 again."""
    fields = dict(result)
    if isinstance(picture := fields.get(_FIELD), bytes):
        fields[_FIELD] = b64encode(picture).decode()
    return fields
