"""`spicectl mcp`, through the official MCP client, on a real X server."""

import asyncio
import base64
import json
import os
import struct
from contextlib import asynccontextmanager

import lab
import mcp
import pytest


@pytest.fixture
def agent(binary, short_dir):
    """Run a coroutine function with an MCP client, and end the daemon that it starts."""
    env = os.environ | {"XDG_RUNTIME_DIR": str(short_dir)}

    @asynccontextmanager
    async def connect(flags):
        server = mcp.StdioServerParameters(command=binary, args=["mcp", *flags], env=env)
        async with mcp.Client(server) as client:
            yield client

    def run(script, *flags):
        async def main():
            async with connect(flags) as client:
                await script(client)

        asyncio.run(asyncio.wait_for(main(), lab.PATIENCE))

    run.stop_daemon = lambda: lab.run(binary, "stop", "--all", env=env)
    yield run
    run.stop_daemon()


async def call(client, tool, fails=False, **arguments):
    """Give a result's text, and the size of its picture."""
    result = await client.call_tool(tool, arguments)
    text = "\n".join(part.text for part in result.content if part.type == "text")
    assert bool(result.is_error) == fails, text
    pictures = [base64.b64decode(part.data) for part in result.content if part.type == "image"]
    return text, struct.unpack(">II", pictures[0][16:24]) if pictures else None


async def until_status(client, part):
    while part not in (await call(client, "status"))[0]:
        await asyncio.sleep(0.02)


def test_tools_come_from_the_schemas(agent):
    verbs = json.loads((lab.ROOT / "schema/catalogue.json").read_text())["verbs"]

    async def script(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        hidden = {"hello", "subscribe", "unsubscribe", "paste", "capture"}
        assert set(tools) == {verb["name"] for verb in verbs} - hidden
        for verb in verbs:
            if tool := tools.get(verb["name"]):
                assert bool(tool.annotations.read_only_hint) == (verb["effect"] == "reads")
                assert tool.name == "screenshot" or tool.description[:20] in verb["description"]
                assert "$ref" not in json.dumps(tool.input_schema)
        text, _ = await call(client, "status", fails=True)
        assert "cannot be reached" in text
        assert "Nothing was done" in text

    agent(script, "--target", f"spice://127.0.0.1:{lab.free_port()}")


def test_an_agent_drives_a_desktop(agent, short_dir, monkeypatch):
    monkeypatch.setenv("SIZE", "1920x1080")
    monkeypatch.setenv("AGENT", "1")
    typed = short_dir / "typed"
    terminal = ["xterm", "-geometry", "200x70+0+0", "-e", f"cat >{typed}"]

    with lab.xspice(short_dir, *terminal) as guest:

        def x(*command):
            return lab.run(*command, env=os.environ | {"DISPLAY": f":{guest.port}"})

        async def script(client):
            lab.eventually(typed.exists)
            text, _ = await call(client, "click", fails=True, x=480, y=270)
            assert "call screenshot first" in text
            assert (await call(client, "screenshot"))[1] == (960, 540)
            await until_status(client, '"mouse_mode":"absolute"')
            await call(client, "click", x=480, y=270)
            lab.eventually(lambda: x("xdotool", "getmouselocation").startswith("x:960 y:540"))

            await call(client, "wait_still")
            text, size = await call(client, "type_text", text="Hi!\n", screenshot=True)
            assert "changed, and has settled" in text
            assert size == (960, 540)
            assert typed.read_text() == "Hi!\n"
            text, _ = await call(client, "press", keys="shift", screenshot=True)
            assert "Nothing changed" in text

            region = {"x": 860, "y": 490, "width": 100, "height": 50}
            assert (await call(client, "screenshot", region=region))[1] == (200, 100)
            await call(client, "mouse_move", x=959, y=539)
            lab.eventually(lambda: x("xdotool", "getmouselocation").startswith("x:1918 y:1078"))
            text, _ = await call(client, "click", fails=True, x=960, y=0)
            assert "960x540 screenshot" in text
            text, _ = await call(client, "press", fails=True, keys="entre")
            assert "nearest name" in text

            x("xrandr", "-s", "800x600")
            await until_status(client, '"width":800')
            text, _ = await call(client, "click", fails=True, x=1, y=1)
            assert "changed size" in text

            agent.stop_daemon()
            assert (await call(client, "screenshot"))[1] == (720, 540)

        agent(script, "--target", guest.url, "--max-width", "960", "--max-height", "540")


def test_any_control_socket(agent, control_socket, qemu):
    async def script(client):
        for tool in (await client.list_tools()).tools:
            assert tool.name != "paste"
        await call(client, "send_key", scancode=30, state="press")
        lab.eventually(lambda: qemu.keys() == b"\x1e\x9e")
        assert (await call(client, "screenshot"))[1] == (640, 400)

    agent(script, "--socket", str(control_socket))
