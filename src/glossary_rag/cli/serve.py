"""glossary-rag serve: the web page and the API."""

import argparse
import logging
import os
import signal
import tempfile
import time
from contextlib import suppress

from glossary_rag.cli.common import add_model_flags
from glossary_rag.errors import GlossaryError
from glossary_rag.settings import Settings
from glossary_rag.web import address, memory

SHORTEST_GOOD_KEY = 16

log = logging.getLogger(__name__)


class _Stop(BaseException):
    """Raised in the main thread by a signal. Not an Exception, so no library's handler swallows it."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", help="the address to listen on (default: 127.0.0.1; others need GLOSSARY_RAG_API_KEY)")
    add("--port", help="the port to listen on (default: 7860; 0 picks a free one)")
    add("--read-only", action="store_true", default=None, help="never change the index or its documents")
    add_model_flags(parser)


def run(_args: argparse.Namespace, settings: Settings) -> int:
    with address.listen(settings) as listener, tempfile.TemporaryDirectory(prefix="glossary-rag-") as uploads:
        _warn_if_exposed(settings)
        memory.keep_flat()
        os.environ["GRADIO_TEMP_DIR"] = uploads  # by default, a folder that all Gradio programs share
        # These take seconds to import, so they wait until the address is known to be good.
        from glossary_rag.assistant import Assistant
        from glossary_rag.web.server import serving
        from glossary_rag.web.service import Service

        service = Service(Assistant(settings))
        url = f"{address.url_of(listener)}{address.root_path(settings)}"
        with suppress(_Stop), serving(service, listener) as server_thread:
            for number in (signal.SIGINT, signal.SIGTERM):
                signal.signal(number, _stop)
            log.info("Listening on %s. Loading the index and the models.", url)
            service.start()
            print(f"Ready on {url}", flush=True)
            while server_thread.is_alive():
                time.sleep(0.5)
            raise GlossaryError("The server stopped by itself. The log above has the cause.")
    return 0


def _stop(_number: int, _frame: object) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
    log.info("Finishing what is running. A second signal ends it now.")
    raise _Stop


def _warn_if_exposed(settings: Settings) -> None:
    if settings.allowed_hosts and not settings.api_key:
        log.warning("Anyone who can reach the allowed hosts can use this server. Set GLOSSARY_RAG_API_KEY.")
    if 0 < len(settings.api_key) < SHORTEST_GOOD_KEY:
        log.warning("The API key is short enough to guess. Make one with: openssl rand -hex 24")
