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

    def keys(self):
        return self.read("keys")[1:]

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
