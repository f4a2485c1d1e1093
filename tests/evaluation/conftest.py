import logging

import pytest


@pytest.fixture
def warnings_logged():
    """Unlike caplog, this works after a command has stopped the package's log from propagating."""
    messages = []
    handler = logging.Handler(logging.WARNING)
    handler.emit = lambda record: messages.append(record.getMessage())
    log = logging.getLogger("glossary_rag.evaluation")
    log.addHandler(handler)
    yield messages
    log.removeHandler(handler)
