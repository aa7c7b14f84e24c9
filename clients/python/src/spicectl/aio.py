"""The asyncio client: the same verbs, types and errors, with `await`.

async with spicectl.aio.connect(path) as vm:
    await vm.paste("ls\\n")
"""

import asyncio
import socket
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any, overload

from . import _wire
from ._base import DisconnectedError, E, Error, Event, Params, StrPath, T, nothing
from ._client import dial
from ._daemon import Daemon
from ._events import Kind, names
from ._generated import PROTOCOL_VERSION, AsyncVerbs, HelloResult, NotConnectedError
from ._line import as_sent
from ._wire import Call, Wire

__all__ = ["Client", "connect", "launch"]


def _wake(waiter: "asyncio.Future[None]") -> None:
    if not waiter.done():
        waiter.set_result(None)


async def _sleep(waiter: "asyncio.Future[None]", seconds: float | None) -> None:
    """Wait until woken, or for the time."""
    timer = None if seconds is None else waiter.get_loop().call_later(seconds, _wake, waiter)
    try:
        await waiter
    finally:
        if timer is not None:
            timer.cancel()


class _Reader(asyncio.BufferedProtocol):
    """Reads into one buffer, where a plain Protocol would allocate 256 KiB for each reply."""

    def __init__(self, sock: socket.socket) -> None:
        self._sock = sock
        self._buffer = memoryview(bytearray(1 << 18))
        self.wire = Wire()
        self.listeners: set[asyncio.Future[None]] = set()
        self.lost = asyncio.Event()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self.wire.feed(bytes(self._buffer[:nbytes]))
        for listener in self.listeners:
            _wake(listener)

    def connection_lost(self, exc: Exception | None) -> None:
        # After a failed write asyncio reads no more, and would miss a last line such as `busy`.
        with suppress(OSError):
            while self.wire.closed is None:
                self.buffer_updated(self._sock.recv_into(self._buffer))
        self.buffer_updated(0)
        self.lost.set()


