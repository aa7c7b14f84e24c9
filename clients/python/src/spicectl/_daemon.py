"""A daemon as a child process."""

import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ._base import DisconnectedError, Error, LaunchError, StrPath
from ._client import Client, connect
from ._generated import NotConnectedError, StatusResult
from ._wire import RETRY_SECONDS

_STOP_SECONDS = 10
_FIRST_PICTURE_SECONDS = 2  # a guest may have no display, or have turned it off
_LOG_TAIL = 2000


def find_binary() -> str:
    """Give the path of the daemon: `$SPICECTL_BIN`, else the wheel's own, else the one on PATH."""
    from importlib import metadata  # slow to import, and `connect` has no use for it

    if chosen := os.environ.get("SPICECTL_BIN"):
        return chosen
    for distribution in metadata.distributions(name="spicectl"):
        for file in distribution.files or ():
            if file.name == "spicectl" and os.access(path := str(file.locate()), os.X_OK):
                return os.path.normpath(path)
    if found := shutil.which("spicectl"):
        return found
    raise LaunchError(
        "cannot find the spicectl program: install a wheel that carries it, "
        "put it on PATH, or name it in SPICECTL_BIN"
    )


class Daemon:
    """A running `spicectl serve`, with its socket and log in a private folder."""

    def __init__(
        self, target: StrPath, password: str | None, args: Sequence[str], timeout: float
    ) -> None:
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout
        self._connected_at: float | None = None
        with ExitStack() as cleanup:
            # A socket's path may have only about a hundred bytes.
            base = None if len(os.fsencode(tempfile.gettempdir())) < 70 else "/tmp"
            folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory("", "spicectl-", base)))
            self.socket = folder / "control"
            self._log = folder / "log"
            # The daemon watches this pipe, so it ends even if this process is killed.
            watched, held = os.pipe()
            cleanup.callback(os.close, held)
            try:
                self._process = self._spawn(os.fspath(target), password, args, watched)
            finally:
                os.close(watched)
            self._cleanup = cleanup.pop_all()

    def _spawn(
        self, target: str, password: str | None, args: Sequence[str], watched: int
    ) -> "subprocess.Popen[bytes]":
        command = [find_binary(), "serve", "--control-socket", str(self.socket), *args]
        command += ["--exit-with-fd", str(watched)]
        # Secrets travel in files that have no name, since anyone can read a process's arguments.
        with ExitStack() as files:
            stdin, ticket = (files.enter_context(tempfile.TemporaryFile()) for _ in range(2))
            if "://" in target or "\n" in target:
                stdin.write(os.fsencode(target))
                target = "-"
            if password is not None:
                ticket.write(password.encode() + b"\r\n")
                command += ["--password-file", f"/dev/fd/{ticket.fileno()}"]
            for file in (stdin, ticket):
                file.seek(0)
            log = files.enter_context(self._log.open("wb"))
            try:
                return subprocess.Popen(
                    [*command, "--", target],
                    stdin=stdin,
                    stdout=log,
                    stderr=log,
                    pass_fds=[ticket.fileno(), watched],
                    # Ctrl-C is for the script, which may still want a last screenshot.
                    start_new_session=True,
                )
            except OSError as cause:
                raise LaunchError(f"cannot run {command[0]}: {cause.strerror}") from None

    def ready(self, status: StatusResult | None) -> bool:
        """Tell whether to stop waiting, given the latest status. Raise if there is no hope."""
        now = time.monotonic()
        if status is not None and status.spice_connected:
            self._connected_at = self._connected_at or now
            return bool(status.surfaces) or now > self._connected_at + _FIRST_PICTURE_SECONDS
        if (code := self._process.poll()) is not None:
            raise LaunchError(f"spicectl exited with status {code}: {self._last_words()}")
        if now > self._deadline:
            waited = f"spicectl did not connect within {self._timeout} s"
            raise LaunchError(f"{waited}: {self._last_words() or 'the console has not answered'}")
        return False

    def explain(self, error: DisconnectedError) -> None:
        """Add the daemon's own account to the error for its closed socket."""
        if words := self._last_words():
            error.args = (f"{error}. The daemon's log ends: {words}",)

    def _last_words(self) -> str:
        with self._log.open("rb") as log:
            log.seek(max(self._log.stat().st_size - _LOG_TAIL, 0))
            return log.read().decode(errors="replace").strip()

    def flush(self) -> None:
        """Wait for the input that the last client queued. All input shares one queue."""
        with suppress(Error), connect(self.socket) as client:
            client.paste("")

    def stop(self) -> None:
        with self._cleanup:
            self._process.terminate()
            try:
                self._process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                pass
            finally:
                self._process.kill()
                self._process.wait()


@contextmanager
def launch(
    target: StrPath, *, password: str | None = None, args: Sequence[str] = (), timeout: float = 30
) -> Iterator[Client]:
    """Start a daemon for a console, give a client once it is connected, and always stop it.

    A block that ends normally first waits for the keys that are still queued.

    Args:
        target: A `spice://` URI, or a console file's path, URL or text.
        password: The ticket, where the target has none. It appears in no argument list.
        args: More flags for `spicectl serve`, such as `["--layout", "de"]`.
        timeout: The seconds to allow for connecting.

    Raises:
        LaunchError: It did not connect. The message holds the daemon's own.
    """
    daemon = Daemon(target, password, args, timeout)
    client = None
    try:
        while True:
            try:
                client = client or connect(daemon.socket)
                status = client.status()
            except (DisconnectedError, NotConnectedError):
                status = None
            if daemon.ready(status) and client is not None:
                break
            time.sleep(RETRY_SECONDS)
        yield client
        client.close()
        daemon.flush()
    except DisconnectedError as error:
        daemon.explain(error)
        raise
    finally:
        if client is not None:
            client.close()
        daemon.stop()
