"""The one-page load test, and the Locust extra."""

import importlib.util
import json
import subprocess
import sys
from contextlib import ExitStack

import lab
import pytest

LOAD_TEST = [sys.executable, lab.EXAMPLES / "load_test.py"]


def test_load_test(control_socket, qemu, tmp_path):
    output = tmp_path / "out.csv"
    flags = ["--sample-count", 4, "--cadence-seconds", 0.2, "--scancode", "0x1e"]
    lab.run(*LOAD_TEST, "--socket", control_socket, "--output", output, *flags)
    samples = [float(line) for line in output.read_text().splitlines()]
    assert len(samples) == 4
    assert all(0 < seconds < 10 for seconds in samples)
    lab.eventually(lambda: qemu.keys() == b"\x1e\x9e" * 4)


def test_a_key_that_draws_nothing_gives_no_sample(program, builtin, short_dir):
    path, output = short_dir / "control", short_dir / "out.csv"
    with lab.daemon(program, builtin, path):
        lab.await_picture(path)
        command = [*LOAD_TEST, "--socket", path, "--output", output, "--scancode", "0x2a"]
        with lab.spawn(*command, "--timeout", 0.2, stderr=subprocess.PIPE, text=True) as process:
            assert process.stderr.readline().startswith("WARNING: no sample")
    assert (process.returncode, output.read_text()) == (0, "")


def test_a_signal_or_the_clock_ends_the_run(control_socket, tmp_path):
    output = tmp_path / "out.csv"
    command = [*LOAD_TEST, "--socket", control_socket, "--output", output, "--sample-count", 1000]
    with lab.spawn(*command) as process:
        first = lab.eventually(lambda: output.exists() and output.read_text())
    assert process.returncode == 0
    assert output.read_text().startswith(first)
    lab.run(*command, "--max-seconds", 0.3)


LOCUSTFILE = """
import json, runpy
import gevent
from locust import constant, events
from locust.runners import WorkerRunner

Typist = runpy.run_path({example!r})["Typist"]
Typist.wait_time = constant(0.05)

@events.init.add_listener
def end_once_all_have_typed(environment, **_):
    def entry(name):
        return environment.stats.get(name, "SPICE")

    def watch():
        while entry("connect").num_requests < 5 or entry("key to screen").num_requests < 60:
            gevent.sleep(0.1)
        errors = [[e.name, str(e.error), e.occurrences] for e in environment.stats.errors.values()]
        print(json.dumps([errors, entry("key to screen").min_response_time]), flush=True)
        environment.runner.quit()

    if not isinstance(environment.runner, WorkerRunner):
        gevent.spawn(watch)
"""


@pytest.mark.parametrize("workers", [0, 2])
def test_locust(binary, short_dir, workers):
    if not importlib.util.find_spec("locust"):
        lab.missing("Locust")
    locustfile = short_dir / "locustfile.py"
    locustfile.write_text(LOCUSTFILE.format(example=str(lab.EXAMPLES / "locustfile.py")))
    locust = [sys.executable, "-m", "locust", "-f", locustfile]
    with ExitStack() as stack:
        guests = [stack.enter_context(lab.keys_guest(short_dir / str(n))) for n in range(4)]
        consoles = short_dir / "consoles.txt"
        consoles.write_text("\ufeff# the lab\r\n\r\n" + "".join(f"{g.url} \r\n" for g in guests))

        port, role = lab.free_port(), []
        for _ in range(workers):
            worker = ["--worker", "--master-host", "127.0.0.1", "--master-port", port]
            stack.enter_context(lab.spawn(*locust, *worker))
            role = ["--master", "--master-bind-host", "127.0.0.1", "--master-bind-port", port]
            role += ["--expect-workers", workers]
        # One user more than there are consoles.
        run = ["--headless", "-u", 5, "-r", 5, "--consoles", consoles, "--exit-code-on-error", 0]
        errors, fastest = json.loads(lab.run(*locust, *role, *run))
        assert all(guest.keys().startswith(b"\x1e\x9e") for guest in guests)

    # Two users on one console would evict each other, which would be a second error.
    [(name, message, count)] = errors
    assert (name, count) == ("connect", 1)
    assert "only 4 consoles" in message
    assert fastest > 0
