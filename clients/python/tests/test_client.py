"""Both clients against a scripted server, for what a real one seldom does."""

import asyncio
import base64
import dataclasses
import inspect
import json
import keyword
import pickle
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, contextmanager, suppress

import pytest
from lab import PATIENCE, ROOT, decode_png

import spicectl
import spicectl.aio
from spicectl import _events, _generated, _wire

CATALOGUE = json.loads((ROOT / "schema/catalogue.json").read_text())
HELLO = {
    "server_name": "script",
    "protocol_version": "1.9",
    "supported_methods": ["hello", "ring"],
    "supported_events": ["rang"],
}
STATUS = {"spice_connected": True, "agent_connected": False, "surfaces": []}


def ok(request, result=None):
    return {"id": request["id"], "ok": True, "result": result or {}}


def failed(request, code):
    return {"id": request["id"], "ok": False, "error": {"code": code, "message": "because"}}


def latency(ms):
    return {"event": "latency", "data": {"sample_ms": ms, "wallclock_us": 1}}


@contextmanager
def scripted(path, script):
    """Serve one client. The script gives the lines for each request after hello; None hangs up."""

    def serve():
        with listener.accept()[0] as conn, conn.makefile("rb") as lines, suppress(ConnectionError):
            for number, line in enumerate(lines):
                request = json.loads(line)
                for reply in script(request) if number else [ok(request, HELLO)]:
                    if reply is None:
                        return
                    raw = isinstance(reply, bytes)
                    conn.sendall(reply if raw else json.dumps(reply).encode() + b"\n")

    with socket.socket(socket.AF_UNIX) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(PATIENCE)
        listener.bind(str(path))
        listener.listen()
        served = pool.submit(serve)
        yield
        served.result()


class Blocking:
    """The asyncio client with the blocking one's face, so that one test serves both."""

    def __init__(self, path, **options):
        self.loop = asyncio.new_event_loop()
        self.stack = AsyncExitStack()
        self.opening = spicectl.aio.connect(path, **options)

    def __enter__(self):
        self.client = self.loop.run_until_complete(self.stack.enter_async_context(self.opening))
        return self

    def __exit__(self, *_):
        self.loop.run_until_complete(self.stack.aclose())
        self.loop.close()

    def events(self, *args, **options):
        async def gather():
            return [event async for event in self.client.events(*args, **options)]

        return self.loop.run_until_complete(gather())

    def __getattr__(self, name):
        member = getattr(self.client, name)
        if not inspect.iscoroutinefunction(member):
            return member
        return lambda *args, **options: self.loop.run_until_complete(member(*args, **options))


@pytest.fixture(params=[spicectl.connect, Blocking], ids=["blocking", "asyncio"])
def talk(request, short_dir):
    @contextmanager
    def talk(script, **options):
        path = short_dir / "socket"
        with scripted(path, script), request.param(path, **options) as vm:
            yield vm

    return talk


def to_python(value, node):
    """Give an example's value as a user would pass it."""
    if node.get("contentEncoding"):
        return base64.b64decode(value)
    if isinstance(value, list):
        return (to_python(item, node["items"]) for item in value)
    if isinstance(value, dict):
        return tuple(value[name] for name in node["properties"])
    return value


def assert_same(got, want):
    """Compare a typed object with its JSON, in which null and absent are alike."""
    if isinstance(want, dict) and not isinstance(got, dict):
        assert dataclasses.is_dataclass(got) or isinstance(got, tuple)
        for name, value in want.items():
            if name.endswith("_base64"):
                name, value = name.removesuffix("_base64"), base64.b64decode(value)
            assert_same(getattr(got, name + "_" * keyword.iskeyword(name)), value)
    elif isinstance(want, dict):
        assert_same([list(got), list(got.values())], [list(want), list(want.values())])
    elif isinstance(want, list):
        for pair in zip(got, want, strict=True):
            assert_same(*pair)
    else:
        assert got == want


