"""Measures key-to-screen latency through a control socket, with Kerbside's flags and CSV."""

import argparse
import signal
import sys
import time

import spicectl
from spicectl import SurfaceDrawnEvent


def sample(vm: spicectl.Client, scancode: int, limit: float) -> float:
    """Give the seconds from one key to the screen, or raise TimeoutError."""
    if vm.supports("probe_latency"):
        probe = vm.probe_latency(f"{scancode:#04x}", timeout_ms=max(round(limit * 1000), 1))
        return probe.latency_ms / 1000

    # The next draw of any kind has to do, but never one from before the key.
    vm.subscribe([SurfaceDrawnEvent.event])
    pressed = time.time()
    vm.send_key(scancode, "press")
    while True:
        draw = vm.next_event(SurfaceDrawnEvent, timeout=pressed + limit - time.time())
        if (seconds := draw.wallclock_us / 1e6 - pressed) > 0:
            vm.unsubscribe([SurfaceDrawnEvent.event])
            return seconds


def run(args: argparse.Namespace) -> None:
    with spicectl.connect(args.socket, wait=2) as vm, open(args.output, "w", buffering=1) as csv:
        if not vm.supports("probe_latency") and not vm.supports(SurfaceDrawnEvent.event):
            sys.exit("ERROR: the server has neither probe_latency nor surface_drawn")
        count = 0
        while count < args.sample_count:
            start = time.monotonic()
            try:
                print(f"{sample(vm, args.scancode, args.timeout):.6f}", file=csv)
                count += 1
            except spicectl.TimeoutError as error:
                print(f"WARNING: no sample: {error}. Does --scancode draw?", file=sys.stderr)
            if count < args.sample_count:
                time.sleep(max(start + args.cadence_seconds - time.monotonic(), 0))


def scancode(text: str) -> int:
    return int(text, 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--socket", default="/tmp/ryll.sock", help="the control socket (%(default)s)")
    add("--output", required=True, help="the CSV to write: one latency a line, in seconds")
    add("--sample-count", type=int, default=60, help="stop after so many samples (60)")
    add("--cadence-seconds", type=float, default=2.0, help="the time between keys (2)")
    add("--max-seconds", type=float, default=600.0, help="stop after so long (600)")
    add("--scancode", type=scancode, default=0x39, help="the key, in AT set 1 (0x39, Space)")
    add("--timeout", type=float, default=10.0, help="the seconds to wait for each key (10)")
    args = parser.parse_args()
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(stop, signal.default_int_handler)
    try:
        signal.setitimer(signal.ITIMER_REAL, max(args.max_seconds, 0.001))
        run(args)
    except KeyboardInterrupt:
        pass  # each sample is already in the file
    except (spicectl.Error, OSError) as error:
        sys.exit(f"ERROR: {error}")


if __name__ == "__main__":
    main()
