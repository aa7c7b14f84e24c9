"""The examples that wait on the screen, and the code of the manual, on running guests."""

import os
import re
import sys

import lab
import pytest

import spicectl

BLOCKS = [
    pytest.param(code, id=f"{page.stem}-{number}")
    for page in [lab.ROOT / "README.md", *sorted(lab.ROOT.glob("docs/*.md"))]
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
]
assert BLOCKS


def position(output):
    return tuple(map(int, re.search(r"at (\d+),(\d+)", output).groups()))


def test_linux_command(binary, short_dir):
    with lab.linux_guest(short_dir) as guest:
        script = lab.EXAMPLES / "linux_command.py"
        x, y = position(lab.run(sys.executable, script, guest.url, timeout=None))
        guest.screendump()
    want = lab.decode_png(lab.EXAMPLES / "pictures/linux-answer.png")
    assert lab.decode_png(f"{short_dir}/dump.ppm[144x16+{x}+{y}]") == want


def test_xcalc(binary, short_dir):
    with lab.xspice(short_dir, "xcalc", "-geometry", "+123+45") as guest:
        x, y = position(lab.run(sys.executable, lab.EXAMPLES / "xcalc.py", guest.url))
        lab.run("import", "-display", f":{guest.port}", "-window", "root", short_dir / "root.png")
    want = lab.decode_png(lab.EXAMPLES / "pictures/xcalc-42.png")
    assert lab.decode_png(f"{short_dir}/root.png[50x22+{x}+{y}]") == want


@pytest.mark.parametrize("code", BLOCKS)
def test_the_manual(binary, builtin, tmp_path, monkeypatch, code):
    monkeypatch.setenv("PATH", os.path.dirname(binary), prepend=os.pathsep)
    if "login.png" in code:
        with spicectl.launch(builtin.url) as vm:
            vm.type_text("login:")
            vm.wait_still()
            vm.capture(region=(0, 0, 48, 16)).save(tmp_path / "login.png")
    script = tmp_path / "block.py"
    script.write_text(code.replace("spice://127.0.0.1:5900", builtin.url))
    if "def test_" in code:
        command = ["-m", "pytest", "-p", "no:locust", script, f"--spice-target={builtin.url}"]
    elif "ConsoleUser" in code:
        (tmp_path / "consoles").write_text(builtin.url)
        command = ["-m", "locust", "-f", script, "--headless", "-t", "2", "--consoles", "consoles"]
    else:
        command = [script]
    lab.run(sys.executable, *command, cwd=tmp_path)
