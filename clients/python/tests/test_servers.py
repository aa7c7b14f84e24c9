"""The clients against spicectl and Ryll, judged by what QEMU itself received and showed."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import lab
import pytest
from lab import PATIENCE

import spicectl
import spicectl.aio


def presses(*scancodes):
    return bytes(byte for code in scancodes for byte in (code, code | 0x80))


def expect_keys(guest, want):
    lab.eventually(lambda: len(guest.keys()) >= len(want))
    assert guest.keys() == want


def test_the_tour(control_socket, qemu, tmp_path):
    output = lab.run(sys.executable, lab.EXAMPLES / "tour.py", control_socket, tmp_path / "a.png")
    for line in ("subscribed: latency", "connected: True", "typed: 11"):
        assert line in output
    assert "latency: " in output or "server: ryll" in output
    enter, space = 0x1C, 0x39
    expect_keys(
        qemu, presses(enter, 0x12, 0x2E, 0x23, 0x18, space, 0x23, 0x12, 0x26, 0x26, 0x18, enter)
    )
    assert len(lab.decode_png(tmp_path / "a.png")) == len(qemu.screendump())


def test_screenshots_are_qemus_pixels(vm, qemu, tmp_path):
    before = qemu.screendump()
    vm.send_key(scancode=0x1E, state="press")
    lab.eventually(lambda: qemu.screendump() != before)
    for format in ("png", "rgba"):

        def same(format=format):
            vm.screenshot(format=format).save(tmp_path / "a.png")
            return lab.decode_png(tmp_path / "a.png") == qemu.screendump()

        lab.eventually(same)


def test_each_refusal_is_its_own_exception(vm, control_socket):
    for error, call in {
        spicectl.BadStateError: lambda: vm.send_key(0x1E, "sideways"),
        spicectl.BadParamsError: lambda: vm.send_key(-1, "press"),
        spicectl.UnsupportedFormatError: lambda: vm.screenshot(format="bmp"),
        spicectl.NoSuchSurfaceError: lambda: vm.screenshot(surface_id=99),
        spicectl.UnknownMethodError: lambda: vm.call("ring"),
        spicectl.PasteFailedError: lambda: vm.paste("naïve"),
        spicectl.BusyError: lambda: spicectl.connect(control_socket),
    }.items():
        with pytest.raises(error):
            call()
    assert vm.status().spice_connected


def test_paste_events_follow_the_users_subscriptions(vm):
    assert vm.paste("a").chars_sent == 1
    assert list(vm.events(timeout=0)) == []

    vm.subscribe(["paste_completed"])
    request = vm.start_paste("bc")
    event = vm.next_event(spicectl.PasteCompletedEvent, timeout=PATIENCE)
    assert (event.request_id, event.chars_sent) == (request, 2)

    assert vm.unsubscribe(["paste_completed", "paste_failed"]).unsubscribed == ["paste_completed"]
    assert vm.paste("def").chars_sent == 3
    assert list(vm.events(timeout=0)) == []


def test_one_thread_types_while_another_reads_events(vm, qemu):
    vm.subscribe(["surface_drawn"])
    with ThreadPoolExecutor() as pool:
        for _ in range(5):
            list(vm.events(timeout=0))
            drawn = pool.submit(vm.next_event, spicectl.SurfaceDrawnEvent, timeout=PATIENCE)
            vm.send_key(0x1E, "press")
            assert drawn.result().surface_id == 0
    expect_keys(qemu, presses(0x1E) * 5)


def test_asyncio(control_socket, qemu):
    async def main():
        async with spicectl.aio.connect(control_socket, wait=PATIENCE) as vm:
            await vm.subscribe(["surface_drawn"])
            drawn, pasted, status = await asyncio.gather(
                vm.next_event(spicectl.SurfaceDrawnEvent, timeout=PATIENCE),
                vm.paste("ab"),
                vm.status(),
            )
            assert (drawn.surface_id, pasted.chars_sent, status.spice_connected) == (0, 2, True)
            with pytest.raises(spicectl.BusyError):
                await spicectl.aio.connect(control_socket).__aenter__()
            expect_keys(qemu, presses(0x1E, 0x30))

    asyncio.run(main())


def test_the_builtin_guest_echoes(program, builtin, short_dir):
    path = short_dir / "control"
    with lab.daemon(program, builtin, path), spicectl.connect(path, wait=PATIENCE) as vm:
        lab.eventually(lambda: vm.status().surfaces)
        before = lab.eventually(lambda: len(set(p := vm.screenshot(format="rgba").data)) > 2 and p)
        vm.paste("hello")
        lab.eventually(lambda: vm.screenshot(format="rgba").data != before)