class Client(AsyncVerbs):
    """A connection to a control socket, from `connect` or `launch`.

    Tasks may share it. Cancelling a call discards its reply, but does not stop the server's work.
    """

    server: HelloResult
    """What the server said of itself."""

    def __init__(
        self, transport: asyncio.Transport, reader: _Reader, timeout: float | None
    ) -> None:
        self._transport = transport
        self._reader = reader
        self._wire = reader.wire
        self._timeout = timeout
        self._loop = asyncio.get_running_loop()

    async def close(self) -> None:
        """Leave. Waiting calls fail, typing stops, and held keys are released."""
        self._wire.close(DisconnectedError("the client is closed"))
        if not self._reader.lost.is_set():
            self._transport.abort()
        await self._reader.lost.wait()

    def supports(self, name: str) -> bool:
        """Tell whether the server has a verb or an event."""
        return _wire.supports(self.server, name)

    async def call(self, verb: str, /, **params: object) -> dict[str, Any]:
        """Call a verb by name, such as a later server's, and give its result as it was sent."""
        return await self._call_and_wait(verb, params, as_sent)

    @overload
    async def next_event(self, kind: type[E], /, *, timeout: float | None = 30) -> E: ...
    @overload
    async def next_event(self, *kinds: Kind, timeout: float | None = 30) -> Event: ...
    async def next_event(self, *kinds: Kind, timeout: float | None = 30) -> Event:
        """Give the oldest unread event of the given kinds, as `spicectl.Client.next_event` does."""
        wanted = names(kinds)
        event = await self._take(wanted, timeout)
        if event is None:
            raise self._wire.inbox.timed_out(wanted, timeout)
        return event

    @overload
    def events(self, kind: type[E], /, *, timeout: float | None = None) -> AsyncIterator[E]: ...
    @overload
    def events(self, *kinds: Kind, timeout: float | None = None) -> AsyncIterator[Event]: ...
    async def events(self, *kinds: Kind, timeout: float | None = None) -> AsyncIterator[Event]:
        """Yield events like `next_event`, until the connection closes or a wait times out."""
        wanted = names(kinds)
        with suppress(DisconnectedError):
            while (event := await self._take(wanted, timeout)) is not None:
                yield event

    async def _take(self, wanted: list[str], timeout: float | None) -> Event | None:
        start = time.monotonic()
        left = timeout
        while (event := self._wire.inbox.take(wanted)) is None:
            self._wire.check_open()
            if left is not None and left < 0:
                break
            listener = self._loop.create_future()
            self._reader.listeners.add(listener)
            try:
                await _sleep(listener, left)
            finally:
                self._reader.listeners.remove(listener)
            left = None if timeout is None else start + timeout - time.monotonic()
        return event

    async def _call(self, verb: str, params: Params, read: Callable[[Any], T]) -> T:
        return (await self._exchange(self._wire.request(verb, params), self._timeout)).result(read)

    async def _call_and_wait(self, verb: str, params: Params, read: Callable[[Any], T]) -> T:
        return (await self._exchange(self._wire.request(verb, params), None)).result(read)

    async def _start(self, verb: str, params: Params) -> int:
        call = await self._exchange(self._wire.request(verb, params), self._timeout)
        call.result(nothing)
        return call.id

    async def _finish(self, verb: str, params: Params, success: type[E], failure: type[Event]) -> E:
        outcome = (success.event, failure.event)
        call = await self._exchange(self._wire.request(verb, params, outcome), None)
        event: E = call.result(lambda e: e)
        return event

    async def _exchange(self, call: Call, timeout: float | None) -> Call:
        waiter = self._loop.create_future()
        call.wake = lambda: _wake(waiter)
        try:
            self._transport.write(call.line)
            await _sleep(waiter, timeout)
        finally:
            self._wire.forget(call)
        if not call.done:
            raise call.timed_out(timeout)
        return call


@asynccontextmanager
async def connect(
    path: StrPath, *, timeout: float | None = 60, wait: float = 0, name: str = "spicectl-python"
) -> AsyncIterator[Client]:
    """Connect to a control socket and say hello, as `spicectl.connect` does."""
    deadline = time.monotonic() + wait
    while True:
        try:
            client = await _open(path, timeout, name)
            break
        except Error as error:
            if not _wire.worth_retrying(error) or time.monotonic() >= deadline:
                raise
        await asyncio.sleep(_wire.RETRY_SECONDS)
    try:
        yield client
    finally:
        await client.close()


async def _open(path: StrPath, timeout: float | None, name: str) -> Client:
    sock = dial(path, 0)
    loop = asyncio.get_running_loop()
    transport, reader = await loop.create_unix_connection(lambda: _Reader(sock), sock=sock)
    client = Client(transport, reader, timeout)
    try:
        client.server = await client.hello(name, PROTOCOL_VERSION)
    except BaseException:
        await client.close()
        raise
    return client


@asynccontextmanager
async def launch(
    target: StrPath, *, password: str | None = None, args: Sequence[str] = (), timeout: float = 30
) -> AsyncIterator[Client]:
    """Start a daemon for a console and always stop it, as `spicectl.launch` does."""
    daemon = Daemon(target, password, args, timeout)
    client: Client | None = None
    try:
        async with AsyncExitStack() as stack:
            while True:
                try:
                    if client is None:
                        client = await stack.enter_async_context(connect(daemon.socket))
                    status = await client.status()
                except (DisconnectedError, NotConnectedError):
                    status = None
                if daemon.ready(status) and client is not None:
                    break
                await asyncio.sleep(_wire.RETRY_SECONDS)
            yield client
        await asyncio.to_thread(daemon.flush)
    except DisconnectedError as error:
        daemon.explain(error)
        raise
    finally:
        await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, daemon.stop))
