"""Run the application on a socket, from the first request to the last."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from glossary_rag.errors import GlossaryError
from glossary_rag.web.app import create_app
from glossary_rag.web.service import Service

DRAIN_SECONDS = 90


@contextmanager
def serving(service: Service, listener: socket.socket) -> Iterator[threading.Thread]:
    """Serve on a background thread. Leaving the block lets running requests finish first."""
    config = uvicorn.Config(
        create_app(service),
        log_level="warning",
        access_log=False,  # the guard logs requests, with their ids
        server_header=False,
        ws="none",
        timeout_keep_alive=75,  # longer than a proxy's usual 60 s, so the proxy is the one to close
        timeout_graceful_shutdown=DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="server", daemon=True)
    thread.start()
    try:
        while not server.started:
            thread.join(0.02)
            if not thread.is_alive():
                raise GlossaryError("The server did not start. The log above has the cause.")
        yield thread
    finally:
        service.begin_stopping()
        server.should_exit = True
        thread.join()
        service.close()
