"""Events that have arrived and have not been read."""

import itertools
from collections import deque
from dataclasses import dataclass
from typing import Any, TypeAlias

from ._base import Event
from ._generated import DroppedEvent, TimeoutError

MAX_UNREAD = 65536
"""How many unread events of one name are kept."""

Kind: TypeAlias = type[Event] | str


@dataclass(frozen=True, slots=True)
class UnknownEvent(Event):
    """An event from a later server, as it was sent."""

    event = "unknown"

    name: str
    data: dict[str, Any]


def names(kinds: tuple[Kind, ...]) -> list[str]:
    """Give the protocol's name for each kind of event."""
    return [kind if isinstance(kind, str) else kind.event for kind in kinds]


class Inbox:
    """A queue for each name, so that waiting for one kind neither scans nor loses the others."""

    def __init__(self) -> None:
        self.subscribed = {DroppedEvent.event}
        self._queues: dict[str, deque[tuple[int, Event]]] = {}
        self._order = itertools.count()
        self._dropped = 0

    def put(self, name: str, event: Event) -> None:
        queue = self._queues.get(name)
        if queue is None:
            queue = self._queues[name] = deque()
        if len(queue) >= MAX_UNREAD and event.droppable:
            _, oldest = queue.popleft()
            self._dropped += oldest.count if isinstance(oldest, DroppedEvent) else 1
        queue.append((next(self._order), event))

    def take(self, wanted: list[str]) -> Event | None:
        """Remove the oldest event with one of the names, or with any name if none is given."""
        if self._dropped and (not wanted or DroppedEvent.event in wanted):
            count, self._dropped = self._dropped, 0
            return DroppedEvent(count)
        queues = [q for name, q in self._queues.items() if q and (not wanted or name in wanted)]
        return min(queues, key=lambda q: q[0][0]).popleft()[1] if queues else None

    def timed_out(self, wanted: list[str], seconds: float | None) -> TimeoutError:
        message = f"no {' or '.join(wanted) or 'new'} event within {seconds} s"
        if missing := [name for name in wanted if name not in self.subscribed]:
            message += f"; call subscribe({missing}) first"
        return TimeoutError(message)
