"""The whole flow, against any 1.x server: tour.py SOCKET [SCREENSHOT.png]"""

import sys

import spicectl

ENTER = 0x1C


def main(socket: str, output: str = "screen.png") -> None:
    with spicectl.connect(socket, wait=5) as vm:
        print(f"server: {vm.server.server_name}, protocol {vm.server.protocol_version}")
        print("subscribed:", *vm.subscribe(["latency"]).subscribed)
        try:
            latency = vm.next_event(spicectl.LatencyEvent, timeout=5)
            print(f"latency: {latency.sample_ms:.2f} ms")
        except TimeoutError:
            print("no latency sample yet")  # Ryll has one only when the SPICE server pings
        print("connected:", vm.status().spice_connected)

        vm.send_key(ENTER, "press")
        print("typed:", vm.paste("echo hello\n").chars_sent, "characters")

        picture = vm.screenshot()
        picture.save(output)
        print(f"saved: {output}, {picture.width}x{picture.height}")


if __name__ == "__main__":
    if not 2 <= len(sys.argv) <= 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
