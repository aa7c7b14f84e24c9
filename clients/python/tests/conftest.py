import os
import tempfile
from pathlib import Path

import lab
import pytest

import spicectl


@pytest.fixture
def short_dir():
    """A folder whose path leaves room for a socket's name."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        yield Path(folder)


@pytest.fixture(scope="session")
def binary(tmp_path_factory):
    """The daemon, which `launch` then finds too."""
    path = os.environ.get("SPICECTL_BIN")
    if not path:
        path = tmp_path_factory.mktemp("bin") / "spicectl"
        lab.run("go", "build", "-o", path, "./cmd/spicectl", cwd=lab.ROOT, timeout=None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPICECTL_BIN", os.path.abspath(path))
        yield os.path.abspath(path)


@pytest.fixture
def qemu(binary, short_dir):
    with lab.keys_guest(short_dir) as guest:
        yield guest


@pytest.fixture
def builtin(binary):
    with lab.builtin_guest(binary) as guest:
        yield guest


@pytest.fixture(params=["spicectl", "ryll"])
def program(request, binary):
    if request.param == "spicectl":
        return binary
    return os.environ.get("SPICECTL_RYLL") or lab.missing("Ryll (SPICECTL_RYLL)")


@pytest.fixture
def control_socket(program, qemu, short_dir):
    """Each daemon in turn, connected to QEMU and with a picture."""
    path = short_dir / "control"
    with lab.daemon(program, qemu, path):
        lab.await_picture(path)
        yield path


@pytest.fixture
def vm(control_socket):
    with spicectl.connect(control_socket, wait=lab.PATIENCE) as client:
        yield client
