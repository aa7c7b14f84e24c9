"""Measures what the clients add to a bare socket, against a server that only replays bytes.

The two sides of each comparison take turns, so that a busy machine slows both alike.
"""

import asyncio
import base64
import json
import multiprocessing
import random
import socket
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from threading import Thread

import spicectl
import spicectl.aio

SIZES = {1: (64, 64), 2: (1024, 768), 3: (1920, 1080), 4: (3840, 2160)}
SMALL = b'{"id":1,"method":"status","params":{}}\n'


def results() -> dict[object, bytes]:
    table: dict[object, object] = {
        "hello": {
            "server_name": "replay",
            "protocol_version": "1.0",
            "supported_methods": [],
            "supported_events": [],
        },
        "status": {
            "spice_connected": True,
            "agent_connected": False,
            "surfaces": [{"channel_id": 0, "surface_id": 0, "width": 1920, "height": 1080}],
        },
    }
    for surface, (width, height) in SIZES.items():
        pixels = base64.b64encode(random.Random(1).randbytes(width * height * 4)).decode()
        table[surface] = {"width": width, "height": height, "format": "rgba", "data_base64": pixels}
    compact = json.JSONEncoder(separators=(",", ":"))
    return {key: compact.encode(result).encode() + b"}\n" for key, result in table.items()}


def serve(listener: socket.socket) -> None:
    replies = results()

    def answer(conn: socket.socket) -> None:
        for line in conn.makefile("rb"):
            request = json.loads(line)
            head = b'{"id":%d,"ok":true,"result":' % request["id"]
            conn.sendmsg([head, replies[request["params"].get("surface_id", request["method"])]])

    while True:
        Thread(target=answer, args=[listener.accept()[0]], daemon=True).start()


def medians(rounds: int, *work: Callable[[], object]) -> list[float]:
    times: list[list[float]] = [[] for _ in work]
    for _ in range(rounds):
        for function, taken in zip(work, times, strict=True):
            start = time.perf_counter()
            function()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


async def measure_asyncio(path: Path) -> None:
    loop = asyncio.get_running_loop()
    raw, ours = [], []
    with socket.socket(socket.AF_UNIX) as bare:
        bare.connect(str(path))
        bare.setblocking(False)
        replies: asyncio.Queue[bytes] = asyncio.Queue()
        loop.add_reader(bare, lambda: replies.put_nowait(bare.recv(4096)))
        async with spicectl.aio.connect(path) as vm:
            for _ in range(20000):
                start = time.perf_counter()
                bare.send(SMALL)
                await replies.get()
                middle = time.perf_counter()
                await vm.status()
                ours.append(time.perf_counter() - middle)
                raw.append(middle - start)
        loop.remove_reader(bare)
    report("asyncio", statistics.median(raw), statistics.median(ours))


def report(client: str, raw: float, ours: float) -> None:
    print(f"status, {client}: bare {raw * 1e6:.0f} µs, the client adds {(ours - raw) * 1e6:.0f} µs")


def measure(path: Path) -> None:
    with spicectl.connect(path) as vm, socket.socket(socket.AF_UNIX) as bare:
        bare.connect(str(path))
        lines = bare.makefile("rb", buffering=1 << 20)

        def exchange(request: bytes = SMALL) -> bytes:
            bare.sendall(request)
            return lines.readline()

        report("blocking", *medians(20000, exchange, vm.status))

        for surface, (width, height) in SIZES.items():

            def plain(surface: int = surface) -> bytes:
                request = b'{"id":1,"method":"screenshot","params":{"surface_id":%d}}\n' % surface
                return base64.b64decode(json.loads(exchange(request))["result"]["data_base64"])

            def typed(surface: int = surface) -> bytes:
                return vm.screenshot(surface_id=surface, format="rgba").data

            if plain() != typed():
                raise SystemExit("the two pictures differ")
            raw, ours = medians(21, plain, typed)
            print(
                f"{width}x{height} RGBA: bare {raw * 1e3:.2f} ms, "
                f"the client {ours * 1e3:.2f} ms, {ours / raw:.2f} times"
            )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        path = Path(folder, "socket")
        listener.bind(str(path))
        listener.listen()
        server = multiprocessing.Process(target=serve, args=[listener], daemon=True)
        server.start()
        asyncio.run(measure_asyncio(path))
        measure(path)


if __name__ == "__main__":
    main()
