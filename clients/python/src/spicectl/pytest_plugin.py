"""The `spice_vm` fixture, and a screenshot for each test that fails with a client."""

import os
import re
import zlib
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from . import Client, Error, connect, launch

_LONGEST_NAME = 150


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("spicectl")
    group.addoption(
        "--spice-target",
        metavar="TARGET",
        help="the console for spice_vm: a spice:// URI, or a console file's path or URL "
        "(default: $SPICECTL_TARGET)",
    )
    group.addoption("--spice-socket", metavar="PATH", help="use this running daemon instead")
    group.addoption(
        "--spice-screenshots",
        metavar="DIR",
        default="spice-screenshots",
        help="where to keep the screen of a failed test (default: %(default)s)",
    )


@pytest.fixture
def spice_target(pytestconfig: pytest.Config) -> str:
    """The console for `spice_vm`. Override it with a fixture that starts your VM."""
    target: str | None = pytestconfig.getoption("spice_target") or os.environ.get("SPICECTL_TARGET")
    if not target:
        pytest.fail(
            "spice_vm needs a console: pass --spice-target or --spice-socket, "
            "or define a spice_target fixture",
            pytrace=False,
        )
    return target


@pytest.fixture
def spice_vm(request: pytest.FixtureRequest) -> Iterator[Client]:
    """A client that is connected to the console."""
    path = request.config.getoption("spice_socket")
    with connect(path, wait=5) if path else launch(request.getfixturevalue("spice_target")) as vm:
        yield vm


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, Any]:
    """Take the screenshots before any fixture is torn down, while the screen still shows why."""
    report = yield
    if report.failed and report.when != "teardown":
        values = getattr(item, "funcargs", {})
        clients = {value: name for name, value in values.items() if isinstance(value, Client)}
        for client, name in clients.items():
            report.sections.append((f"screen of {name}", _keep(client, item, name)))
    return report


def _keep(client: Client, item: pytest.Item, fixture: str) -> str:
    folder: Path = item.config.invocation_params.dir / item.config.getoption("spice_screenshots")
    # The checksum keeps apart tests whose names differ only in what a file name cannot hold.
    stem = re.sub(r"[^\w.]+", "-", item.name, flags=re.ASCII).strip("-")[:_LONGEST_NAME]
    path = folder / f"{stem}-{fixture}-{zlib.crc32(item.nodeid.encode()):08x}.png"
    try:
        picture = client.screenshot()
        folder.mkdir(parents=True, exist_ok=True)
        picture.save(path)
    except (Error, OSError) as error:
        return f"no screenshot: {error}"
    item.user_properties.append(("screenshot", str(path)))
    return f"saved as {path}"
