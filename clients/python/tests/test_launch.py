import asyncio
import socket
import subprocess
import sys
import uuid

import lab
import pytest

import spicectl
import spicectl.aio

SECRET = "s3cr3t+&" + uuid.uuid4().hex


@pytest.fixture
def mark():
    """Flags that tell this test's daemon from others. None may outlive the test."""
    name = f"CN={uuid.uuid4().hex}"
    yield ["--host-subject", name]
    assert not lab.daemons(name)


@pytest.fixture
def locked(binary, short_dir):
    with lab.keys_guest(short_dir, SECRET) as guest:
        yield guest


def test_every_way_to_give_a_ticket(locked, tmp_path, mark):
    text = f"[virt-viewer]\nhost=127.0.0.1\nport={locked.port}\npassword={SECRET}\n"
    (tmp_path / "console.vv").write_text(text)
    for target, password in [
        (locked.url, SECRET),
        (f"{locked.url}?password={SECRET.replace('&', '%26')}", None),
        (tmp_path / "console.vv", None),
        (text, None),
    ]:
        with spicectl.launch(target, password=password, args=mark) as vm:
            assert vm.screenshot().width * 3 * vm.screenshot().height == len(locked.screendump())
            [command] = lab.daemons(mark[1])
            assert "s3cr3t" not in command


def test_keys_sent_just_before_the_end_arrive(qemu):
    with spicectl.launch(qemu.url) as vm:
        for _ in range(30):
            vm.send_key(0x1E, "press")
        vm.send_key(0x1D, "down")
    want = b"\x1e\x9e" * 30 + b"\x1d\x9d"
    lab.eventually(lambda: len(qemu.keys()) >= len(want))
    assert qemu.keys() == want


def test_failures_carry_the_daemons_words(locked, tmp_path, mark):
    with socket.socket() as closed, socket.create_server(("127.0.0.1", 0)) as silent:
        closed.bind(("127.0.0.1", 0))
        for target, options, words in [
            (locked.url, {"password": SECRET + "x"}, "status 1.*may have expired"),
            (f"spice://127.0.0.1:{closed.getsockname()[1]}", {}, "refused"),
            (f"spice://127.0.0.1:{silent.getsockname()[1]}", {"timeout": 0.3}, "within 0.3 s"),
            (tmp_path / "absent.vv", {}, "absent.vv: no such file"),
            (locked.url, {"args": ["--nonsense"]}, "status 2.*--nonsense"),
        ]:
            launching = spicectl.launch(target, **{"args": mark} | options)
            with pytest.raises(spicectl.LaunchError, match="(?s)" + words) as raised, launching:
                pass
            assert "s3cr3t" not in str(raised.value)


def test_a_missing_program(monkeypatch, tmp_path):
    monkeypatch.setenv("SPICECTL_BIN", str(tmp_path / "absent"))
    with pytest.raises(spicectl.LaunchError, match=r"cannot run .*absent"):
        spicectl.launch(tmp_path / "console.vv").__enter__()


def test_a_dead_guest_is_explained(builtin, mark):
    def outlive_the_guest():
        with spicectl.launch(builtin.url, args=mark) as vm:
            builtin.process.kill()
            vm.next_event(timeout=lab.PATIENCE)

    with pytest.raises(spicectl.DisconnectedError, match="log ends"):
        outlive_the_guest()


def test_a_killed_script_leaves_no_daemon(builtin, mark):
    script = f"""
import spicectl
with spicectl.launch({builtin.url!r}, args={mark!r}) as vm:
    print(flush=True)
    vm.next_event(timeout=None)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with lab.spawn(sys.executable, "-", **pipes) as process:
        process.stdin.write(script)
        process.stdin.close()
        assert process.stdout.readline()
        assert lab.daemons(mark[1])
        process.kill()
    lab.eventually(lambda: not lab.daemons(mark[1]))


def test_asyncio_launch_stops_when_cancelled(builtin, mark):
    async def use(connected):
        async with spicectl.aio.launch(builtin.url, args=mark) as vm:
            connected.set_result(await vm.paste("hi"))
            await vm.next_event(timeout=None)

    async def main():
        connected = asyncio.Future()
        task = asyncio.create_task(use(connected))
        await asyncio.wait([connected, task], return_when=asyncio.FIRST_COMPLETED)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert connected.result().chars_sent == 2
        with pytest.raises(spicectl.LaunchError, match="no usable port"):
            await spicectl.aio.launch("spice://127.0.0.1").__aenter__()

    asyncio.run(main())


def test_the_fixture_keeps_the_screen_of_a_failure(qemu, pytester, monkeypatch):
    pytester.makepyfile("""
        import pytest

        def test_passes(spice_vm):
            assert spice_vm.status().spice_connected

        @pytest.mark.parametrize("text", ["../a b", "..:a b"])
        def test_fails(spice_vm, text):
            assert not text

        def test_fails_after_leaving(spice_vm):
            spice_vm.close()
            spice_vm.status()
    """)
    result = pytester.runpytest_subprocess("-p", "no:locust", f"--spice-target={qemu.url}")
    result.assert_outcomes(passed=1, failed=3)
    result.stdout.fnmatch_lines(["saved as *test_fails-*.png", "no screenshot: *closed"])
    kept = list((pytester.path / "spice-screenshots").iterdir())
    assert [lab.decode_png(path) for path in kept] == [qemu.screendump()] * 2

    monkeypatch.delenv("SPICECTL_TARGET", raising=False)
    result = pytester.runpytest_subprocess("-p", "no:locust", "-k", "passes")
    result.stdout.fnmatch_lines(["*pass --spice-target*"])
