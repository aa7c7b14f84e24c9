"""What users install, tried outside the checkout."""

import hashlib
import os
import sys
import tarfile
import zipfile
from pathlib import Path

import lab
import pytest

pytestmark = pytest.mark.packaging

DRIVE = """
import sys, spicectl
with spicectl.launch(sys.argv[1]) as vm:
    before = vm.screenshot().data
    vm.paste("hello")
    while vm.screenshot().data == before:
        pass
print(spicectl.find_binary(), spicectl.__file__, sep="\\n")
"""

# The archive's name, the wheel's tag, and the bytes at an offset that name the machine.
MACHINES = {
    "linux-amd64": ("manylinux*x86_64", b"\x7fELF", 18, b"\x3e\0"),
    "linux-arm64": ("manylinux*aarch64", b"\x7fELF", 18, b"\xb7\0"),
    "darwin-amd64": ("macosx*x86_64", b"\xcf\xfa\xed\xfe", 4, b"\x07\0\0\x01"),
    "darwin-arm64": ("macosx*arm64", b"\xcf\xfa\xed\xfe", 4, b"\x0c\0\0\x01"),
}


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """The output of `make dist` in SPICECTL_DIST, or else a build for this machine."""
    if built := os.environ.get("SPICECTL_DIST"):
        return Path(built).resolve()
    folder = tmp_path_factory.mktemp("dist")
    platform = "/".join(lab.run("go", "env", "GOOS", "GOARCH").split())
    script = lab.ROOT / "clients/python/tools/dist.py"
    lab.run(sys.executable, script, "--output", folder, "--platform", platform, timeout=None)
    return folder


def install_and_drive(folder, *requirement):
    lab.run(sys.executable, "-m", "venv", "--without-pip", folder / "venv")
    python, program = folder / "venv/bin/python", folder / "venv/bin/spicectl"
    lab.run(sys.executable, "-m", "pip", "--python", python, "install", *requirement, timeout=None)
    with lab.builtin_guest(program) as guest:
        found, module = lab.run(python, "-c", DRIVE, guest.url, cwd=folder, env={}).splitlines()
    assert program.samefile(found)
    assert Path(module).is_relative_to(folder)
    version = "from importlib.metadata import version; print(version('spicectl'))"
    assert lab.run(python, "-c", version).strip() in lab.run(program, "--version")


def test_the_wheel(dist, tmp_path):
    install_and_drive(tmp_path, "--no-index", "--find-links", dist, "spicectl")


def test_the_git_url(tmp_path):
    install_and_drive(tmp_path, f"git+{lab.ROOT.as_uri()}#subdirectory=clients/python")


def test_each_file_is_for_the_machine_that_it_names(dist):
    archives = {name: list(dist.glob(f"*-{name}.tar.gz")) for name in MACHINES}
    assert (all if os.environ.get("SPICECTL_DIST") else any)(archives.values())
    for name, (tag, magic, offset, machine) in MACHINES.items():
        for archive in archives[name]:
            with tarfile.open(archive) as tar:
                files = {Path(m.name).name: tar.extractfile(m).read() for m in tar}
            assert files["spicectl"].startswith(magic)
            assert files["spicectl"].startswith(machine, offset)
            assert b"github.com/alecthomas/kong" in files["THIRD_PARTY_LICENSES"]
            [wheel] = dist.glob(f"*{tag}.whl")
            with zipfile.ZipFile(wheel) as contents:
                [script] = (n for n in contents.namelist() if n.endswith("scripts/spicectl"))
                assert contents.read(script) == files["spicectl"]
                assert "spicectl/py.typed" in contents.namelist()
            for path in (archive, wheel):
                digest = hashlib.sha256(path.read_bytes()).hexdigest()
                assert f"{digest}  {path.name}\n" in (dist / "SHA256SUMS").read_text()