@pytest.mark.parametrize("verb", CATALOGUE["verbs"], ids=lambda verb: verb["name"])
def test_every_example_of_every_verb(talk, verb):
    def script(request):
        requests.append(request)
        if "error" in example:
            return [{"id": request["id"], "ok": False, "error": example["error"]}]
        return [ok(request, example["result"])]

    requests = []
    with talk(script) as vm:
        method = getattr(vm, ("start_" if "outcome" in verb else "") + verb["name"])
        for example in verb["examples"]:
            params = {k: v for k, v in example["params"].items() if v is not None}
            arguments = {
                name.removesuffix("_base64"): to_python(value, verb["params"]["properties"][name])
                for name, value in params.items()
            }
            if "error" in example:
                with pytest.raises(_generated.ERRORS[example["error"]["code"]]) as raised:
                    method(**arguments)
                assert raised.value.message == example["error"]["message"]
            elif example["result"]:
                assert_same(method(**arguments), example["result"])
            else:
                method(**arguments)
            assert (requests[-1]["method"], requests[-1]["params"]) == (verb["name"], params)


def test_every_example_of_every_event(talk):
    sent = [{"event": e["name"], "data": d} for e in CATALOGUE["events"] for d in e["examples"]]
    with talk(lambda request: [*sent, ok(request, STATUS), None]) as vm:
        vm.status()
        for got, want in zip(vm.events(), sent, strict=True):
            assert got.event == want["event"]
            assert_same(got, want["data"])


def test_a_later_server(talk):
    def script(request):
        yield {"event": "rang", "data": {"loud": True}}
        yield b"\r\n\n"
        if request["method"] == "status":
            line = json.dumps(ok(request, STATUS | {"new": "é"}), ensure_ascii=False).encode()
            yield from (bytes([byte]) for byte in line + b"\r\n")
        else:
            yield (
                ok(request, request["params"]) if request["params"] else failed(request, "cracked")
            )

    with talk(script) as vm:
        assert [vm.supports(name) for name in ("ring", "rang", "status")] == [True, True, False]
        assert vm.status().spice_connected
        assert vm.call("ring", verb=2) == {"verb": 2}
        with pytest.raises(spicectl.Error, match="because") as raised:
            vm.call("ring")
        assert pickle.loads(pickle.dumps(raised.value)).code == "cracked"
        assert vm.next_event("rang") == spicectl.UnknownEvent("rang", {"loud": True})


def test_waiting_for_one_kind_keeps_the_others(talk):
    agent = {"event": "agent_connected", "data": {"connected": True}}
    with talk(lambda request: [latency(1), agent, latency(2), ok(request, STATUS)]) as vm:
        vm.status()
        assert vm.next_event(spicectl.AgentConnectedEvent).connected
        assert [event.sample_ms for event in vm.events(timeout=0)] == [1, 2]
        with pytest.raises(TimeoutError, match=r"call subscribe\(\['latency'\]\)"):
            vm.next_event(spicectl.LatencyEvent, timeout=0.01)


def test_unread_events_are_bounded_and_counted(talk, monkeypatch):
    monkeypatch.setattr(_events, "MAX_UNREAD", 3)
    done = {"event": "paste_completed", "data": {"request_id": "a", "chars_sent": 1}}
    with talk(lambda r: [*map(latency, range(10)), *[done] * 5, ok(r, STATUS)]) as vm:
        vm.status()
        assert vm.next_event() == spicectl.DroppedEvent(7)
        assert [event.sample_ms for event in vm.events("latency", timeout=0)] == [7, 8, 9]
        assert len(list(vm.events(timeout=0))) == 5


def test_a_late_reply_is_not_taken_for_the_next(talk):
    held = []

    def script(request):
        if request["method"] == "status":
            held.append(request)
            return []
        return [ok(held[0], STATUS), ok(request, {"mine": True})]

    with talk(script) as vm:
        getattr(vm, "client", vm)._timeout = 0.01
        with pytest.raises(spicectl.TimeoutError, match="did not answer status"):
            vm.status()
        assert vm.call("ring") == {"mine": True}


