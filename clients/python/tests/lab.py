"""Real servers for the tests, from the scripts of conformance/lab."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

import spicectl

ROOT = Path(__file__).resolve().parents[3]
EXAMPLES = ROOT / "clients/python/examples"
SCRIPTS = ROOT / "conformance/lab/scripts"
PATIENCE = 90


def missing(what):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is missing")


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            missing(tool)


def eventually(check):
    """Give check's first true value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := check()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def free_port():
    with socket.socket() as sock:
        sock.bind(("127.0.0.1", 0))
        return sock.getsockname()[1]


def run(*command, **options):
    """Give the output of a command that must succeed."""
    options = {"timeout": PATIENCE, "text": True} | options
    done = subprocess.run([str(word) for word in command], capture_output=True, **options)
    assert done.returncode == 0, f"{done.stdout}\n{done.stderr}"
    return done.stdout


@contextmanager
def spawn(*command, **options):
    with subprocess.Popen([str(word) for word in command], **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            finally:
                process.kill()


def decode_png(path, layout="rgb"):
    """Give an image file's pixels, as another program reads them."""
    need("convert")
    return run("convert", path, "-depth", "8", f"{layout}:-", text=False)


@dataclass
class Guest:
    port: int
    process: subprocess.Popen
    folder: Path

    @property
    def url(self):
        return f"spice://127.0.0.1:{self.port}"

    def read(self, name):
        path = self.folder / name
        return path.read_bytes() if path.exists() else b""

    def await_file(self, name, start):
        eventually(lambda: self.read(name).startswith(start) or self.process.poll() is not None)
        assert self.process.poll() is None, "the guest ended"

    def listening(self):
        assert self.process.poll() is None, "the guest ended"
        with socket.socket() as sock:
            return sock.connect_ex(("127.0.0.1", self.port)) == 0

    def keys(self):
        # Ryll turns Num Lock on as it connects.
        return self.read("keys")[1:].removeprefix(b"\x45\xc5")

    def screendump(self):
        """Give QEMU's own picture, as RGB."""
        dump = {"filename": str(self.folder / "dump.ppm")}
        with socket.socket(socket.AF_UNIX) as sock:
            sock.connect(str(self.folder / "qmp"))
            sock.sendall(b'{"execute":"qmp_capabilities"}')
            sock.sendall(json.dumps({"execute": "screendump", "arguments": dump, "id": 1}).encode())
            with sock.makefile() as lines:
                assert "return" in next(m for m in map(json.loads, lines) if "id" in m)
        return self.read("dump.ppm").split(b"\n", 3)[3]


@contextmanager
def keys_guest(folder, password=None):
    need("qemu-system-x86_64", "nasm")
    port = free_port()
    ticket, secret = "disable-ticketing=on", []
    if password:
        ticket, secret = "password-secret=s", ["-object", f"secret,id=s,data={password}"]
    spice = f"addr=127.0.0.1,port={port},{ticket}"
    with spawn("sh", SCRIPTS / "keys-guest", folder, spice, *secret) as process:
        guest = Guest(port, process, folder)
        guest.await_file("keys", b"\xff")
        yield guest


@contextmanager
def daemon(program, guest, path):
    """Run spicectl or Ryll with the flags that they share."""
    target = f"127.0.0.1:{guest.port}"
    flags = ["--headless", "--enable-paste-as-keystrokes", "--control-socket", path]
    with spawn(program, "--direct", target, *flags) as process:
        yield process


@contextmanager
def builtin_guest(binary):
    """Run `spicectl guest`, which prints its URL first."""
    with spawn(binary, "guest", stdout=subprocess.PIPE, text=True) as process:
        port = int(process.stdout.readline().rpartition(":")[2])
        yield Guest(port, process, None)


@contextmanager
def linux_guest(folder):
    """Start booting Linux. It is not waited for."""
    need("qemu-system-x86_64", "go")
    image = run("go", "run", "./conformance/lab/linuximage", cwd=ROOT, timeout=None).strip()
    port = free_port()
    spice = f"addr=127.0.0.1,port={port},disable-ticketing=on"
    with spawn("sh", SCRIPTS / "linux-guest", image, folder, spice) as process:
        guest = Guest(port, process, folder)
        eventually(guest.listening)
        yield guest


@contextmanager
def xspice(folder, *client):
    """Run an X server with one client, on the display that has its port's number."""
    need("Xspice", "xrandr", client[0])
    port = free_port()
    with spawn("bash", SCRIPTS / "xspice", folder, port, port) as process:
        guest = Guest(port, process, folder)
        eventually(lambda: (folder / "ready").exists() or process.poll() is not None)
        assert process.poll() is None, "the X server ended"
        with spawn(*client, env=os.environ | {"DISPLAY": f":{port}", "LC_ALL": "C"}):
            yield guest


def await_picture(path):
    with spicectl.connect(path, wait=PATIENCE) as vm:
        eventually(lambda: vm.status().surfaces)


def daemons(marker):
    """Give the command line of each process whose arguments hold the marker."""
    return [line for line in run("ps", "-A", "-ww", "-o", "args=").splitlines() if marker in line]
