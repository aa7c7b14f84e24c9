"""Load tests with Locust: `pip install "spicectl[locust]"`.

class Typist(ConsoleUser):
    @task
    def type(self):
        self.probe("a")
"""

import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NoReturn
from uuid import uuid4

from gevent import GreenletExit
from gevent.event import AsyncResult
from locust import User, events
from locust.env import Environment
from locust.rpc import Message
from locust.runners import STATE_MISSING, MasterRunner, Runner, WorkerRunner

from . import Client, DisconnectedError, Error, LaunchError, Region, connect, launch

__all__ = ["ConsoleUser"]

_ASK, _GRANT, _RETURN = "spice_ask", "spice_grant", "spice_return"
_GRANT_SECONDS = 60

_grants: dict[str, "AsyncResult[int]"] = {}


class _Desk:
    """Lends out line numbers of the consoles file, on the master.

    A second viewer evicts the first, so two users must never share a console. Only numbers
    cross Locust's network, which is not encrypted.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._loans: dict[str, tuple[int, str]] = {}  # by user: the number, and the user's worker

    def lend(self, msg: Message, **_: object) -> None:
        taken = {number for number, worker in self._loans.values() if self._alive(worker)}
        number = min(set(range(len(taken) + 1)) - taken)
        self._loans[msg.data] = number, msg.node_id
        self._runner.send_message(_GRANT, [msg.data, number], msg.node_id)

    def take_back(self, msg: Message, **_: object) -> None:
        self._loans.pop(msg.data, None)

    def reset(self, **_: object) -> None:
        self._loans.clear()

    def _alive(self, worker: str) -> bool:
        if not isinstance(self._runner, MasterRunner):
            return True
        return (
            worker in self._runner.clients and self._runner.clients[worker].state != STATE_MISSING
        )


def _granted(msg: Message, **_: object) -> None:
    user, number = msg.data
    if user in _grants:
        _grants[user].set(number)


def _add_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--consoles",
        metavar="FILE",
        default="",
        help="A file on each worker with one console a line: a target or a control socket's path",
    )


def _listen(environment: Environment, **_: object) -> None:
    runner = environment.runner
    if runner is None:
        return
    if not isinstance(runner, WorkerRunner):
        desk = _Desk(runner)
        runner.register_message(_ASK, desk.lend)
        runner.register_message(_RETURN, desk.take_back)
        environment.events.test_start.add_listener(desk.reset)  # type: ignore[no-untyped-call]
    if not isinstance(runner, MasterRunner):
        runner.register_message(_GRANT, _granted)


events.init_command_line_parser.add_listener(_add_option)  # type: ignore[no-untyped-call]
events.init.add_listener(_listen)  # type: ignore[no-untyped-call]


class ConsoleUser(User):
    """A simulated user with a console of its own, as `self.vm`."""

    abstract = True

    daemon_args: Sequence[str] = ("--lossy",)
    """Flags for the user's daemon. By default it behaves as an ordinary viewer."""

    vm: Client

    def __init__(self, environment: Environment) -> None:
        super().__init__(environment)
        self._held = ExitStack()
        self._loan: str | None = None

    def console(self, number: int) -> str:
        """Give the target for a number from 0, which no other running user has.

        It is that line of `--consoles`. Override this to ask your cloud for a console instead.
        """
        path = self.environment.parsed_options.consoles
        if not path:
            raise LaunchError("no consoles: pass --consoles FILE, with one target a line")
        lines = (line.strip() for line in Path(path).read_text("utf-8-sig").splitlines())
        targets = [line for line in lines if line and not line.startswith("#")]
        if number >= len(targets):
            raise LaunchError(
                f"{path} has only {len(targets)} consoles: add more, or run fewer users"
            )
        return targets[number]

    def on_start(self) -> None:
        """Connect. A subclass that overrides this calls it first."""
        start = time.perf_counter()
        try:
            target = self.console(self._borrow())
            is_socket = "://" not in target and "\n" not in target and Path(target).is_socket()
            opened = connect(target, wait=5) if is_socket else launch(target, args=self.daemon_args)
            self.vm = self._held.enter_context(opened)
        except (Error, OSError) as error:
            self._report("connect", _since(start), error)
            self._give_up()
        self._report("connect", _since(start), None)

    def on_stop(self) -> None:
        """Disconnect, and free the console. A subclass that overrides this calls it last."""
        self._held.close()
        if self._loan is not None:
            self.environment.runner.send_message(_RETURN, self._loan)

    def probe(
        self,
        key: str,
        *,
        region: Region | tuple[int, int, int, int] | None = None,
        timeout_ms: int | None = None,
        name: str = "key to screen",
    ) -> None:
        """Press a key, and report the time to the first changed pixel as the daemon measured it."""
        with self._reporting(name) as measured:
            measured.append(
                self.vm.probe_latency(key, region=region, timeout_ms=timeout_ms).latency_ms
            )

    @contextmanager
    def measure(self, name: str) -> Iterator[None]:
        """Report how long a block takes. An error from the client is reported as its failure."""
        with self._reporting(name):
            yield

    @contextmanager
    def _reporting(self, name: str) -> Iterator[list[float]]:
        start = time.perf_counter()
        measured: list[float] = []
        try:
            yield measured
        except Error as error:
            self._report(name, _since(start), error)
            if isinstance(error, DisconnectedError):
                self._give_up()
        else:
            self._report(name, measured[0] if measured else _since(start), None)

    def _report(self, name: str, milliseconds: float, error: Exception | None) -> None:
        self.environment.events.request.fire(
            request_type="SPICE",
            name=name,
            response_time=milliseconds,
            response_length=0,
            exception=error,
            context=self.context(),
        )

    def _give_up(self) -> NoReturn:
        self._loan = None  # the dead console stays lent, or each new user would get it in turn
        raise GreenletExit from None  # StopUser would log a traceback from on_start

    def _borrow(self) -> int:
        runner: Any = self.environment.runner
        user = self._loan = uuid4().hex
        grant = _grants[user] = AsyncResult()
        try:
            runner.send_message(_ASK, user)
            number: int | None = grant.wait(_GRANT_SECONDS)
        finally:
            del _grants[user]
        if number is None:
            raise LaunchError(
                "the master lent no console: its locustfile must import spicectl.locust"
            )
        return number


def _since(start: float) -> float:
    return (time.perf_counter() - start) * 1000
