"""Times one verb, whose params come on stdin, and prints nanoseconds a call and any refusal.

Usage: time_verb.py blocking|asyncio SOCKET VERB. BenchmarkFaces in cmd/internal/e2e runs it.
"""

import asyncio
import base64
import inspect
import json
import sys
import time
from typing import Any

import spicectl
import spicectl.aio

LENGTH_NS = 1_000_000_000
MOST_CALLS = 2000  # which the input queue holds, with what earlier verbs have left in it


async def measure(vm: object, verb: str, params: dict[str, Any]) -> None:
    method, calls, start = getattr(vm, verb), 0, time.perf_counter_ns()
    refusal = ""
    while (elapsed := time.perf_counter_ns() - start) < LENGTH_NS and calls < MOST_CALLS:
        try:
            if inspect.isawaitable(result := method(**params)):
                await result
        except spicectl.Error as e:
            refusal = str(e)
        calls += 1
    print(elapsed // calls, refusal)


async def main(client: str, socket: str, verb: str) -> None:
    params: dict[str, Any] = {
        name.removesuffix("_base64"): base64.b64decode(value) if name.endswith("_base64") else value
        for name, value in json.load(sys.stdin).items()
    }
    if "path" in params:
        params["path"] = [spicectl.Point(**point) for point in params["path"]]
    if client == "asyncio":
        async with spicectl.aio.connect(socket) as async_vm:
            await measure(async_vm, verb, params)
    else:
        with spicectl.connect(socket) as vm:
            await measure(vm, verb, params)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
