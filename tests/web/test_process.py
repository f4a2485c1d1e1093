import os
import signal
import sys
from pathlib import Path

import httpx
from servers import free_port, running

# Runs app.py with no network: a look-up or a connection beyond loopback is refused, and reported.
OFFLINE_APP = """
import runpy, sys
def refuse(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        target = arguments[1] if event == "socket.connect" else arguments
        if isinstance(target, tuple) and target[0] not in ("127.0.0.1", "localhost", None):
            print("OUTSIDE", target[0], flush=True)
            raise OSError("no network")
sys.addaudithook(refuse)
runpy.run_path("app.py", run_name="__main__")
"""


def test_the_server_needs_no_network_and_finishes_its_work_on_sigterm(make_assistant, tmp_path):
    settings, port, log = make_assistant().settings, free_port(), tmp_path / "log"
    command = [
        sys.executable,
        "-c",
        OFFLINE_APP,
        "--port",
        str(port),
        "--index",
        settings.index,
        "--model",
        settings.model,
        "--device",
        "cpu",
    ]
    url = f"http://127.0.0.1:{port}"
    direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    with running(command, f"{url}/readyz", log, cwd=Path(__file__).parents[2], env=direct) as process:
        assert httpx.get(url, trust_env=False).status_code == 200
        body = {"question": "Why does memory bandwidth matter so much in serving?", "stream": True}
        with httpx.stream("POST", f"{url}/api/ask", json=body, timeout=60, trust_env=False) as response:
            process.send_signal(signal.SIGTERM)
            assert b"event: answer" in response.read()
        assert process.wait(60) == 0
    assert "OUTSIDE" not in log.read_text()
    assert "Traceback" not in log.read_text()
