"""The blocking client."""

import math
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, overload

from . import _wire
from ._base import DisconnectedError, E, Error, Event, Params, StrPath, T, nothing
from ._events import Kind, names
from ._generated import PROTOCOL_VERSION, HelloResult, Verbs
from ._line import as_sent
from ._wire import Call, Wire

# Both sockets always have a timeout, because Python would otherwise make their one
# descriptor blocking.
_LONGEST_WAIT = 86400.0


def _deadline(timeout: float | None) -> float:
    return math.inf if timeout is None else time.monotonic() + timeout


class Client(Verbs):
    """A connection to a control socket, from `connect` or `launch`.

    Threads may share it. It has no thread of its own: whichever caller is waiting reads the
    socket for all of them, which spares a small call two thread switches.
    """

    server: HelloResult
    """What the server said of itself."""

    def __init__(self, sock: socket.socket, timeout: float | None) -> None:
        self._timeout = timeout
        self._wire = Wire()
        self._writer = sock
        self._reader = sock.dup()  # so that its timeout is its own
        self._sending = threading.Lock()
        self._lock = threading.Lock()
        self._news = threading.Condition(self._lock)
        self._reading = False
        self._followers = 0

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Leave. Waiting calls fail, typing stops, and held keys are released."""
        with self._lock:
            self._wire.close(DisconnectedError("the client is closed"))
            with suppress(OSError):
                self._writer.shutdown(socket.SHUT_RDWR)  # wakes a thread that is reading
            self._writer.close()
            if not self._reading:
                self._reader.close()
            self._news.notify_all()

    def supports(self, name: str) -> bool:
        """Tell whether the server has a verb or an event."""
        return _wire.supports(self.server, name)

    def call(self, verb: str, /, **params: object) -> dict[str, Any]:
        """Call a verb by name, such as a later server's, and give its result as it was sent."""
        return self._call_and_wait(verb, params, as_sent)

    @overload
    def next_event(self, kind: type[E], /, *, timeout: float | None = 30) -> E: ...
    @overload
    def next_event(self, *kinds: Kind, timeout: float | None = 30) -> Event: ...
    def next_event(self, *kinds: Kind, timeout: float | None = 30) -> Event:
        """Give the oldest unread event of the given classes or names, or else of any.

        Other events stay to be read. `timeout` is in seconds, and None is no limit.

        Raises:
            TimeoutError: None came in time.
            DisconnectedError: None is left, and the connection has closed.
        """
        wanted = names(kinds)
        event = self._take(wanted, _deadline(timeout))
        if event is None:
            raise self._wire.inbox.timed_out(wanted, timeout)
        return event

    @overload
    def events(self, kind: type[E], /, *, timeout: float | None = None) -> Iterator[E]: ...
    @overload
    def events(self, *kinds: Kind, timeout: float | None = None) -> Iterator[Event]: ...
    def events(self, *kinds: Kind, timeout: float | None = None) -> Iterator[Event]:
        """Yield events like `next_event`, until the connection closes or a wait times out."""
        wanted = names(kinds)
        with suppress(DisconnectedError):
            while (event := self._take(wanted, _deadline(timeout))) is not None:
                yield event

    def _take(self, wanted: list[str], deadline: float) -> Event | None:
        with self._lock:
            in_time = True
            while (event := self._wire.inbox.take(wanted)) is None:
                self._wire.check_open()
                if not in_time:
                    break
                in_time = self._await_news(deadline)
            return event

    def _call(self, verb: str, params: Params, read: Callable[[Any], T]) -> T:
        return self._exchange(verb, params, self._timeout).result(read)

    def _call_and_wait(self, verb: str, params: Params, read: Callable[[Any], T]) -> T:
        return self._exchange(verb, params, None).result(read)

    def _start(self, verb: str, params: Params) -> int:
        call = self._exchange(verb, params, self._timeout)
        call.result(nothing)
        return call.id

    def _finish(self, verb: str, params: Params, success: type[E], failure: type[Event]) -> E:
        call = self._exchange(verb, params, None, (success.event, failure.event))
        event: E = call.result(lambda e: e)
        return event

    def _exchange(
        self, verb: str, params: Params, timeout: float | None, outcome: tuple[str, ...] = ()
    ) -> Call:
        deadline = _deadline(timeout)
        with self._sending:  # requests go out in the order in which the wire counts them
            with self._lock:
                call = self._wire.request(verb, params, outcome)
            self._send(call)
        with self._lock:
            try:
                while not call.done:
                    if not self._await_news(deadline) and not call.done:
                        raise call.timed_out(timeout)
            finally:
                self._wire.forget(call)
        return call

    def _send(self, call: Call) -> None:
        try:
            self._writer.sendall(call.line)
        except TimeoutError:
            self.close()  # half a line may have gone
            raise call.timed_out(self._timeout) from None
        except OSError:
            # The server has closed, and reading tells why, as with `busy`.
            with suppress(OSError):
                self._writer.shutdown(socket.SHUT_WR)
        except BaseException:
            self.close()
            raise

    def _await_news(self, deadline: float) -> bool:
        """Read once, or wait for the thread that does. Tell whether there is time to go on.

        The caller holds the lock.
        """
        left = deadline - time.monotonic()
        wait = min(max(left, 0), _LONGEST_WAIT)
        if self._reading:
            self._followers += 1
            try:
                self._news.wait(wait)
            finally:
                self._followers -= 1
            return left > 0

        self._reading = True
        size = 1 << 18 if self._wire.partial else 1 << 14
        data = None
        try:
            self._lock.release()
            self._reader.settimeout(wait)
            data = self._reader.recv(size)
        except (TimeoutError, BlockingIOError):
            pass
        except OSError:
            data = b""
        finally:
            self._lock.acquire()
            self._reading = False
            if self._followers:
                self._news.notify_all()
            if data is not None:
                self._wire.feed(data)
            if self._wire.closed is not None:
                self._reader.close()
        return left > 0


def connect(
    path: StrPath, *, timeout: float | None = 60, wait: float = 0, name: str = "spicectl-python"
) -> Client:
    """Connect to the control socket of spicectl or any other 1.x server, and say hello.

    Args:
        path: The daemon's `--control-socket`.
        timeout: The seconds to allow for a reply. Verbs that type or wait have no such limit.
        wait: The seconds to keep trying while the socket is absent or has another client.
        name: Names this client in the server's log.

    Raises:
        DisconnectedError: Nothing is listening there.
        BusyError: Another client is connected.
    """
    deadline = _deadline(wait)
    while True:
        try:
            return _open(path, timeout, name)
        except Error as error:
            if not _wire.worth_retrying(error) or time.monotonic() >= deadline:
                raise
        time.sleep(_wire.RETRY_SECONDS)


def dial(path: StrPath, timeout: float) -> socket.socket:
    sock = socket.socket(socket.AF_UNIX)
    try:
        sock.settimeout(timeout)
        sock.connect(os.fspath(path))
    except OSError as cause:
        sock.close()
        raise DisconnectedError(
            f"cannot connect to {os.fspath(path)}: {cause.strerror or cause}; "
            "check that a daemon is running with this --control-socket"
        ) from None
    return sock


def _open(path: StrPath, timeout: float | None, name: str) -> Client:
    client = Client(dial(path, timeout or _LONGEST_WAIT), timeout)
    try:
        client.server = client.hello(name, PROTOCOL_VERSION)
    except BaseException:
        client.close()
        raise
    return client
