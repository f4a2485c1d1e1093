from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import pytest

from glossary_rag.web import address
from glossary_rag.web.server import serving
from glossary_rag.web.service import Service


@contextmanager
def _served(assistant):
    service = Service(assistant)
    with ExitStack() as stack:
        listener = stack.enter_context(address.listen(assistant.settings))
        stack.enter_context(serving(service, listener))
        service.start()
        url = address.url_of(listener)
        client = stack.enter_context(httpx.Client(base_url=url, timeout=60, trust_env=False))
        yield SimpleNamespace(url=url, client=client, service=service)


@pytest.fixture(scope="session")
def serve():
    """A context manager that serves an assistant on a free port of loopback."""
    return _served


@pytest.fixture(scope="module")
def server(make_assistant):
    with _served(make_assistant(port=0)) as server:
        yield server
