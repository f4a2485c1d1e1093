"""Starting real servers on loopback."""

import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import httpx


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if condition():
                return
        time.sleep(0.1)
    raise TimeoutError("the condition never held")


@contextmanager
def running(command, health_url, log, **options):
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=subprocess.STDOUT, **options) as process:
        try:
            wait_until(lambda: process.poll() is not None or httpx.get(health_url, trust_env=False).is_success)
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            process.kill()
