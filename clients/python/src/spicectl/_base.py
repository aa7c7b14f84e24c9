"""What the generated module builds on. It knows no verb."""

import os
import struct
import zlib
from abc import ABC, abstractmethod
from base64 import b64encode
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, ClassVar, TypeAlias, TypeVar

T = TypeVar("T")
E = TypeVar("E", bound="Event")
Params: TypeAlias = dict[str, Any]
StrPath: TypeAlias = str | os.PathLike[str]


class Error(Exception):
    """Any failure. Each code has a subclass; a code without one is kept in `code`."""

    code = ""

    @property
    def message(self) -> str:
        """The cause, for people."""
        return str(self)


class DisconnectedError(Error, ConnectionError):
    """The control socket cannot be reached, or has closed."""

    code = "disconnected"


class ProtocolError(Error):
    """The server sent something that the protocol does not allow."""

    code = "protocol"


class LaunchError(Error):
    """The daemon did not start, or did not connect to its console."""

    code = "launch"


class Event:
    """Something that the server reports unasked."""

    __slots__ = ()

    event: ClassVar[str]
    """The name to subscribe to."""
    droppable: ClassVar[bool] = True
    """Whether it may be discarded when nobody reads it."""


_SUFFIXES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg"}


class Picture:
    """A result that holds an image."""

    __slots__ = ()

    # The generated subclasses hold these as fields.
    width: int
    height: int
    format: str
    data: bytes

    def save(self, path: StrPath) -> None:
        """Write the picture to a file. Raw pixels become a PNG if the name ends in `.png`."""
        path = Path(path)
        wanted = _SUFFIXES.get(path.suffix.lower(), self.format)
        path.write_bytes(self._encoded(wanted))

    def _encoded(self, wanted: str) -> bytes:
        if wanted == self.format:
            return self.data
        if (self.format, wanted) != ("rgba", "png"):
            raise ValueError(f"the picture is {self.format}, not {wanted}: ask for that format")
        stride = self.width * 4
        rows = b"".join(
            b"\0" + self.data[y * stride : (y + 1) * stride] for y in range(self.height)
        )
        header = struct.pack(">IIBBBBB", self.width, self.height, 8, 6, 0, 0, 0)
        chunks = (b"IHDR" + header, b"IDAT" + zlib.compress(rows, 1), b"IEND")
        return b"\x89PNG\r\n\x1a\n" + b"".join(
            (len(c) - 4).to_bytes(4, "big") + c + zlib.crc32(c).to_bytes(4, "big") for c in chunks
        )

    def _repr_png_(self) -> bytes | None:
        """Show the picture in a notebook."""
        return None if self.format == "jpeg" else self._encoded("png")

    def __repr__(self) -> str:
        size = f"{self.width}x{self.height}"
        return f"<{type(self).__name__} {size} {self.format}, {len(self.data)} bytes>"


Binary: TypeAlias = bytes | StrPath | Picture


def encode(value: Binary) -> str:
    """Give the base64 of bytes, of a file, or of a picture as a PNG."""
    if isinstance(value, Picture):
        value = value._encoded("png")
    elif isinstance(value, str | os.PathLike):
        value = Path(value).read_bytes()
    return b64encode(value).decode()


def listed(values: Iterable[object]) -> list[object]:
    """Take a lone string as one item, never as its characters."""
    return [values] if isinstance(values, str) else list(values)


def nothing(_result: object) -> None:
    """Read a result that has no fields."""


class Caller(ABC):
    """The four ways in which a generated method reaches the server."""

    @abstractmethod
    def _call(self, verb: str, params: Params, read: Callable[[Any], T]) -> T:
        """Call a verb that replies at once."""

    @abstractmethod
    def _call_and_wait(self, verb: str, params: Params, read: Callable[[Any], T]) -> T:
        """Call a verb that takes as long as its work does."""

    @abstractmethod
    def _start(self, verb: str, params: Params) -> int:
        """Call a verb that ends in an event, and give its request id."""

    @abstractmethod
    def _finish(self, verb: str, params: Params, success: type[E], failure: type[Event]) -> E:
        """Call a verb that ends in an event, and give that event."""


class AsyncCaller(ABC):
    """`Caller` for asyncio."""

    @abstractmethod
    async def _call(self, verb: str, params: Params, read: Callable[[Any], T]) -> T: ...

    @abstractmethod
    async def _call_and_wait(self, verb: str, params: Params, read: Callable[[Any], T]) -> T: ...

    @abstractmethod
    async def _start(self, verb: str, params: Params) -> int: ...

    @abstractmethod
    async def _finish(
        self, verb: str, params: Params, success: type[E], failure: type[Event]
    ) -> E: ...
