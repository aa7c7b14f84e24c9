"""Drive a virtual machine's SPICE console.

with spicectl.launch("spice://127.0.0.1:5900") as vm:
    vm.paste("uname -a\\n")
    vm.screenshot().save("vm.png")

`connect` reaches a daemon that is already running, and `spicectl.aio` is the same for asyncio.
"""

from . import _generated
from ._base import DisconnectedError, Error, Event, LaunchError, Picture, ProtocolError
from ._client import Client, connect
from ._daemon import find_binary, launch
from ._events import UnknownEvent
from ._generated import *  # noqa: F403

__all__ = [
    "Client",
    "DisconnectedError",
    "Error",
    "Event",
    "LaunchError",
    "Picture",
    "ProtocolError",
    "UnknownEvent",
    "connect",
    "find_binary",
    "launch",
]
__all__ += _generated.__all__