@pytest.mark.parametrize(
    ("reply", "error", "survives"),
    [
        (lambda r: [None], spicectl.DisconnectedError, False),
        (lambda r: [b'{"id":', None], spicectl.DisconnectedError, False),
        (lambda r: [b"s3cr3t\n"], spicectl.ProtocolError, False),
        (lambda r: [b"\xff\n"], spicectl.ProtocolError, False),
        (lambda r: [[1]], spicectl.ProtocolError, False),
        (lambda r: [b"[" * 3000 + b"\n"], spicectl.ProtocolError, False),
        (lambda r: [b"x" * 5000], spicectl.ProtocolError, False),
        (lambda r: [{"event": "latency", "data": {}}], spicectl.ProtocolError, False),
        (lambda r: [ok(r, {"surfaces": 1})], spicectl.ProtocolError, True),
        (lambda r: [failed({"id": None}, "bad_params")], spicectl.BadParamsError, True),
    ],
)
def test_a_broken_server(talk, monkeypatch, reply, error, survives):
    monkeypatch.setattr(_wire, "MAX_LINE", 4000)
    with talk(lambda r: reply(r) if r["method"] == "status" else [ok(r)]) as vm:
        with pytest.raises(error) as raised:
            vm.status()
        assert "s3cr3t" not in str(raised.value)
        if survives:
            assert vm.call("ring") == {}
        else:
            with pytest.raises(error):
                vm.next_event()


def test_no_socket(short_dir):
    with pytest.raises(ConnectionError, match="absent: No such file"):
        spicectl.connect(short_dir / "absent", wait=0.03)


def test_threads_get_their_own_replies(short_dir):
    held = []

    def in_reverse(request):
        held.append(request)
        while len(held) == 4:
            yield from [ok(r, r["params"]) for r in reversed(held)]
            held.clear()

    def ring(thread):
        return [vm.call("ring", n=[thread, i])["n"] for i in range(200)]

    path = short_dir / "socket"
    with scripted(path, in_reverse), ThreadPoolExecutor(4) as pool, spicectl.connect(path) as vm:
        for thread, got in enumerate(pool.map(ring, range(4), timeout=PATIENCE)):
            assert got == [[thread, i] for i in range(200)]


def test_close_wakes_every_thread(short_dir):
    asked = threading.Event()
    path = short_dir / "socket"
    with scripted(path, lambda _: asked.set() or []), ThreadPoolExecutor() as pool:
        with spicectl.connect(path) as vm:
            waiting = [pool.submit(vm.next_event, timeout=None), pool.submit(vm.call, "ring")]
            assert asked.wait(PATIENCE)
        for future in waiting:
            assert isinstance(future.exception(PATIENCE), spicectl.DisconnectedError)


def test_a_cancelled_task_leaves_the_stream_whole(short_dir):
    async def main():
        async with spicectl.aio.connect(short_dir / "socket") as vm:
            tasks = [asyncio.create_task(vm.call("ring", n=n)) for n in range(3)]
            await asyncio.sleep(0)
            tasks.pop(1).cancel()
            return await asyncio.gather(*tasks)

    with scripted(short_dir / "socket", lambda r: [ok(r, r["params"])]):
        assert asyncio.run(main()) == [{"n": 0}, {"n": 2}]


def test_saving_a_picture(tmp_path):
    pixels = bytes(range(24))
    picture = spicectl.ScreenshotResult(width=3, height=2, format="rgba", data=pixels)
    picture.save(tmp_path / "raw.rgba")
    picture.save(str(tmp_path / "a.PNG"))
    assert (tmp_path / "raw.rgba").read_bytes() == pixels
    assert decode_png(tmp_path / "a.PNG", "rgba") == pixels
    assert repr(picture) == "<ScreenshotResult 3x2 rgba, 24 bytes>"
    with pytest.raises(ValueError, match="rgba, not jpeg"):
        picture.save(tmp_path / "a.jpg")
