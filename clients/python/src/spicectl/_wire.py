"""One connection's lines, calls and subscriptions. It does no I/O, so both clients share it."""

import copy
import json
from collections.abc import Callable
from typing import Any

from ._base import DisconnectedError, Error, Event, Params, ProtocolError, T
from ._events import Inbox, UnknownEvent
from ._generated import ERRORS, EVENTS, BusyError, HelloResult, TimeoutError
from ._line import LongLine, load

MAX_LINE = 16384 * 16384 * 4 * 4 // 3 + 4096
"""The longest line that is read: the base64 of the largest screen's pixels."""

RETRY_SECONDS = 0.01

_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, RecursionError)
_dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode


class Call:
    """A request on its way. Once `done`, it has a `value` or an `error`."""

    __slots__ = ("done", "error", "id", "line", "outcome", "value", "verb", "wake")

    def __init__(self, id: int, verb: str, line: bytes, outcome: tuple[str, ...]) -> None:
        self.id = id
        self.verb = verb
        self.line = line
        self.done = False
        self.value: Any = None
        self.error: Error | None = None
        self.outcome = outcome
        """The success and failure events, where they end the call and the reply does not."""
        self.wake: Callable[[], object] | None = None

    def result(self, read: Callable[[Any], T]) -> T:
        if self.error is not None:
            raise self.error
        try:
            return read(self.value)
        except _MALFORMED as e:
            raise ProtocolError(f"the result of {self.verb} is malformed: {e!r}") from None

    def timed_out(self, seconds: float | None) -> TimeoutError:
        return TimeoutError(f"the server did not answer {self.verb} within {seconds} s")


def _line(id: int, verb: str, params: Params) -> bytes:
    given = {name: value for name, value in params.items() if value is not None}
    return f'{{"id":{id},"method":{_dump(verb)},"params":{_dump(given)}}}\n'.encode()


def _error(code: str, message: str) -> Error:
    error = ERRORS.get(code, Error)(message)
    error.code = code
    return error


def worth_retrying(error: Error) -> bool:
    """Tell whether connecting may work once the daemon is up or the last client has left."""
    return isinstance(error, DisconnectedError | BusyError)


def supports(server: HelloResult, name: str) -> bool:
    return name in server.supported_methods or name in server.supported_events


class Wire:
    """The caller serialises access."""

    def __init__(self) -> None:
        self.inbox = Inbox()
        self.closed: Error | None = None
        self.partial: LongLine | None = None
        self._calls: dict[object, Call] = {}
        self._last_id = 0
        # Events that this client follows for itself, to learn how its calls end.
        self._borrowed: set[str] = set()
        self._kept: dict[int, list[str]] = {}

    def request(self, verb: str, params: Params, outcome: tuple[str, ...] = ()) -> Call:
        """Register a call. Its `line` is then to be sent."""
        self.check_open()
        self._last_id += 1
        if verb == "subscribe":
            self.inbox.subscribed.update(params.get("events", ()))
        elif verb == "unsubscribe" and "events" in params:
            params = self._unsubscribe(params["events"])
        line = _line(self._last_id, verb, params)
        if not self._borrowed.issuperset(outcome):
            # No call has the id 0, so this reply is ignored.
            line = _line(0, "subscribe", {"events": outcome}) + line
            self._borrowed.update(outcome)
        call = self._calls[self._last_id] = Call(self._last_id, verb, line, outcome)
        return call

    def _unsubscribe(self, events: list[str]) -> Params:
        hidden = self._borrowed.intersection(events)
        if kept := sorted(hidden & self.inbox.subscribed):
            self._kept[self._last_id] = kept
        self.inbox.subscribed.difference_update(events)
        return {"events": [name for name in events if name not in hidden]}

    def forget(self, call: Call) -> None:
        """Give up on a call. Its reply will be ignored."""
        self._calls.pop(call.id, None)

    def check_open(self) -> None:
        if self.closed is not None:
            raise copy.copy(self.closed)

    def close(self, why: Error) -> None:
        if self.closed is None:
            self.closed = why
            self.partial = None
            self._fail_all(why)

    def feed(self, data: bytes) -> None:
        """Take what was read from the socket. Empty data is its end."""
        if not data:
            self.close(DisconnectedError("the server closed the connection: its session has ended"))
        start = 0
        while self.closed is None and (end := data.find(b"\n", start)) >= 0:
            line, start = data[start:end], end + 1
            try:
                if whole := self.partial:
                    self.partial = None
                    whole.add(line)
                    if not whole.blank():
                        self._receive(whole.message())
                elif line and not line.isspace():
                    self._receive(load(line.decode()))
            except _MALFORMED as e:
                # The line is left out, since it may hold clipboard text.
                self.close(ProtocolError(f"the server sent a malformed line ({type(e).__name__})"))
        if start < len(data) and self.closed is None:
            self.partial = self.partial or LongLine()
            self.partial.add(data[start:])
            if self.partial.size > MAX_LINE:
                self.close(ProtocolError(f"the server sent a line of over {MAX_LINE} bytes"))

    def _receive(self, message: dict[str, Any]) -> None:
        if (name := message.get("event")) is not None:
            self._event(name, message.get("data") or {})
            return
        call = self._calls.get(message.get("id"))
        if not message["ok"]:
            error = _error(message["error"]["code"], message["error"].get("message", ""))
            if call is not None:
                self._end(call, error)
            elif isinstance(error, BusyError):
                self.close(error)
            elif message.get("id") is None:  # the server could not tell which request it was
                self._fail_all(error)
        elif call is not None and not call.outcome:
            call.value = message.get("result") or {}
            if kept := self._kept.pop(call.id, None):
                call.value["unsubscribed"] += kept
            self._end(call, None)

    def _event(self, name: str, data: dict[str, Any]) -> None:
        read = EVENTS.get(name)
        event: Event = read(data) if read else UnknownEvent(name, data)
        if name in self._borrowed:
            call = self._calls.get(data["request_id"])
            if call is not None and name in call.outcome:
                call.value = event
                self._end(call, None if name == call.outcome[0] else _error(name, data["reason"]))
            if name not in self.inbox.subscribed:
                return
        self.inbox.put(name, event)

    def _fail_all(self, error: Error) -> None:
        for call in list(self._calls.values()):
            self._end(call, copy.copy(error))

    def _end(self, call: Call, error: Error | None) -> None:
        del self._calls[call.id]
        call.error = error
        call.done = True
        if call.wake is not None:
            call.wake()
